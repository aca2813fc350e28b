#include "agent.h"

#include <inttypes.h>
#include <stdatomic.h>

#include <waybill/clock.h>
#include <waybill/hash.h>

#include "control/instance/isolated_thread.h"
#include "control/instance/state_dir.h"
#include "control/instance/status.h"
#include "last_good.h"
#include "responder.h"

#define TICK_MILLISECONDS 100
#define LEAST_DELAY (500 * WB_MILLISECOND) /* before something that failed is tried again */
#define MOST_ETCD_DELAY (4 * WB_SECOND)
#define MOST_ORDER_DELAY (60 * WB_SECOND)
#define REWRITE_TIME (60 * WB_SECOND) /* of a report that is the same, in case it was deleted */

struct wb_agent {
	char node[WB_NAME_SIZE];
	char *id; /* NODE@MACHINE */
	char *last_good;
	json_t *first;
	struct wb_etcd *etcd;
	pthread_t thread;
	atomic_bool is_stopping, wants_refresh;

	struct wb_desired_state desired;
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
	struct wb_responder answers;
};

/* A store that is restored from a backup uses its revisions again, so a stamp alone may repeat. */
static struct wb_text identity_of(const struct wb_desired_config *order)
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
static bool adopt(const struct wb_agent *agent, const struct wb_desired_config *order,
		  struct wb_error *err)
{
	char *dir = wb_instance_dir(agent->node);
	json_t *result = wb_role_ask(dir, WB_DAEMON,
				     json_pack("{ss sO* sO* sb ss sb}", "request", "adopt",
					       "source", order->source, "drains", order->drains,
					       "on_trial", order->is_trial, "order",
					       order->stamp.s[0] ? identity_of(order).s : "",
					       "force", agent->overrides_drift),
				     NULL, err);

	json_decref(result);
	free(dir);
	return result != NULL;
}

/* With no order to go by, what runs goes on, unless it is nothing or a trial that nobody judges. */
static void fall_back(struct wb_agent *agent)
{
	struct wb_instance instance;
	json_t *memory;
	struct wb_error err;

	if (agent->has_fallen_back)
		return;
	instance = wb_instance_get(agent->node);
	memory = wb_instance_memory(&instance, &err);
	if (!json_object_get(memory, "current") || json_object_get(memory, "on_trial")) {
		json_t *saved = wb_last_good_load(agent->last_good, &err);
		const struct wb_desired_config order = {saved ? json_object_get(saved, "source")
							      : agent->first,
							.drains = json_object_get(saved, "drains")};

		if (order.source && adopt(agent, &order, &err))
			wb_log("going on from %s", saved ? "the last good state" : "the file");
		else
			wb_log("waiting for the fleet's file, with none to go on from: %s",
			       err.text);
		agent->stamp = agent->identity = (struct wb_text){""};
		json_decref(saved);
	}
	agent->has_fallen_back = true;
	json_decref(memory);
	free(instance.dir);
}

/* A drain is to hold everywhere, even on a node that cannot use the file that came with it. */
static void take_drains_alone(struct wb_agent *agent, const struct wb_desired_config *order)
{
	struct wb_error ignored;
	json_t *saved = wb_last_good_load(agent->last_good, &ignored);
	const struct wb_desired_config kept = {json_object_get(saved, "source"),
					       .drains = order->drains};

	if (adopt(agent, &(struct wb_desired_config){.drains = order->drains}, &ignored) && saved)
		wb_last_good_save(agent->last_good, &kept, &ignored);
	json_decref(saved);
}

/* What an order lacked, such as an interface, may come later, so a refused one is tried again. */
static void obey(struct wb_agent *agent)
{
	const struct wb_desired_config *order = wb_desired_for(&agent->desired, agent->node);
	const struct wb_text identity = identity_of(order);
	bool is_new = strcmp(identity.s, agent->identity.s) != 0;
	struct wb_error err = {""};

	if (!order->source)
		fall_back(agent);
	if (!is_new && (!agent->refusal.text[0] || wb_now() < agent->next_retry))
		return;
	if (order->source && adopt(agent, order, &err)) {
		struct wb_error unsaved;

		wb_log("took the fleet's file %.12s%s", order->digest.s,
		       order->is_trial ? " on trial" : "");
		agent->has_fallen_back = agent->overrides_drift = false;
		if (!order->is_trial && !wb_last_good_save(agent->last_good, order, &unsaved))
			wb_log("%s", unsaved.text);
	} else if (order->source && is_new) {
		wb_log("refused the fleet's file %.12s: %s", order->digest.s, err.text);
		fall_back(agent);
		take_drains_alone(agent, order);
	}
	agent->stamp = order->stamp;
	agent->identity = identity;
	agent->refusal = err;
	agent->retry_delay =
		is_new ? 4 * LEAST_DELAY : WB_MIN(2 * agent->retry_delay, MOST_ORDER_DELAY);
	agent->next_retry = wb_now() + agent->retry_delay;
	agent->next_report = 0;
}

static bool hold_lease(struct wb_agent *agent, struct wb_error *err)
{
	if (agent->lease && !wb_lease_renew(agent->etcd, &agent->lease, err))
		return false;
	if (!agent->lease) {
		agent->next_rewrite = 0;
		agent->lease = wb_lease_grant(agent->etcd, WB_LEASE_SECONDS, err);
	}
	return agent->lease != 0;
}

/* Written only when it differs, so that a quiet fleet adds little to etcd's history. */
static bool report(struct wb_agent *agent, struct wb_error *err)
{
	struct wb_instance instance = wb_instance_get(agent->node);
	char *key = wb_format(WB_KEY_NODES "%s", agent->id),
	     *seen = wb_format(WB_KEY_SEEN "%s", agent->node);
	struct wb_instance_status status = wb_instance_status_of(&instance);
	json_t *now = wb_to_json(&wb_instance_status_schema, &status);
	bool sent = hold_lease(agent, err);

	wb_schema_free(&wb_instance_status_schema, &status);
	json_object_update_new(now, json_pack("{ss so}", "order", agent->stamp.s, "refusal",
					      wb_json_bytes(agent->refusal.text)));
	if (sent && (!json_equal(now, agent->reported) || wb_now() >= agent->next_rewrite)) {
		const char *machine = wb_json_text(now, "machine");
		struct wb_txn txn = wb_txn_begin(agent->etcd);

		wb_txn_put_json(&txn, key, now, agent->lease);
		wb_txn_put(&txn, seen, machine, strlen(machine), 0);
		sent = wb_txn_commit(&txn, err) > 0;
		json_decref(agent->reported);
		agent->reported = sent ? json_incref(now) : NULL;
		agent->next_rewrite = wb_now() + REWRITE_TIME;
	}
	agent->next_report = sent ? wb_now() + WB_RENEWAL_SECONDS * WB_SECOND : 0;
	json_decref(now);
	free(seen);
	free(key);
	free(instance.dir);
	return sent;
}

/* Reads the desired, carries them out, and keeps reporting until there may be new ones. */
static bool follow(struct wb_agent *agent, struct wb_error *err)
{
	uint64_t began = wb_now();
	enum wb_watch_result news = WB_WATCH_UNCHANGED;

	if (!wb_desired_read(agent->etcd, &agent->desired, err))
		return false;
	if (atomic_exchange(&agent->wants_refresh, false)) {
		agent->identity = (struct wb_text){""};
		agent->overrides_drift = true;
	}
	while (news == WB_WATCH_UNCHANGED && !agent->is_stopping && !agent->wants_refresh) {
		obey(agent);
		if ((wb_now() >= agent->next_report && !report(agent, err)) ||
		    !wb_responder_poll(&agent->answers, agent->etcd, &agent->desired, err))
			return false;
		if (agent->trouble.text[0])
			wb_log("in touch with etcd again");
		agent->trouble = (struct wb_error){""};
		news = wb_etcd_watch(agent->etcd, WB_KEY_DESIRED, agent->desired.entries.revision,
				     TICK_MILLISECONDS);
	}
	/* A store that was restored from a backup has an old report. */
	if (news == WB_WATCH_BROKEN)
		agent->next_rewrite = 0;
	/* Where watches keep failing, this comes down to polling. */
	if (news == WB_WATCH_BROKEN && wb_now() < began + LEAST_DELAY)
		wb_sleep(LEAST_DELAY);
	return true;
}

/* The rest of a message varies with the etcd member that was asked, and with how long that took. */
static const char *remedy_in(const struct wb_error *err)
{
	return strrchr(err->text, ';') ? strrchr(err->text, ';') : err->text;
}

/* A node that is known to forward nothing need not hold up the fleet's changes. */
static void leave(struct wb_agent *agent)
{
	struct wb_instance instance = wb_instance_get(agent->node);
	char *key = wb_format(WB_KEY_STOPPED "%s", agent->node);
	struct wb_error ignored;

	if (!instance.dataplane) {
		struct wb_txn txn = wb_txn_begin(agent->etcd);

		wb_txn_put(&txn, key, agent->id, strlen(agent->id), 0);
		wb_txn_commit(&txn, &ignored);
	}
	wb_lease_revoke(agent->etcd, agent->lease);
	free(key);
	free(instance.dir);
}

static void serve(void *context)
{
	struct wb_agent *agent = context;
	uint64_t delay = 0;
	struct wb_error err;

	while (!agent->is_stopping) {
		if (follow(agent, &err))
			continue;
		if (strcmp(remedy_in(&err), remedy_in(&agent->trouble)) != 0)
			wb_log("%s; trying again", err.text);
		delay = agent->trouble.text[0] ? WB_MIN(2 * delay, MOST_ETCD_DELAY) : LEAST_DELAY;
		agent->trouble = err;
		agent->next_rewrite = 0;
		fall_back(agent);
		for (uint64_t end = wb_now() + delay; wb_now() < end && !agent->is_stopping;)
			wb_sleep(TICK_MILLISECONDS * WB_MILLISECOND);
	}
	if (!agent->trouble.text[0])
		leave(agent);
	/* Its connections are this thread's descriptors. */
	wb_etcd_close(agent->etcd);
	agent->etcd = NULL;
}

static void free_agent(struct wb_agent *agent)
{
	wb_etcd_close(agent->etcd);
	wb_desired_free(&agent->desired);
	json_decref(agent->first);
	json_decref(agent->reported);
	free(agent->last_good);
	free(agent->id);
	free(agent);
}

struct wb_agent *wb_agent_new(const struct wb_etcd_access *access, const char *node,
			      const struct wb_source *first, struct wb_error *err)
{
	struct wb_agent *agent = wb_alloc(1, sizeof(*agent));

	snprintf(agent->node, sizeof(agent->node), "%s", node);
	agent->id = wb_format("%s@%s", node, wb_machine_name().s);
	agent->answers = (struct wb_responder){agent->node, agent->id};
	agent->first = wb_source_codec.write(first);
	agent->etcd = wb_etcd_open(access, err);
	agent->last_good = wb_last_good_path(node);
	if (agent->etcd && wb_state_dir_make(agent->last_good, err))
		return agent;
	free_agent(agent);
	return NULL;
}

void wb_agent_start(struct wb_agent *agent)
{
	agent->thread = wb_isolated_thread("fleet", serve, agent);
}

void wb_agent_refresh(struct wb_agent *agent)
{
	agent->wants_refresh = true;
}

void wb_agent_stop(struct wb_agent *agent)
{
	const struct timespec deadline = wb_timespec(wb_clock(CLOCK_REALTIME) + 2 * WB_SECOND);

	if (!agent)
		return;
	agent->is_stopping = true;
	/* A thread that is still at work keeps what it uses, until the process ends. */
	if ((!agent->thread || pthread_timedjoin_np(agent->thread, NULL, &deadline) == 0) &&
	    wb_responder_stop(&agent->answers))
		free_agent(agent);
}
