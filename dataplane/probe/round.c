#include "round.h"

#include <waybill/memory.h>

#include "dataplane/burst/vlan.h"
#include "dataplane/slow/probe.h"
#include "judge.h"
#include "mtu.h"

#define BATCH 64
#define MTU_STAGGER 8      /* rounds over which a check of all paths' MTUs is spread */
#define MOST_MEASURING 256 /* rounds for which an exam waits for them */
#define MOST_HOPS 8

static const struct wb_path *path_at(const struct wb_visit *visit, uint32_t ev)
{
	return &visit->station->table->image.paths.at[visit->bearings.paths.first + ev];
}

static bool has_carrier(const struct wb_visit *visit, uint32_t ev)
{
	return !WB_READ(visit->station->table->ingress[path_at(visit, ev)->port].down);
}

static uint64_t interval_of(const struct wb_visit *visit)
{
	return visit->station->table->image.header->probing.interval * WB_MICROSECOND;
}

static void announce(const struct wb_visit *visit, uint32_t ev, uint32_t cause)
{
	struct wb_prober *prober = visit->prober;
	struct wb_path_change *change = &prober->changes[prober->change_count % WB_CHANGES];

	*change = (struct wb_path_change){visit->now,
					  .destination = visit->watch->subject.destination,
					  .ev = ev, .cause = cause};
	if (ev != WB_ALL_PATHS)
		change->address = wb_bearings_address(&visit->bearings, path_at(visit, ev));
	memcpy(change->node, wb_station_name(visit->station), sizeof(change->node));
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
	bool has_failed = visit->watch->reachability == WB_NO_ANSWER ||
			  (path->cause != WB_ANSWERS &&
			   (path->has_failed ? path->streak < WB_PROOF : path->streak == 0));

	if (has_failed && !path->has_failed && visit->bearings.target &&
	    !path_at(visit, ev)->denied)
		visit->counters->path_failures++;
	WB_WRITE(path->has_failed, has_failed);
}

static void judge_destination(const struct wb_visit *visit, const struct wb_context *context)
{
	enum wb_reachability verdict = wb_judge_destination(visit->watch, context, visit->now);

	/* One address that nobody has says nothing of the rest of its prefix. */
	if (!visit->bearings.target || (verdict == WB_WRONG_HOST && !visit->bearings.is_host))
		verdict = WB_REACHABLE;
	if (verdict != visit->watch->reachability) {
		WB_WRITE(visit->watch->reachability, verdict);
		announce(visit, WB_ALL_PATHS, verdict);
	}
}

/*
 * The size that should pass: the uplinks' MTU, or for a destination the most that the NIC can send,
 * if that is less. 0 where ports are so slow that such a probe would make the next ones late.
 */
static uint16_t full_size(const struct wb_visit *visit)
{
	const struct wb_table *table = visit->station->table;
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
	return (uint16_t)(nic && visit->bearings.target ? RTE_MIN(nic, uplink) : uplink);
}

static bool owes_mtu_check(const struct wb_watch *watch, const struct wb_path_health *path)
{
	return (int32_t)(path->mtu.round - watch->mtu_asked) < 0;
}

/* When one path turns out to lose large packets, all are checked, to find one that does not. */
static void update_mtus(const struct wb_visit *visit)
{
	struct wb_watch *watch = visit->watch;
	int32_t past_window = (int32_t)(watch->round - watch->window.first - watch->window.count);
	bool is_pending = past_window < -1;

	for (uint32_t ev = 0; visit->full_size && ev < watch->paths.count; ev++) {
		struct wb_path_health *path = wb_watch_path(&visit->prober->health, watch, ev);

		if (wb_mtu_update(path, visit->full_size))
			watch->mtu_asked = watch->round + 1;
		is_pending |= path->probed == watch->round && WB_READ(path->answered) &&
			      watch->round - WB_READ(path->answered) < MTU_STAGGER &&
			      (!wb_mtu_is_idle(&path->mtu) || owes_mtu_check(watch, path));
	}
	if (watch->is_measuring && (!is_pending || past_window > MOST_MEASURING))
		WB_WRITE(watch->is_measuring, false);
}

static void judge_round(const struct wb_visit *visit)
{
	struct wb_watch *watch = visit->watch;
	struct wb_context context;
	uint32_t troubled = 0;

	update_mtus(visit);
	context = wb_survey(&visit->prober->health, watch, path_at(visit, 0));
	judge_destination(visit, &context);
	/* Loops differ in length, so one is not slow for being slower than another. */
	context.best_rtt = visit->bearings.target ? context.best_rtt : UINT64_MAX / 4;
	for (uint32_t ev = 0; ev < watch->paths.count; ev++) {
		struct wb_path_health *path = wb_watch_path(&visit->prober->health, watch, ev);
		enum wb_cause cause = wb_judge(path, watch->round, &context);

		if (!has_carrier(visit, ev))
			cause = WB_NO_CARRIER;
		if (cause != path->cause)
			record_change(visit, ev, path, cause);
		count_failure(visit, ev, path);
		troubled += cause != WB_ANSWERS;
	}
	WB_WRITE(watch->troubled, troubled);
}

static bool in_window(const struct wb_watch *watch, uint32_t round)
{
	return round - watch->window.first < watch->window.count;
}

/* A bucket that holds one interval's worth, kept as the time at which it will be full again. */
static void spend_token(const struct wb_visit *visit)
{
	uint32_t rate = visit->station->table->image.header->probing.rate;
	uint64_t *full = &visit->station->probes_due;

	*full = RTE_MAX(*full, visit->now) + (WB_SECOND + rate - 1) / rate;
}

static bool take_token(const struct wb_visit *visit)
{
	if (visit->station->probes_due >= visit->now + interval_of(visit))
		return false;
	spend_token(visit);
	return true;
}

/* About once a second, and never so often that padded probes make up much of the load. */
static uint32_t rounds_between_mtu_checks(const struct wb_visit *visit)
{
	if (!visit->bearings.target)
		return RTE_MAX((uint32_t)(WB_SECOND / WB_LOOP_INTERVAL),
			       visit->watch->paths.count / 16);
	return (uint32_t)RTE_MIN(RTE_MAX(WB_SECOND / interval_of(visit), (uint64_t)MTU_STAGGER),
				 (uint64_t)WB_HISTORY);
}

static void send_probes(const struct wb_visit *visit, struct wb_burst *burst, uint32_t ev,
			struct wb_path_health *path)
{
	const struct wb_watch *watch = visit->watch;
	struct wb_probe_state state = {watch->key, burst->now, watch->round, (uint16_t)ev};

	if (owes_mtu_check(watch, path)
		    ? (int32_t)(watch->round - watch->mtu_asked) >= (int32_t)(ev % MTU_STAGGER)
		    : !watch->is_measuring &&
			      (watch->round + ev) % rounds_between_mtu_checks(visit) == 0)
		wb_mtu_check(&path->mtu);
	if (visit->full_size)
		state.size = wb_mtu_next_probe(&path->mtu, watch->round, visit->full_size);
	if (state.size) {
		spend_token(visit);
		wb_probe_send(burst, path_at(visit, ev), visit->bearings.target,
			      &watch->subject.destination, state);
	}
	state.size = 0;
	wb_probe_send(burst, path_at(visit, ev), visit->bearings.target,
		      &watch->subject.destination, state);
}

/* False if the node's rate does not allow it now. */
static bool probe_path(const struct wb_visit *visit, struct wb_burst *burst, uint32_t ev)
{
	const struct wb_watch *watch = visit->watch;
	struct wb_path_health *path = wb_watch_path(&visit->prober->health, watch, ev);
	bool tallied = in_window(watch, watch->round);
	bool is_up = has_carrier(visit, ev);

	if (!visit->prober->is_live && path_at(visit, ev)->denied)
		return true;
	if (!visit->bearings.all_in_use && !tallied && path->cause == WB_ANSWERS &&
	    ev >= WB_WITNESSES &&
	    (!WB_READ(path->used) ||
	     (int64_t)(visit->now - WB_READ(path->used)) > (int64_t)WB_WATCH_IDLE))
		return true;
	if (is_up && !take_token(visit))
		return false;
	if (path->probed != watch->round - 1 || !path->since)
		path->since = watch->round;
	WB_WRITE(path->probed, watch->round);
	__atomic_fetch_and(&path->answers, ~(UINT64_C(1) << watch->round % WB_HISTORY),
			   __ATOMIC_RELAXED);
	path->tally.sent += tallied;
	if (is_up)
		send_probes(visit, burst, ev, path);
	return true;
}

static void send_round(const struct wb_visit *visit, struct wb_worker *worker)
{
	struct wb_watch *watch = visit->watch;
	bool allowed = true;

	while (allowed && watch->cursor < watch->paths.count) {
		wb_worker_enter(worker, (struct wb_arrival){visit->station});
		for (unsigned i = 0; allowed && i < BATCH && watch->cursor < watch->paths.count;
		     i++) {
			allowed = probe_path(visit, worker->burst, watch->cursor);
			watch->cursor += allowed;
		}
		wb_tag_queues(worker->burst);
		wb_worker_leave(worker);
	}
}

static bool is_idle(const struct wb_visit *visit, uint64_t time)
{
	return (int64_t)(visit->now - WB_READ(visit->watch->seen)) > (int64_t)time;
}

/*
 * Whether traffic, and not just `ping`, has been after a destination that cannot be reached. One
 * that has been taken out of service is missed no more.
 */
static bool is_missed(const struct wb_visit *visit)
{
	const struct wb_watch *watch = visit->watch;
	bool was_used = false, is_in_service = false;

	for (uint32_t ev = 0; watch->reachability != WB_REACHABLE && ev < watch->paths.count;
	     ev++) {
		was_used |= WB_READ(wb_watch_path(&visit->prober->health, watch, ev)->used) != 0;
		is_in_service |= !path_at(visit, ev)->denied;
	}
	return was_used && is_in_service && !is_idle(visit, WB_UNREACHABLE_IDLE);
}

bool wb_visit_watch(struct wb_visit *visit, struct wb_worker *worker)
{
	struct wb_watch *watch = visit->watch;
	uint64_t now = visit->now, interval = interval_of(visit);
	bool examined = in_window(watch, watch->round + 1) || in_window(watch, watch->round) ||
			watch->is_measuring;

	if (examined || wb_is_loop(&watch->subject))
		WB_WRITE(watch->seen, now);
	if (visit->bearings.key != watch->key ||
	    (is_idle(visit, WB_WATCH_IDLE) && !is_missed(visit)))
		return false;
	visit->counters = wb_station_counters(visit->station, worker->index);
	visit->full_size = full_size(visit);
	if (watch->cursor == watch->paths.count) {
		judge_round(visit);
		WB_WRITE(watch->round, watch->round + 1);
		watch->cursor = 0;
	}
	/* Like a page's accessed bit: the flag goes up now and then, and traffic lowers it. */
	if (visit->bearings.target && (watch->troubled || now - watch->checked > WB_SECOND)) {
		wb_target_attend(visit->bearings.target, true);
		watch->checked = now;
	}
	send_round(visit, worker);
	if ((wb_is_loop(&watch->subject) || is_idle(visit, WB_WATCH_IDLE)) && !examined &&
	    watch->cursor == watch->paths.count)
		interval = RTE_MAX(interval, WB_LOOP_INTERVAL);
	/* On a common grid, so that many watches cost one waking. */
	watch->due = (now / interval + 1) * interval;
	return true;
}
