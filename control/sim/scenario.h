/* One run of the simulator: a job on a fabric, in one way of placing it. */
#pragma once

#include <jansson.h>

#include "schedule.h"

#define WB_SIM_MAX_HOSTS 16384
#define WB_SIM_MAX_FLOWS (1u << 20)
#define WB_SIM_MAX_SIZE (UINT64_C(1) << 33)
#define WB_SIM_MAX_PACKETS (UINT64_C(1) << 28) /* of data, in all */

enum wb_strategy {
	WB_BY_PLAN,
	WB_BY_QP,
	WB_BY_HASH,
	WB_BY_SPRAY,
	WB_BY_FLOWLET,
	WB_BY_SWITCHES,
	WB_COMPARED, /* those before it */
	WB_BY_ENTROPY = WB_COMPARED,
};
extern const char *const wb_strategy_names[];

struct wb_scenario {
	struct wb_fabric fabric; /* shares its lists with the original, but for a plan's pins */
	const struct wb_training_job *job;
	enum wb_strategy strategy;
	WB_LIST(struct wb_scenario_pair) pairs;
	wb_numbers *peers; /* of each host: its table needs no others */
};

/* For WB_BY_PLAN the job must have been planned. The fabric and the job must outlive the scenario.
 */
void wb_scenario_open(struct wb_scenario *scenario, const struct wb_fabric *fabric,
		      const struct wb_training_job *job, enum wb_strategy strategy);
void wb_scenario_close(struct wb_scenario *scenario);

/* The request of waybill/sim.h, less its cuts. NULL if the job is too large. */
json_t *wb_scenario_request(const struct wb_scenario *scenario, const struct wb_schedule *schedule,
			    uint32_t seed, struct wb_error *err);
/* A node's table, given the scenario. */
struct wb_image *wb_scenario_compile(void *scenario, const char *name, struct wb_error *err);
