#include "probe_test.h"

#include "dataplane/probe/report.h"
#include "poller.h"

#define MOST_ROUNDS 10000

static bool post(struct wb_live *live, const struct wb_probe_request *request)
{
	for (int tries = 0; tries < 10000; tries++) {
		bool posted = wb_health_request(&live->prober->health, request);

		wb_poller_wake(live->pollers[0]);
		if (posted)
			return true;
		wb_sleep(100 * WB_MICROSECOND);
	}
	return false;
}

static bool is_named(const struct wb_node *node, const json_t *request)
{
	return !wb_json_text(request, "node")[0] ||
	       strcmp(wb_json_text(request, "node"), wb_node_name(node)) == 0;
}

static struct wb_subject subject_of(const struct wb_node *node, const json_t *request)
{
	struct wb_subject subject = {node->table->name_hash};

	if (!wb_prefix_parse(wb_json_text(request, "destination"), &subject.destination))
		subject.destination = (struct wb_prefix){0};
	return subject;
}

json_t *wb_probe_test_start(struct wb_live *live, const json_t *request, struct wb_error *err)
{
	uint32_t rounds = (uint32_t)WB_MIN(WB_MAX(wb_json_number(request, "rounds"), 1),
					   MOST_ROUNDS),
		 sessions = 0;

	live->tests++;
	WB_EACH(node, live->generation->nodes) {
		struct wb_probe_request test = {
			.subject = subject_of(*node, request), live->tests, rounds};

		if (!is_named(*node, request) ||
		    !wb_session_paths_of((*node)->table, &test.subject).key)
			continue;
		if (!post(live, &test)) {
			wb_fail(err,
				"the first worker does not answer; is the machine overloaded?");
			return NULL;
		}
		sessions++;
	}
	return json_pack("{si si}", "exam", live->tests, "watches", sessions);
}

json_t *wb_probe_test_report(struct wb_live *live, const json_t *request)
{
	struct wb_health *health = &live->prober->health;
	uint32_t test = (uint32_t)wb_json_number(request, "exam");
	bool with_loops = json_is_true(json_object_get(request, "loops"));
	uint64_t refused = WB_READ(health->refused_at);
	json_t *sessions = json_array(), *loops = json_array();

	/* An on-demand test names its sessions; otherwise they are all listed. */
	for (size_t i = 0; test && i < live->generation->nodes.count; i++) {
		const struct wb_node *node = live->generation->nodes.at[i];
		struct wb_subject subject = subject_of(node, request);
		uint64_t key = is_named(node, request)
				       ? wb_session_paths_of(node->table, &subject).key
				       : 0;
		const struct wb_session *session = key ? wb_session_find(health, key) : NULL;

		if (session)
			json_array_append_new(
				sessions, wb_session_report(health, session, node->table, test));
	}
	for (const struct wb_session *session = health->sessions;
	     !test && session < health->sessions + WB_SESSION_SLOTS; session++) {
		const struct wb_node *node =
			WB_READ(session->key) && (with_loops || !wb_is_loop(&session->subject))
				? wb_generation_node(live->generation, session->subject.node)
				: NULL;

		if (node && is_named(node, request))
			json_array_append_new(wb_is_loop(&session->subject) ? loops : sessions,
					      wb_session_report(health, session, node->table, 0));
	}
	return json_pack("{so so sI sb}", "watches", sessions, "loops", loops, "marks",
			 (json_int_t)WB_READ(health->marks), "unwatched",
			 refused && wb_now() < refused + WB_SESSION_IDLE);
}

static void log_change(const struct wb_path_change *change)
{
	bool loop = change->destination.length == 0;
	struct wb_text destination = wb_ip_text(change->destination.ip, change->destination.family);

	if (change->ev == WB_ALL_PATHS)
		wb_log_at(change->time, "%.31s: %s is %s%s", change->node, destination.s,
			  change->cause == WB_REACHABLE ? "" : "unreachable: ",
			  wb_reachability_name(change->cause));
	else
		wb_log_at(change->time, "%.31s: %s %u%s%s (%s) is %s: %s", change->node,
			  loop ? "loop" : "EV", change->ev, loop ? "" : " to ",
			  loop ? "" : destination.s, wb_ip_text(change->address, WB_IPV6).s,
			  wb_state_name(wb_state_for(change->cause)), wb_cause_name(change->cause));
}

void wb_log_path_changes(struct wb_live *live)
{
	const struct wb_prober *prober = live->prober;
	uint64_t count = __atomic_load_n(&prober->change_count, __ATOMIC_ACQUIRE);

	if (count - live->logged > WB_CHANGES / 2) {
		wb_log("%" PRIu64 " changes of path state came too fast to log",
		       count - live->logged - WB_CHANGES / 2);
		live->logged = count - WB_CHANGES / 2;
	}
	for (; live->logged < count; live->logged++) {
		struct wb_path_change change = prober->changes[live->logged % WB_CHANGES];

		log_change(&change);
	}
}
