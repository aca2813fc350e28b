/* Moves a controller from its record to the next one, atomically. */
#pragma once

#include "control/deploy/request.h"
#include "control/instance/record.h"

struct wb_controller {
	const char *instance;
	char *dir;
	struct wb_record record;
	struct wb_deployment current; /* the record's */
	struct wb_record retractable; /* the record before the last apply, until any other change */
};

/* Computes the record's deployment. On failure there is nothing to free. */
bool wb_record_deploy(struct wb_deployment *deployment, const char *instance,
		      const struct wb_record *record, struct wb_error *err);

enum wb_commit_flags {
	WB_DRY_RUN = 1,
	WB_LIST_CHANGES = 2, /* in the result, which is slow where many nodes change */
};

/* Gives `next` its generation, and publishes it. */
bool wb_commit(struct wb_controller *controller, struct wb_record *next, unsigned flags,
	       struct wb_daemon_result *result, struct wb_error *err);
