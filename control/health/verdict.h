/* All that `doctor` has to say: the diagnosis of the links, and what the nodes' checks found. */
#pragma once

#include <jansson.h>

#include "control/instance/instance.h"

/*
 * The diagnosis (diagnosis.h) of an array of surveys, with their own findings and "lopsided" added.
 * Those about links that are drained or unplugged go from "findings" to "known", and their names
 * from "bad_links" to "known_links". Fails if no placer took part and nothing was found.
 */
json_t *wb_verdict(const json_t *surveys, const struct wb_fabric *fabric, struct wb_error *err);

/* `set` is a fabric/drain_set.h. */
void wb_add_drains(struct wb_fabric *fabric, json_t *set);
/* The fabric that the instance runs, with its drains. False, and nothing to free, for a node file.
 */
bool wb_running_fabric(const struct wb_instance *instance, struct wb_config *config);
/* Whether the link "A:B" is drained or unplugged. */
bool wb_link_is_known(const struct wb_fabric *fabric, const char *link);
