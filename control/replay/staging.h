/* Output files are written to a temporary directory, and replace earlier ones only when a run has
 * succeeded. */
#pragma once

#include <stddef.h>

#include <waybill/error.h>

struct wb_staging {
	const char *target;
	char *directory;       /* where to write */
	size_t created_length; /* of the path of the outermost directory that had to be made */
};

/* Close it either way. */
bool wb_staging_open(struct wb_staging *staging, const char *target, struct wb_error *err);
bool wb_staging_commit(struct wb_staging *staging, struct wb_error *err);
/* Removes what was not committed. */
void wb_staging_close(struct wb_staging *staging);
