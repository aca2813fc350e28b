#include "queues.h"

#include <waybill/clock.h>

#include "dataplane/hold/pfc.h"

#define SLACK (500 * WB_MICROSECOND) /* a sleeping worker wakes up to this late */

struct wb_live_shaper {
	struct wb_shaper shaper;
	struct wb_live_queues *queues;
	uint64_t link, node; /* their keys */
	struct wb_live_shaper *next;
	bool is_pending;
};

static void remind(struct wb_shaper *shaper)
{
	struct wb_live_shaper *live = (struct wb_live_shaper *)shaper;
	struct wb_live_queues *queues = live->queues;

	queues->due = RTE_MIN(queues->pending ? queues->due : UINT64_MAX, shaper->due);
	if (!live->is_pending) {
		live->next = queues->pending;
		live->is_pending = true;
		queues->pending = live;
	}
}

static struct wb_shaper *shaper_for(struct wb_live_queues *queues, uint64_t link, uint64_t node)
{
	json_t *index = json_object_getn(queues->by_link, (const char *)&link, sizeof(link));
	struct wb_live_shaper *made;

	if (index)
		return &queues->all.at[json_integer_value(index)]->shaper;
	if (!queues->by_link)
		queues->by_link = json_object();
	json_object_setn_new_nocheck(queues->by_link, (const char *)&link, sizeof(link),
				     json_integer((json_int_t)queues->all.count));
	made = *WB_APPEND(queues->all) = wb_alloc(1, sizeof(*made));
	*made = (struct wb_live_shaper){
		{remind, SLACK, link, &queues->buffers_in_use, UINT64_MAX}, queues, link, node};
	return &made->shaper;
}

bool wb_queues_attach(struct wb_live_queues *queues, struct wb_generation *generation,
		      unsigned workers, struct wb_error *err)
{
	WB_EACH(link, generation->links) {
		const struct wb_port *port = wb_tx_port_config(link->tx_port);

		/* What the kernel forwards does not pass here. */
		if (!port->queues.rate || port->tc)
			continue;
		if (workers > 1)
			return wb_fail(err, "a port's queues belong to one worker; drop --workers, "
					    "or 'queues'");
		wb_node_set_shaper(
			link->tx_port->node, wb_link_port(link),
			shaper_for(queues, link->key, link->tx_port->node->table->name_hash));
	}
	return true;
}

/* For a port that has lost its queues: all that waited leaves at once. */
static void flush(struct wb_shaper *shaper, struct wb_worker *worker, const struct wb_link *link)
{
	struct wb_burst *burst = worker->burst;
	uint16_t port = wb_link_port(link);
	struct rte_mbuf *m;

	do {
		wb_worker_enter(worker, wb_link_arrival(link));
		m = wb_shaper_take(shaper, burst->now);
		if (m) {
			burst->node.counters->queued--;
			burst->node.counters->ports[port].backlog -= m->pkt_len;
		} else {
			m = wb_pfc_give_up(burst, shaper, port);
		}
		if (m)
			wb_burst_send(burst, port, m, m->pkt_len);
		wb_worker_leave(worker);
	} while (m);
}

/* For a port that has gone. */
static void discard(struct wb_live_shaper *live, struct wb_worker *worker,
		    const struct wb_generation *generation)
{
	struct rte_mbuf *m;

	while ((m = wb_shaper_take(&live->shaper, worker->burst->now)))
		wb_generation_discard(generation, live->node, worker, m);
	live->shaper.pausing = live->shaper.told = 0;
}

static void attend(struct wb_live_shaper *live, struct wb_worker *worker,
		   const struct wb_generation *generation)
{
	const struct wb_link *link = wb_generation_link(generation, live->link);
	struct wb_shaper **shapers = link ? link->tx_port->node->shapers : NULL;

	if (shapers && shapers[wb_link_port(link)])
		return wb_worker_drain(worker, wb_link_arrival(link));
	if (link)
		flush(&live->shaper, worker, link);
	else
		discard(live, worker, generation);
	live->shaper.shown = 0;
	live->shaper.due = UINT64_MAX;
}

uint64_t wb_queues_serve(struct wb_live_queues *queues, struct wb_worker *worker,
			 const struct wb_generation *generation)
{
	struct wb_live_shaper *next = queues->pending;

	if (!next || worker->burst->now < queues->due)
		return next ? queues->due : UINT64_MAX;
	queues->pending = NULL;
	for (struct wb_live_shaper *one = next; one; one = next) {
		next = one->next;
		one->is_pending = false;
		if (one->shaper.due <= worker->burst->now)
			attend(one, worker, generation);
		else if (one->shaper.due != UINT64_MAX)
			remind(&one->shaper);
	}
	return queues->pending ? queues->due : UINT64_MAX;
}

void wb_queues_adopt(struct wb_live_queues *queues, struct wb_worker *worker,
		     const struct wb_generation *generation)
{
	for (struct wb_live_shaper *one = queues->pending; one; one = one->next)
		wb_shaper_wake(&one->shaper, worker->burst->now);
	wb_queues_serve(queues, worker, generation);
}

void wb_queues_free(struct wb_live_queues *queues)
{
	WB_EACH(one, queues->all)
		free(*one);
	free(queues->all.at);
	json_decref(queues->by_link);
}
