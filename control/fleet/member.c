#include "member.h"

#include <inttypes.h>
#include <stdatomic.h>

#include <waybill/clock.h>
#include <waybill/hash.h>

#include "answers.h"
#include "control/instance/apart.h"
#include "control/instance/report.h"
#include "control/instance/state_dir.h"
#include "last_good.h"

#define TICK_MILLISECONDS 100
#define LEAST_DELAY (500 * WB_MILLISECOND) /* before something that failed is tried again */
#define MOST_ETCD_DELAY (4 * WB_SECOND)
#define MOST_ORDER_DELAY (60 * WB_SECOND)
#define REWRITE_TIME (60 * WB_SECOND) /* of a report that is the same, in case it was deleted */

struct wb_member {
	char node[WB_NAME_SIZE];
	char *id; /* NODE@MACHINE */
	char *last_good;
	json_t *first;
	struct wb_etcd *etcd;
	pthread_t thread;
	atomic_bool is_stopping, wants_refresh;

	struct wb_orders orders;
	struct wb_text stamp;             /* of the order that was last taken or refused */
	struct wb_text identity;          /* of that order */
	bool overrides_drift;             /* the next order does, even if it was taken before */
	struct wb_error refusal;          /* of that order */
	uint64_t retry_delay, next_retry; /* likewise */
	struct wb_error trouble;          /* with etcd */
	bool has_fallen_back;

	int64_t lease;
	uint64_t next_report, next_rewrite;
	json_t *reported;
	struct wb_answers answers;
};

/* A store that is restored from a backup uses its revisions again, so a stamp alone may repeat. */
static struct wb_text identity_of(const struct wb_order *order)
{
	char *drains = json_dumps(order->drains, JSON_SORT_KEYS);
	struct wb_text text = {""};

	if (order->source)
		snprintf(text.s, sizeof(text.s), "%016" PRIx64 "%016" PRIx64,
			 wb_hash_text(order->stamp.s), wb_hash_text(drains));
	free(drains);
	return text;
}

/* Without a source or drains, the daemon keeps its own. An order with no stamp is always taken. */
static bool adopt(const struct wb_member *member, const struct wb_order *order,
		  struct wb_error *err)
{
	char *dir = wb_instance_dir(member->node);
	json_t *result = wb_role_ask(dir, WB_DAEMON,
				     json_pack("{ss sO* sO* sb ss sb}", "request", "adopt",
					       "source", order->source, "drains", order->drains,
					       "on_trial", order->is_trial, "order",
					       order->stamp.s[0] ? identity_of(order).s : "",
					       "force", member->overrides_drift),
				     NULL, err);

	json_decref(result);
	free(dir);
	return result != NULL;
}

/* With no order to go by, what runs goes on, unless it is nothing or a trial that nobody judges. */
static void fall_back(struct wb_member *member)
{
	struct wb_instance instance;
	json_t *memory;
	struct wb_error err;

	if (member->has_fallen_back)
		return;
	instance = wb_instance_get(member->node);
	memory = wb_instance_memory(&instance, &err);
	if (!json_object_get(memory, "current") || json_object_get(memory, "on_trial")) {
		json_t *saved = wb_last_good_load(member->last_good, &err);
		const struct wb_order order = {saved ? json_object_get(saved, "source")
						     : member->first,
					       .drains = json_object_get(saved, "drains")};

		if (order.source && adopt(member, &order, &err))
			wb_log("going on from %s", saved ? "the last good state" : "the file");
		else
			wb_log("waiting for the fleet's file, with none to go on from: %s",
			       err.text);
		member->stamp = member->identity = (struct wb_text){""};
		json_decref(saved);
	}
	member->has_fallen_back = true;
	json_decref(memory);
	free(instance.dir);
}

/* A drain is to hold everywhere, even on a node that cannot use the file that came with it. */
static void take_drains_alone(struct wb_member *member, const struct wb_order *order)
{
	struct wb_error ignored;
	json_t *saved = wb_last_good_load(member->last_good, &ignored);
	const struct wb_order kept = {json_object_get(saved, "source"), .drains = order->drains};

	if (adopt(member, &(struct wb_order){.drains = order->drains}, &ignored) && saved)
		wb_last_good_save(member->last_good, &kept, &ignored);
	json_decref(saved);
}

/* What an order lacked, such as an interface, may come later, so a refused one is tried again. */
static void obey(struct wb_member *member)
{
	const struct wb_order *order = wb_order_for(&member->orders, member->node);
	const struct wb_text identity = identity_of(order);
	bool is_new = strcmp(identity.s, member->identity.s) != 0;
	struct wb_error err = {""};

	if (!order->source)
		fall_back(member);
	if (!is_new && (!member->refusal.text[0] || wb_now() < member->next_retry))
		return;
	if (order->source && adopt(member, order, &err)) {
		struct wb_error unsaved;

		wb_log("took the fleet's file %.12s%s", order->digest.s,
		       order->is_trial ? " on trial" : "");
		member->has_fallen_back = member->overrides_drift = false;
		if (!order->is_trial && !wb_last_good_save(member->last_good, order, &unsaved))
			wb_log("%s", unsaved.text);
	} else if (order->source && is_new) {
		wb_log("refused the fleet's file %.12s: %s", order->digest.s, err.text);
		fall_back(member);
		take_drains_alone(member, order);
	}
	member->stamp = order->stamp;
	member->identity = identity;
	member->refusal = err;
	member->retry_delay =
		is_new ? 4 * LEAST_DELAY : WB_MIN(2 * member->retry_delay, MOST_ORDER_DELAY);
	member->next_retry = wb_now() + member->retry_delay;
	member->next_report = 0;
}

static bool hold_lease(struct wb_member *member, struct wb_error *err)
{
	if (member->lease && !wb_lease_renew(member->etcd, &member->lease, err))
		return false;
	if (!member->lease) {
		member->next_rewrite = 0;
		member->lease = wb_lease_grant(member->etcd, WB_LEASE_SECONDS, err);
	}
	return member->lease != 0;
}

/* Written only when it differs, so that a quiet fleet adds little to etcd's history. */
static bool report(struct wb_member *member, struct wb_error *err)
{
	struct wb_instance instance = wb_instance_get(member->node);
	char *key = wb_format(WB_KEY_NODES "%s", member->id),
	     *seen = wb_format(WB_KEY_SEEN "%s", member->node);
	json_t *now = wb_instance_report(&instance);
	bool sent = hold_lease(member, err);

	json_object_update_new(now, json_pack("{ss so}", "order", member->stamp.s, "refusal",
					      wb_json_bytes(member->refusal.text)));
	if (sent && (!json_equal(now, member->reported) || wb_now() >= member->next_rewrite)) {
		const char *machine = wb_json_text(now, "machine");
		struct wb_txn txn = wb_txn_begin(member->etcd);

		wb_txn_put_json(&txn, key, now, member->lease);
		wb_txn_put(&txn, seen, machine, strlen(machine), 0);
		sent = wb_txn_commit(&txn, err) > 0;
		json_decref(member->reported);
		member->reported = sent ? json_incref(now) : NULL;
		member->next_rewrite = wb_now() + REWRITE_TIME;
	}
	member->next_report = sent ? wb_now() + WB_RENEWAL_SECONDS * WB_SECOND : 0;
	json_decref(now);
	free(seen);
	free(key);
	free(instance.dir);
	return sent;
}

/* Reads the orders, carries them out, and keeps reporting until there may be new ones. */
static bool follow(struct wb_member *member, struct wb_error *err)
{
	uint64_t began = wb_now();
	enum wb_news news = WB_NO_NEWS;

	if (!wb_orders_read(member->etcd, &member->orders, err))
		return false;
	if (atomic_exchange(&member->wants_refresh, false)) {
		member->identity = (struct wb_text){""};
		member->overrides_drift = true;
	}
	while (news == WB_NO_NEWS && !member->is_stopping && !member->wants_refresh) {
		obey(member);
		if ((wb_now() >= member->next_report && !report(member, err)) ||
		    !wb_answers_attend(&member->answers, member->etcd, &member->orders, err))
			return false;
		if (member->trouble.text[0])
			wb_log("in touch with etcd again");
		member->trouble = (struct wb_error){""};
		news = wb_etcd_watch(member->etcd, WB_KEY_ORDERS, member->orders.entries.revision,
				     TICK_MILLISECONDS);
	}
	/* A store that was restored from a backup has an old report. */
	if (news == WB_LOST_TRACK)
		member->next_rewrite = 0;
	/* Where watches keep failing, this comes down to polling. */
	if (news == WB_LOST_TRACK && wb_now() < began + LEAST_DELAY)
		wb_sleep(LEAST_DELAY);
	return true;
}

/* The rest of a message varies with the member that was asked, and with how long that took. */
static const char *remedy_in(const struct wb_error *err)
{
	return strrchr(err->text, ';') ? strrchr(err->text, ';') : err->text;
}

/* A node that is known to forward nothing need not hold up the fleet's changes. */
static void leave(struct wb_member *member)
{
	struct wb_instance instance = wb_instance_get(member->node);
	char *key = wb_format(WB_KEY_STOPPED "%s", member->node);
	struct wb_error ignored;

	if (!instance.dataplane) {
		struct wb_txn txn = wb_txn_begin(member->etcd);

		wb_txn_put(&txn, key, member->id, strlen(member->id), 0);
		wb_txn_commit(&txn, &ignored);
	}
	wb_lease_revoke(member->etcd, member->lease);
	free(key);
	free(instance.dir);
}

static void serve(void *context)
{
	struct wb_member *member = context;
	uint64_t delay = 0;
	struct wb_error err;

	while (!member->is_stopping) {
		if (follow(member, &err))
			continue;
		if (strcmp(remedy_in(&err), remedy_in(&member->trouble)) != 0)
			wb_log("%s; trying again", err.text);
		delay = member->trouble.text[0] ? WB_MIN(2 * delay, MOST_ETCD_DELAY) : LEAST_DELAY;
		member->trouble = err;
		member->next_rewrite = 0;
		fall_back(member);
		for (uint64_t end = wb_now() + delay; wb_now() < end && !member->is_stopping;)
			wb_sleep(TICK_MILLISECONDS * WB_MILLISECOND);
	}
	if (!member->trouble.text[0])
		leave(member);
	/* Its connections are this thread's descriptors. */
	wb_etcd_close(member->etcd);
	member->etcd = NULL;
}

static void free_member(struct wb_member *member)
{
	wb_etcd_close(member->etcd);
	wb_orders_free(&member->orders);
	json_decref(member->first);
	json_decref(member->reported);
	free(member->last_good);
	free(member->id);
	free(member);
}

struct wb_member *wb_member_new(const struct wb_etcd_access *access, const char *node,
				json_t *first, struct wb_error *err)
{
	struct wb_member *member = wb_alloc(1, sizeof(*member));

	snprintf(member->node, sizeof(member->node), "%s", node);
	member->id = wb_format("%s@%s", node, wb_machine_name().s);
	member->answers = (struct wb_answers){member->node, member->id};
	member->first = json_deep_copy(first);
	member->etcd = wb_etcd_open(access, err);
	member->last_good = wb_last_good_path(node);
	if (member->etcd && wb_state_dir_make(member->last_good, err))
		return member;
	free_member(member);
	return NULL;
}

void wb_member_start(struct wb_member *member)
{
	member->thread = wb_thread_apart("fleet", serve, member);
}

void wb_member_refresh(struct wb_member *member)
{
	member->wants_refresh = true;
}

void wb_member_stop(struct wb_member *member)
{
	const struct timespec deadline = wb_timespec(wb_clock(CLOCK_REALTIME) + 2 * WB_SECOND);

	if (!member)
		return;
	member->is_stopping = true;
	/* A thread that is still at work keeps what it uses, until the process ends. */
	if ((!member->thread || pthread_timedjoin_np(member->thread, NULL, &deadline) == 0) &&
	    wb_answers_end(&member->answers))
		free_member(member);
}
