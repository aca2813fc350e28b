/*
 * The prober: makes sessions, sends their probes within each node's rate, and stores the verdicts.
 * One worker runs it, between bursts. It reads no clock, so it runs in virtual time too, and it
 * neither allocates nor logs: changes go into a ring, for whoever wants them.
 */
#pragma once

#include <waybill/clock.h>

#include "dataplane/engine/worker.h"

#define WB_SESSION_IDLE (5 * WB_SECOND) /* without traffic, after which a probe session ends */
/* Senders give up on a host that is cut off, and its session must outlast them to raise an alert.
 */
#define WB_UNREACHABLE_IDLE (900 * WB_SECOND)
#define WB_LOOP_INTERVAL (100 * WB_MILLISECOND) /* unless an on-demand test is under way */
#define WB_WITNESSES 8 /* paths probed even if idle, to have some to compare with */
#define WB_CHANGES 1024
#define WB_ALL_PATHS UINT32_MAX

struct wb_path_change {
	uint64_t time;
	char node[WB_NAME_SIZE];
	struct wb_prefix destination; /* all zero for a loop */
	union wb_ip address;
	uint32_t ev;    /* WB_ALL_PATHS for a change of the destination's reachability */
	uint32_t cause; /* or that reachability */
};

/* The node whose name has this hash, or NULL. */
typedef struct wb_node *wb_node_finder(void *context, uint64_t node);

struct wb_prober {
	struct wb_health health;
	uint64_t due; /* when it next has something to do, unless mail comes */
	/* Offline, no MTU shrinks and no denied path comes back, so neither is probed for. */
	bool is_live;

	/* Any thread may read these two. A reader that falls WB_CHANGES behind has missed some. */
	uint64_t change_count;
	struct wb_path_change changes[WB_CHANGES];

	uint32_t count, turn;
	uint32_t active[WB_SESSION_SLOTS];
	/* Spans of `health.paths` come in powers of two, and each size has a free list. */
	uint32_t unused, freed[17];
};

/* Free it with wb_pages_free(). NULL if there is no memory. */
struct wb_prober *wb_prober_new(const uint64_t secret[2]);

/* Call it for each node of a new table generation. */
void wb_prober_adopt(struct wb_prober *prober, const struct wb_node *node, uint64_t now);
/* For traffic that the core does not see: this path to a destination is in use. */
void wb_prober_note_use(struct wb_prober *prober, const struct wb_table *table,
			struct wb_prefix destination, uint32_t ev, uint64_t now);
/* Does what is due at `worker->burst->now`. */
void wb_prober_run(struct wb_prober *prober, struct wb_worker *worker, wb_node_finder *find,
		   void *context);

static inline bool wb_prober_is_due(const struct wb_prober *prober, uint64_t now)
{
	return now >= prober->due || WB_READ(prober->health.has_request);
}

static inline bool wb_is_loop(const struct wb_subject *subject)
{
	return subject->destination.length == 0;
}

/* A subject's paths in one table generation. */
struct wb_session_paths {
	uint64_t key; /* of its session; 0 if the table has no such paths */
	struct wb_span paths;
	const struct wb_target *target; /* NULL for loops */
	bool all_in_use;
	bool is_host; /* the policy is for that one address */
};

struct wb_session_paths wb_session_paths_of(const struct wb_table *table,
					    const struct wb_subject *subject);

static inline union wb_ip wb_session_paths_address(const struct wb_session_paths *probed,
						   const struct wb_path *path)
{
	return probed->target ? wb_path_address(path, probed->target) : path->head;
}
