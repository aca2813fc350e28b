/* A configuration as one instance runs it: a single node, or for the lab, a whole fabric. */
#pragma once

#include "control/config/source.h"

#define WB_LAB_MAX_HOSTS 1024
#define WB_LAB_MAX_TC_HOSTS 128
#define WB_LAB_MAX_LINKS 65536

struct wb_deployment {
	json_t *source; /* NULL if there is no configuration yet */
	WB_LIST(struct wb_description) nodes;
};

/*
 * `choices` are what an operator has said beside the file: "hosts", the lab's, as "h0,h4-h7" or ""
 * for all; "placer", as the flag has it; and "drains", whose keys are drained. On failure there is
 * nothing to free.
 */
bool wb_deployment_load(struct wb_deployment *deployment, json_t *source, const char *instance,
			const json_t *choices, struct wb_error *err);
void wb_deployment_free(struct wb_deployment *deployment);

const struct wb_description *wb_deployment_node(const struct wb_deployment *deployment,
						const char *name);
/* The contents of its table file, for the caller to free. */
char *wb_deployment_table(const struct wb_deployment *deployment, uint64_t generation,
			  size_t *size);
