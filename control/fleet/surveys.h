/* Has a fleet's nodes survey the fabric (health/survey.h), and hears them all. */
#pragma once

#include "client.h"
#include "control/health/diagnosis.h"

/*
 * The diagnosis (health/diagnosis.h), with "silent", the lines of paths to `peers` that gave no
 * answer, and "unheard", the nodes that were asked in vain. If no placer took part, a
 * "failure" stands in the diagnosis' place. The keys of `nodes` are those to ask. It and `peers`
 * may be NULL, for all nodes and no peers.
 */
json_t *wb_fleet_survey(struct wb_fleet *fleet, const struct wb_clos *clos, json_t *nodes,
			json_t *peers, struct wb_error *err);
/* The verdict (health/verdict.h) on the whole fleet and its stable file, with "unheard". */
bool wb_fleet_diagnose(struct wb_fleet *fleet, struct wb_diagnosis *diagnosis, json_t **unheard,
		       struct wb_error *err);
