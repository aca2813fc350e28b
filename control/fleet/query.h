/* Puts a question to a fleet's nodes, and collects what they answer (responder.h). */
#pragma once

#include "status.h"

struct wb_query {
	json_t *nodes;            /* set by the caller: its keys are those to ask; NULL for all */
	json_t *roll;             /* once it has ended */
	char *question, *answers; /* keys */
	struct wb_kvs heard;
};

/*
 * Takes the question over, and returns once all have answered or the operator's timeout has run
 * out. Free the query either way.
 */
bool wb_query_run(struct wb_fleet *fleet, struct wb_query *query, json_t *question,
		  struct wb_error *err);
void wb_query_free(struct wb_query *query);

/* These take a row of the roll. */
bool wb_query_asked(const struct wb_query *query, const json_t *row);
/* A new reference, or NULL. */
json_t *wb_query_answer(const struct wb_query *query, const json_t *row);

bool wb_query_is_complete(const struct wb_query *query);
