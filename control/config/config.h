/* A configuration file of either kind, read and checked. */
#pragma once

#include "control/fabric/fabric.h"
#include "control/table/description.h"

struct wb_config {
	bool is_fabric;
	struct wb_fabric fabric;
	struct wb_description node;
};

/* On failure there is nothing to free. `file` names the text in errors. */
bool wb_config_parse(const char *file, const char *text, size_t size, struct wb_config *config,
		     struct wb_error *err);
bool wb_config_load(const char *file, struct wb_config *config, struct wb_error *err);
void wb_config_free(struct wb_config *config);

/* Narrows a configuration to the named node, as if that node's file had been loaded. */
bool wb_config_select(struct wb_config *config, const char *node, struct wb_error *err);

/* Replaces every placement, if the MTUs and paths allow this one. */
bool wb_config_set_placement(struct wb_config *config, enum wb_placement placement,
			     struct wb_error *err);

/* The table of the named node, for the caller to free. A node file's name may be NULL. */
struct wb_image *wb_config_compile(const struct wb_config *config, const char *node,
				   struct wb_error *err);
