/*
 * The kernel's copy of path health. Only a destination with a bad or congested path has one, or one
 * with pins, whose queue pairs have to know when those have proved themselves.
 */
#pragma once

#include "dataplane/probe/prober.h"
#include "generation.h"

struct wb_tc_path_states {
	const struct wb_table *table;
	const struct wb_tc_generation *generation;
	struct wb_tc_memory *memory;
	bool has_pins;
	unsigned count;
	struct wb_tc_published {
		const struct wb_session *session;
		uint64_t key;
		struct wb_tc_cell *cell;
	} published[WB_SESSION_SLOTS];
};

void wb_tc_path_states_open(struct wb_tc_path_states *states, const struct wb_table *table,
			    const struct wb_tc_generation *generation, struct wb_tc_memory *memory);
/* Copies a probe session's path states, if it is of this table and needs them. */
void wb_tc_path_states_publish(struct wb_tc_path_states *states, struct wb_health *health,
			       const struct wb_session *session, uint64_t now);
/* Takes back those of sessions that have ended, or that need them no more. */
void wb_tc_path_states_withdraw(struct wb_tc_path_states *states, uint64_t now);
