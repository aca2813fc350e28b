#include "poller.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <waybill/clock.h>

#include "dataplane/engine/loss.h"
#include "fault.h"
#include "monitor.h"

#define BELL UINT64_MAX
#define EVENTS 64
#define SOLICIT_INTERVAL WB_SECOND
/* With a polled device, a worker spins this long after its last packet, and then naps. */
#define SPIN_TIME (200 * WB_MICROSECOND)
#define LONGEST_NAP WB_MILLISECOND

static void flush(struct wb_receiver *receiver)
{
	struct wb_poller *poller = container_of(receiver, struct wb_poller, receiver);

	poller->received += receiver->count;
	if (unlikely(poller->source->sender))
		wb_link_degrade_arrivals(poller->worker, poller->source->sender, receiver);
	wb_worker_receive(poller->worker, wb_link_arrival(poller->source), receiver->packets,
			  receiver->count);
	receiver->count = 0;
}

static void receive(struct wb_poller *poller, const struct wb_link *link)
{
	struct wb_receiver *receiver = &poller->receiver;

	poller->source = link;
	link->device->ops->receive(link->device, poller->worker->index, receiver);
	if (receiver->count)
		flush(receiver);
	if (unlikely(receiver->oversize | receiver->no_buffer)) {
		struct wb_counters *counters =
			wb_node_counters(link->tx_port->node, poller->worker->index);

		counters->ports[wb_link_port(link)].rx_packets +=
			receiver->oversize + receiver->no_buffer;
		counters->drops[WB_DROP_OVERSIZE] += receiver->oversize;
		counters->drops[WB_DROP_NO_BUFFER] += receiver->no_buffer;
		for (; receiver->oversize; receiver->oversize--)
			wb_note_loss(poller->worker, wb_link_arrival(link), NULL, WB_DROP_OVERSIZE);
		for (; receiver->no_buffer; receiver->no_buffer--)
			wb_note_loss(poller->worker, wb_link_arrival(link), NULL,
				     WB_DROP_NO_BUFFER);
	}
}

static void receive_from_descriptors(struct wb_poller *poller)
{
	const struct wb_generation *generation = poller->generation;
	struct epoll_event events[EVENTS];
	int count = epoll_wait(poller->epoll, events, EVENTS, 0);
	eventfd_t rings;

	for (int i = 0; i < count; i++) {
		uint64_t number = events[i].data.u64;

		if (number == BELL)
			eventfd_read(poller->bell, &rings);
		else if (number < generation->by_device.count && generation->by_device.at[number])
			receive(poller, generation->by_device.at[number]);
	}
}

/* The first worker keeps asking, since a neighbour may come late or change its MAC address. */
static uint64_t solicit(struct wb_poller *poller, uint64_t now)
{
	if (poller->worker->index != 0)
		return UINT64_MAX;
	if (now - poller->solicited >= SOLICIT_INTERVAL) {
		poller->solicited = now;
		WB_EACH(link, poller->generation->by_device)
			if (*link)
				wb_link_solicit(poller->worker, *link);
	}
	return poller->solicited + SOLICIT_INTERVAL;
}

/* The first worker probes, and the others wake it when they have asked for a probe session. */
static uint64_t probe(struct wb_poller *poller, uint64_t now)
{
	struct wb_prober *prober = poller->live->prober;
	struct wb_worker *worker = poller->worker;
	bool is_due;

	if (worker->index != 0) {
		if (WB_READ(prober->health.has_request) && now - poller->rang > WB_MILLISECOND) {
			poller->rang = now;
			wb_poller_wake(poller->live->pollers[0]);
		}
		return UINT64_MAX;
	}
	if (poller->adopted != poller->generation->serial) {
		poller->adopted = poller->generation->serial;
		WB_EACH(node, poller->generation->nodes)
			wb_prober_adopt(prober, *node, now);
	}
	WB_EACH(mirror, poller->generation->mirrors)
		wb_tc_mirror_listen(*mirror, prober, worker);
	is_due = wb_prober_is_due(prober, now);
	if (is_due) {
		worker->clock = wb_now;
		wb_prober_run(prober, worker, wb_generation_node, (void *)poller->generation);
		worker->clock = NULL;
	}
	WB_EACH(mirror, poller->generation->mirrors)
		wb_tc_mirror_update(*mirror, prober, is_due, now);
	return prober->due;
}

/* Returns when there will next be something to do. */
static uint64_t run_timers(struct wb_poller *poller, uint64_t now)
{
	uint64_t due = solicit(poller, now);

	if (poller->waiting.count && now >= poller->waiting.due)
		wb_waiting_release(poller->worker, poller->generation);
	due = RTE_MIN(due, probe(poller, now));
	if (poller->worker->index == 0) {
		uint64_t sending =
			wb_queues_serve(&poller->live->queues, poller->worker, poller->generation);

		due = RTE_MIN(due, sending);
	}
	return poller->waiting.count ? RTE_MIN(due, poller->waiting.due) : due;
}

/* Naps grow with the idle time, so a packet waits for a small part of the gap before it. */
static void rest(struct wb_poller *poller, uint64_t now, uint64_t due)
{
	uint64_t idle = now - poller->active, nap = RTE_MIN(due - RTE_MIN(due, now), WB_SECOND);
	struct pollfd ready = {poller->epoll, POLLIN};
	struct timespec time;

	if (poller->generation->polled.count)
		nap = idle < SPIN_TIME ? 0 : RTE_MIN(nap, RTE_MIN(idle / 8, LONGEST_NAP));
	if (nap == 0)
		return;
	time = wb_timespec(nap);
	rte_rcu_qsbr_thread_offline(poller->live->rcu, poller->worker->index);
	poller->woken = ppoll(&ready, 1, &time, NULL) > 0;
	rte_rcu_qsbr_thread_online(poller->live->rcu, poller->worker->index);
}

static void turn(struct wb_poller *poller)
{
	const struct wb_live *live = poller->live;
	const struct wb_generation *generation =
		__atomic_load_n(&live->generation, __ATOMIC_ACQUIRE);
	uint64_t received = poller->received, now = wb_now(), due;
	struct wb_state *state = generation->state.at;

	poller->generation = generation;
	poller->worker->burst->now = now;
	poller->worker->losses = state->losses;
	WB_WRITE(state->heartbeats[poller->worker->index].time, now);
	wb_monitor_attach(poller->worker, __atomic_load_n(&live->monitor, __ATOMIC_ACQUIRE));
	if (unlikely(poller->worker->index == 0 && poller->adopted != generation->serial))
		wb_queues_adopt(&poller->live->queues, poller->worker, generation);
	WB_EACH(link, generation->polled)
		receive(poller, *link);
	if (generation->waits_on_descriptors || poller->woken)
		receive_from_descriptors(poller);
	poller->woken = false;
	due = run_timers(poller, now);
	if (poller->received != received)
		poller->active = now;
	else if (!live->options.spin)
		rest(poller, now, due);
}

int wb_poller_run(void *argument)
{
	struct wb_poller *poller = argument;
	struct rte_rcu_qsbr *rcu = poller->live->rcu;
	unsigned index = poller->worker->index;

	prctl(PR_SET_TIMERSLACK, 10 * WB_MICROSECOND);
	rte_rcu_qsbr_thread_register(rcu, index);
	rte_rcu_qsbr_thread_online(rcu, index);
	while (!WB_READ(poller->live->stopping)) {
		turn(poller);
		rte_rcu_qsbr_quiescent(rcu, index);
	}
	rte_rcu_qsbr_thread_offline(rcu, index);
	return 0;
}

void wb_poller_wake(const struct wb_poller *poller)
{
	eventfd_write(poller->bell, 1);
}

struct wb_poller *wb_poller_new(struct wb_live *live, unsigned index, struct wb_error *err)
{
	struct wb_poller *poller = wb_alloc(1, sizeof(*poller));
	struct wb_flow_file *flows = live->flows.at;

	poller->live = live;
	poller->epoll = epoll_create1(EPOLL_CLOEXEC);
	poller->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	poller->receiver = (struct wb_receiver){
		live->pool, wb_alloc(WB_SCRATCH_FRAMES, WB_SCRATCH_BYTES), flush};
	if (epoll_ctl(poller->epoll, EPOLL_CTL_ADD, poller->bell,
		      &(struct epoll_event){EPOLLIN, {.u64 = BELL}}) != 0)
		wb_fail(err, "cannot make a worker's descriptors: %s", strerror(errno));
	else
		poller->worker = wb_worker_new(index, live->pool, &flows->flows, err);
	if (!poller->worker) {
		wb_poller_free(poller);
		return NULL;
	}
	live->prober->is_live = true;
	poller->worker->context = poller;
	poller->worker->burst->node.health = &live->prober->health;
	poller->worker->burst->node.flow_records = flows->records;
	return poller;
}

void wb_poller_free(struct wb_poller *poller)
{
	if (!poller)
		return;
	wb_worker_free(poller->worker);
	close(poller->epoll);
	close(poller->bell);
	free(poller->receiver.scratch);
	free(poller);
}
