/* What runs in the run directory: single nodes, and the lab. */
#pragma once

#include <sys/types.h>

#include <waybill/run_dir.h>

#include "record.h"

struct wb_instance {
	char name[WB_NAME_SIZE];
	char *dir;
	pid_t daemon, dataplane; /* 0 where one is not running */
};

typedef WB_LIST(struct wb_instance) wb_instances;

/* The caller frees its `dir`. */
struct wb_instance wb_instance_get(const char *name);
/* The same without its `daemon`, for the daemon, which would lose its lock by testing it. */
struct wb_instance wb_instance_own(const char *name);
/* Those with either process running, by name. Fails if there is none. Free the list either way. */
bool wb_instances_find(wb_instances *instances, struct wb_error *err);
void wb_instances_free(wb_instances *instances);

/* "the lab", or the node's name. */
const char *wb_instance_title(const struct wb_instance *instance);

/* The record that is in force. On failure it is zeroed. */
bool wb_instance_record(const struct wb_instance *instance, struct wb_record *record,
			struct wb_error *err);
/* The configuration in that record, without the drains beside it. */
bool wb_instance_config(const struct wb_instance *instance, struct wb_config *config,
			struct wb_error *err);
