/* A loaded table, restated as the pages that the tc programs read (layout.h). */
#pragma once

#include "dataplane/table/table.h"
#include "layout.h"

struct wb_tc_generation {
	int fd;                  /* of the map */
	union wb_tc_page *pages; /* the map itself: what is written here, the programs see */
	uint32_t page_count;
	unsigned cpus;
};

/* Fails if the table is not one that the kernel can place with. Its ports start unplugged. */
bool wb_tc_generation_build(struct wb_tc_generation *generation, const struct wb_table *table,
			    struct wb_error *err);
void wb_tc_generation_free(struct wb_tc_generation *generation);

/* The cell of a destination prefix that the table has. */
struct wb_tc_cell *wb_tc_generation_cell(const struct wb_tc_generation *generation,
					 struct wb_prefix prefix);
/* Copies a port's MAC addresses, MTU and carrier from the table, where they change. */
void wb_tc_generation_set_port(const struct wb_tc_generation *generation,
			       const struct wb_table *table, unsigned port, int interface,
			       int punt_tap);
/* What all processors have counted. */
struct wb_tc_counters wb_tc_generation_count(const struct wb_tc_generation *generation);
