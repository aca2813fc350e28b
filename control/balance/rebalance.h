/* Moves the queue pairs of what runs on this machine, as its balance plan (plan.h) says. */
#pragma once

#include <waybill/clock.h>
#include <waybill/schema.h>

#include "control/instance/instance.h"

#define WB_REBALANCE_DEFAULT_WITHIN (2 * WB_SECOND)
#define WB_REBALANCE_MAX_SECONDS 60

struct wb_rebalance_options {
	const char *node; /* NULL for all */
	uint64_t within;  /* nanoseconds for which a queue pair waits for a pause to move in */
	bool dry_run;
};

struct wb_rebalanced_qp {
	char node[WB_NAME_SIZE];
	struct wb_text src, dst;
	uint32_t qp;
	uint32_t from, to;          /* EVs */
	WB_OPTIONAL(bool) in_pause; /* present once it has moved */
};

typedef WB_LIST(struct wb_rebalanced_qp) wb_rebalanced_qps;

struct wb_rebalance_result {
	uint64_t queue_pairs;
	wb_rebalanced_qps moved; /* in a dry run, those that would */
	wb_rebalanced_qps
		stayed; /* they were to move, but they or their new path changed meanwhile */
};

extern const struct wb_schema wb_rebalanced_qp_schema, wb_rebalance_result_schema;

/* Returns once all have moved. Free the result with its schema either way. */
bool wb_rebalance(const wb_instances *instances, const struct wb_rebalance_options *options,
		  struct wb_rebalance_result *result, struct wb_error *err);
