/* Puts a question to a fleet's nodes, and collects what they answer (answers.h). */
#pragma once

#include "roll.h"

struct wb_inquiry {
	json_t *nodes;            /* set by the caller: its keys are those to ask; NULL for all */
	json_t *roll;             /* once it has ended */
	char *question, *answers; /* keys */
	struct wb_entries heard;
};

/*
 * Takes the question over, and returns once all have answered or the operator's patience has run
 * out. Free the inquiry either way.
 */
bool wb_inquire(struct wb_operator *op, struct wb_inquiry *inquiry, json_t *question,
		struct wb_error *err);
void wb_inquiry_free(struct wb_inquiry *inquiry);

/* These take a row of the roll. */
bool wb_inquiry_asked(const struct wb_inquiry *inquiry, const json_t *row);
/* A new reference, or NULL. */
json_t *wb_inquiry_answer(const struct wb_inquiry *inquiry, const json_t *row);

bool wb_inquiry_is_complete(const struct wb_inquiry *inquiry);
