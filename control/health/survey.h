/*
 * A survey is what one machine's nodes can tell of the fabric's links, in a form that travels:
 *
 *   {"loops": [the sessions of an on-demand test], "ports": {"NODE>PEER": {"sent", "received",
 * "up"}}, "findings": [checks.h], "lopsided": [lopsided.h]}
 *
 * One from a node of the first release lacks the last two.
 */
#pragma once

#include "control/instance/instance.h"

json_t *wb_survey(const wb_instances *instances, const struct wb_fabric *fabric,
		  struct wb_error *err);
/* Probes each path to the named hosts, and returns a line for each that gave no answer. */
json_t *wb_survey_peers(const wb_instances *instances, const struct wb_fabric *fabric,
			const json_t *peers, struct wb_error *err);

/* What an array of surveys comes to (diagnosis.h). Fails if no placer took part. */
json_t *wb_surveys_diagnose(const json_t *surveys, const struct wb_clos *clos,
			    struct wb_error *err);
