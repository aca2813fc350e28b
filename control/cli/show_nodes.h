/* `show nodes`: which file each node runs, and how its paths are. */
#pragma once

#include "fleet.h"

/* Of the fleet, or if `fleet` is NULL of this machine. WB_NO if one is not in step with its fleet.
 */
enum wb_status wb_show_nodes(struct wb_call *call, struct wb_fleet *fleet);
