/* A summary of an instance, as `show nodes` lists it and a fleet's nodes publish it in etcd. */
#pragma once

#include "control/config/source.h"
#include "liveness.h"

/* The paths to the destinations in use, by state. */
struct wb_path_counts {
	uint64_t good, skipped, assumed_bad, denied;
};

/* The optional members are absent from the status of a node of the first release. */
struct wb_instance_status {
	struct wb_text node, machine, version;
	struct wb_digest digest; /* of its file; empty if it has none */
	wb_strings drains;
	uint64_t generation;
	bool forwarding;
	WB_OPTIONAL(enum wb_dataplane_status) dataplane;
	WB_OPTIONAL(uint64_t) unreachable; /* destinations */
	struct wb_path_counts paths;
};

extern const struct wb_schema wb_instance_status_schema;

/* Free it with its schema. */
struct wb_instance_status wb_instance_status_of(const struct wb_instance *instance);

/* This machine's host name, up to its first dot. */
struct wb_text wb_machine_name(void);
