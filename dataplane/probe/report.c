#include "report.h"

#include "judge.h"

static json_t *path_report(const struct wb_session *session, const struct wb_path_health *path,
			   uint32_t ev, union wb_ip address, bool denied, struct wb_tally tally)
{
	/* When no path answers none is demoted, but none is good either. */
	enum wb_cause cause = !denied && WB_READ(session->reachability) == WB_NO_ANSWER &&
					      WB_READ(path->cause) != WB_NO_CARRIER
				      ? WB_SILENT
				      : WB_READ(path->cause);
	uint64_t rtt = WB_READ(path->rtt), returned = tally.answered + tally.corrupted;
	json_t *report = json_pack("{si ss ss ss si si si}", "ev", ev, "address",
				   wb_ip_text(address, WB_IPV6).s, "state",
				   wb_state_name(denied ? WB_DENIED : wb_state_for(cause)), "cause",
				   wb_cause_name(cause), "sent", tally.sent, "answered",
				   tally.answered, "corrupted", tally.corrupted);

	json_object_set_new(report, "marks", json_integer((json_int_t)WB_READ(path->marks)));
	if (WB_READ(path->has_failed) && WB_READ(path->streak) == 0)
		json_object_set_new(report, "failing", json_true());
	if (WB_READ(path->mtu.limit) || WB_READ(path->mtu.high))
		json_object_set_new(report, "mtu", json_integer(WB_READ(path->mtu.limit)));
	if (rtt != UINT64_MAX)
		json_object_set_new(report, "rtt_ns", json_integer((json_int_t)rtt));
	if (returned)
		json_object_update_new(report, json_pack("{sI sI sI}", "rtt_min_ns",
							 (json_int_t)tally.rtt_min, "rtt_mean_ns",
							 (json_int_t)(tally.rtt_sum / returned),
							 "rtt_max_ns", (json_int_t)tally.rtt_max));
	return report;
}

json_t *wb_session_report(struct wb_health *health, const struct wb_session *session,
			  const struct wb_table *table, uint32_t test)
{
	struct wb_subject subject = session->subject;
	struct wb_session_paths probed = wb_session_paths_of(table, &subject);
	bool done = __atomic_load_n(&session->test, __ATOMIC_ACQUIRE) == test &&
		    !WB_READ(session->is_measuring) &&
		    (int32_t)(WB_READ(session->round) - session->window.first -
			      session->window.count) >= 0;
	enum wb_reachability reachability = WB_READ(session->reachability);
	json_t *paths, *report;

	if (!probed.key || probed.key != WB_READ(session->key))
		return NULL;
	paths = json_array();
	for (uint32_t ev = 0; ev < probed.paths.count; ev++) {
		const struct wb_path *path = &table->image.paths.at[probed.paths.first + ev];
		const struct wb_path_health *state = wb_session_path(health, session, ev);

		json_array_append_new(
			paths,
			path_report(session, state, ev, wb_session_paths_address(&probed, path),
				    path->denied,
				    test || probed.target ? state->tally
							  : wb_recent_tally(session, state)));
	}
	report = json_pack("{ss sb so}", "node", table->image.header->node, "done", done, "paths",
			   paths);
	if (!wb_is_loop(&subject))
		json_object_set_new(
			report, "destination",
			json_string(
				wb_ip_text(subject.destination.ip, subject.destination.family).s));
	if (reachability != WB_REACHABLE)
		json_object_set_new(report, "unreachable",
				    json_string(wb_reachability_name(reachability)));
	return report;
}
