#include "round.h"

#include <waybill/memory.h>

#include "dataplane/burst/vlan.h"
#include "dataplane/slow/probe.h"
#include "judge.h"
#include "mtu.h"

#define BATCH 64
#define MTU_STAGGER 8      /* rounds over which a check of all paths' MTUs is spread */
#define MOST_MEASURING 256 /* rounds for which an on-demand test waits for them */
#define MOST_HOPS 8

static const struct wb_path *path_at(const struct wb_visit *visit, uint32_t ev)
{
	return &visit->node->table->image.paths.at[visit->probed.paths.first + ev];
}

static bool has_carrier(const struct wb_visit *visit, uint32_t ev)
{
	return !WB_READ(visit->node->table->ingress[path_at(visit, ev)->port].down);
}

static uint64_t interval_of(const struct wb_visit *visit)
{
	return visit->node->table->image.header->probing.interval * WB_MICROSECOND;
}

static void announce(const struct wb_visit *visit, uint32_t ev, uint32_t cause)
{
	struct wb_prober *prober = visit->prober;
	struct wb_path_change *change = &prober->changes[prober->change_count % WB_CHANGES];

	*change = (struct wb_path_change){visit->now,
					  .destination = visit->session->subject.destination,
					  .ev = ev, .cause = cause};
	if (ev != WB_ALL_PATHS)
		change->address = wb_session_paths_address(&visit->probed, path_at(visit, ev));
	memcpy(change->node, wb_node_name(visit->node), sizeof(change->node));
	__atomic_store_n(&prober->change_count, prober->change_count + 1, __ATOMIC_RELEASE);
}

static void record_change(const struct wb_visit *visit, uint32_t ev, struct wb_path_health *path,
			  enum wb_cause cause)
{
	if (path->cause == WB_ANSWERS) {
		bool flapped = path->changed && visit->now - path->changed < WB_FLAP_MEMORY;

		path->flaps = flapped ? RTE_MIN(path->flaps + 1, WB_MOST_FLAPS) : 0;
	}
	if (cause != WB_ANSWERS)
		path->streak = 0;
	path->changed = visit->now;
	WB_WRITE(path->cause, cause);
	announce(visit, ev, cause);
}

/* A path that fails again while it is still proving itself has failed twice. */
static void count_failure(const struct wb_visit *visit, uint32_t ev, struct wb_path_health *path)
{
	bool has_failed = visit->session->reachability == WB_NO_ANSWER ||
			  (path->cause != WB_ANSWERS &&
			   (path->has_failed ? path->streak < WB_PROOF : path->streak == 0));

	if (has_failed && !path->has_failed && visit->probed.target && !path_at(visit, ev)->denied)
		visit->counters->path_failures++;
	WB_WRITE(path->has_failed, has_failed);
}

static void judge_destination(const struct wb_visit *visit, const struct wb_round_summary *summary)
{
	enum wb_reachability verdict = wb_judge_destination(visit->session, summary, visit->now);

	/* One address that nobody has says nothing of the rest of its prefix. */
	if (!visit->probed.target || (verdict == WB_WRONG_HOST && !visit->probed.is_host))
		verdict = WB_REACHABLE;
	if (verdict != visit->session->reachability) {
		WB_WRITE(visit->session->reachability, verdict);
		announce(visit, WB_ALL_PATHS, verdict);
	}
}

/*
 * The size that should pass: the uplinks' MTU, or for a destination the most that the NIC can send,
 * if that is less. 0 where ports are so slow that such a probe would make the next ones late.
 */
static uint16_t full_size(const struct wb_visit *visit)
{
	const struct wb_table *table = visit->node->table;
	uint32_t uplink = 0, nic = 0;
	uint64_t rate = UINT64_MAX;

	WB_EACH(port, table->image.ports) {
		uint32_t frame = WB_READ(table->egress[port - table->image.ports.at].max_frame);

		if (port->role == WB_ROLE_NIC)
			nic = RTE_MAX(nic, frame - WB_ETHER_BYTES + WB_OUTER_BYTES);
		else
			uplink = RTE_MAX(uplink, port->mtu);
		rate = port->queues.rate ? RTE_MIN(rate, port->queues.rate) : rate;
	}
	if (!visit->prober->is_live ||
	    WB_SECOND * MOST_HOPS * CHAR_BIT * uplink / rate > interval_of(visit))
		return 0;
	return (uint16_t)(nic && visit->probed.target ? RTE_MIN(nic, uplink) : uplink);
}

static bool owes_mtu_check(const struct wb_session *session, const struct wb_path_health *path)
{
	return (int32_t)(path->mtu.round - session->mtu_asked) < 0;
}

/* When one path turns out to lose large packets, all are checked, to find one that does not. */
static void update_mtus(const struct wb_visit *visit)
{
	struct wb_session *session = visit->session;
	int32_t past_window =
		(int32_t)(session->round - session->window.first - session->window.count);
	bool is_pending = past_window < -1;

	for (uint32_t ev = 0; visit->full_size && ev < session->paths.count; ev++) {
		struct wb_path_health *path = wb_session_path(&visit->prober->health, session, ev);

		if (wb_mtu_update(path, visit->full_size))
			session->mtu_asked = session->round + 1;
		is_pending |= path->probed == session->round && WB_READ(path->answered) &&
			      session->round - WB_READ(path->answered) < MTU_STAGGER &&
			      (!wb_mtu_is_idle(&path->mtu) || owes_mtu_check(session, path));
	}
	if (session->is_measuring && (!is_pending || past_window > MOST_MEASURING))
		WB_WRITE(session->is_measuring, false);
}

static void judge_round(const struct wb_visit *visit)
{
	struct wb_session *session = visit->session;
	struct wb_round_summary summary;
	uint32_t bad_paths = 0;

	update_mtus(visit);
	summary = wb_summarize_round(&visit->prober->health, session, path_at(visit, 0));
	judge_destination(visit, &summary);
	/* Loops differ in length, so one is not slow for being slower than another. */
	summary.best_rtt = visit->probed.target ? summary.best_rtt : UINT64_MAX / 4;
	for (uint32_t ev = 0; ev < session->paths.count; ev++) {
		struct wb_path_health *path = wb_session_path(&visit->prober->health, session, ev);
		enum wb_cause cause = wb_judge(path, session->round, &summary);

		if (!has_carrier(visit, ev))
			cause = WB_NO_CARRIER;
		if (cause != path->cause)
			record_change(visit, ev, path, cause);
		count_failure(visit, ev, path);
		bad_paths += cause != WB_ANSWERS;
	}
	WB_WRITE(session->bad_paths, bad_paths);
}

static bool in_window(const struct wb_session *session, uint32_t round)
{
	return round - session->window.first < session->window.count;
}

/* A bucket that holds one interval's worth, kept as the time at which it will be full again. */
static void spend_token(const struct wb_visit *visit)
{
	uint32_t rate = visit->node->table->image.header->probing.rate;
	uint64_t *full = &visit->node->probes_due;

	*full = RTE_MAX(*full, visit->now) + (WB_SECOND + rate - 1) / rate;
}

static bool take_token(const struct wb_visit *visit)
{
	if (visit->node->probes_due >= visit->now + interval_of(visit))
		return false;
	spend_token(visit);
	return true;
}

/* About once a second, and never so often that padded probes make up much of the load. */
static uint32_t rounds_between_mtu_checks(const struct wb_visit *visit)
{
	if (!visit->probed.target)
		return RTE_MAX((uint32_t)(WB_SECOND / WB_LOOP_INTERVAL),
			       visit->session->paths.count / 16);
	return (uint32_t)RTE_MIN(RTE_MAX(WB_SECOND / interval_of(visit), (uint64_t)MTU_STAGGER),
				 (uint64_t)WB_HISTORY);
}

static void send_probes(const struct wb_visit *visit, struct wb_burst *burst, uint32_t ev,
			struct wb_path_health *path)
{
	const struct wb_session *session = visit->session;
	struct wb_probe_state state = {session->key, burst->now, session->round, (uint16_t)ev};

	if (owes_mtu_check(session, path)
		    ? (int32_t)(session->round - session->mtu_asked) >= (int32_t)(ev % MTU_STAGGER)
		    : !session->is_measuring &&
			      (session->round + ev) % rounds_between_mtu_checks(visit) == 0)
		wb_mtu_check(&path->mtu);
	if (visit->full_size)
		state.size = wb_mtu_next_probe(&path->mtu, session->round, visit->full_size);
	if (state.size) {
		spend_token(visit);
		wb_probe_send(burst, path_at(visit, ev), visit->probed.target,
			      &session->subject.destination, state);
	}
	state.size = 0;
	wb_probe_send(burst, path_at(visit, ev), visit->probed.target,
		      &session->subject.destination, state);
}

/* False if the node's rate does not allow it now. */
static bool probe_path(const struct wb_visit *visit, struct wb_burst *burst, uint32_t ev)
{
	const struct wb_session *session = visit->session;
	struct wb_path_health *path = wb_session_path(&visit->prober->health, session, ev);
	bool tallied = in_window(session, session->round);
	bool is_up = has_carrier(visit, ev);

	if (!visit->prober->is_live && path_at(visit, ev)->denied)
		return true;
	if (!visit->probed.all_in_use && !tallied && path->cause == WB_ANSWERS &&
	    ev >= WB_REFERENCE_PATHS &&
	    (!WB_READ(path->used) ||
	     (int64_t)(visit->now - WB_READ(path->used)) > (int64_t)WB_SESSION_IDLE))
		return true;
	if (is_up && !take_token(visit))
		return false;
	if (path->probed != session->round - 1 || !path->since)
		path->since = session->round;
	WB_WRITE(path->probed, session->round);
	__atomic_fetch_and(&path->answers, ~(UINT64_C(1) << session->round % WB_HISTORY),
			   __ATOMIC_RELAXED);
	path->tally.sent += tallied;
	if (is_up)
		send_probes(visit, burst, ev, path);
	return true;
}

static void send_round(const struct wb_visit *visit, struct wb_worker *worker)
{
	struct wb_session *session = visit->session;
	bool allowed = true;

	while (allowed && session->cursor < session->paths.count) {
		wb_worker_enter(worker, (struct wb_arrival){visit->node});
		for (unsigned i = 0; allowed && i < BATCH && session->cursor < session->paths.count;
		     i++) {
			allowed = probe_path(visit, worker->burst, session->cursor);
			session->cursor += allowed;
		}
		wb_tag_tx_batches(worker->burst);
		wb_worker_leave(worker);
	}
}

static bool is_idle(const struct wb_visit *visit, uint64_t time)
{
	return (int64_t)(visit->now - WB_READ(visit->session->seen)) > (int64_t)time;
}

/*
 * Whether traffic, and not just `ping`, has been after a destination that cannot be reached. One
 * that has been taken out of service is missed no more.
 */
static bool is_missed(const struct wb_visit *visit)
{
	const struct wb_session *session = visit->session;
	bool was_used = false, is_in_service = false;

	for (uint32_t ev = 0; session->reachability != WB_REACHABLE && ev < session->paths.count;
	     ev++) {
		was_used |=
			WB_READ(wb_session_path(&visit->prober->health, session, ev)->used) != 0;
		is_in_service |= !path_at(visit, ev)->denied;
	}
	return was_used && is_in_service && !is_idle(visit, WB_UNREACHABLE_IDLE);
}

bool wb_visit_session(struct wb_visit *visit, struct wb_worker *worker)
{
	struct wb_session *session = visit->session;
	uint64_t now = visit->now, interval = interval_of(visit);
	bool under_test = in_window(session, session->round + 1) ||
			  in_window(session, session->round) || session->is_measuring;

	if (under_test || wb_is_loop(&session->subject))
		WB_WRITE(session->seen, now);
	if (visit->probed.key != session->key ||
	    (is_idle(visit, WB_SESSION_IDLE) && !is_missed(visit)))
		return false;
	visit->counters = wb_node_counters(visit->node, worker->index);
	visit->full_size = full_size(visit);
	if (session->cursor == session->paths.count) {
		judge_round(visit);
		WB_WRITE(session->round, session->round + 1);
		session->cursor = 0;
	}
	/* Like a page's accessed bit: the flag goes up now and then, and traffic lowers it. */
	if (visit->probed.target && (session->bad_paths || now - session->checked > WB_SECOND)) {
		wb_target_set_slow_path(visit->probed.target, true);
		session->checked = now;
	}
	send_round(visit, worker);
	if ((wb_is_loop(&session->subject) || is_idle(visit, WB_SESSION_IDLE)) && !under_test &&
	    session->cursor == session->paths.count)
		interval = RTE_MAX(interval, WB_LOOP_INTERVAL);
	/* On a common grid, so that many sessions cost one waking. */
	session->due = (now / interval + 1) * interval;
	return true;
}
