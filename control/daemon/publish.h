/*
 * Puts a record into effect. Each step replaces one file, in an order that makes a kill at any
 * instant safe: the undo of a provisional change is staged first, then the record is saved, and
 * then the table is published. The next daemon finishes an interrupted publication.
 */
#pragma once

#include <waybill/clock.h>

#include "control/deploy/deployment.h"
#include "control/instance/record.h"

/* A trial is undone unless its daemon renews the deadline within this time. */
#define WB_TRIAL_LEASE (10 * WB_SECOND)

struct wb_publication {
	const char *instance, *dir;
	const struct wb_record *record;
	const struct wb_deployment *from, *to; /* `to` is the record's */
	const struct wb_record *undo;          /* NULL unless the record is provisional */
	const struct wb_deployment *undo_to;
};

/* Returns once the dataplane, if one is forwarding, uses the table. */
bool wb_publish(const struct wb_publication *publication, struct wb_error *err);
/* Whether the daemon's instance has a dataplane that is not frozen. */
bool wb_is_forwarding(const char *name);
