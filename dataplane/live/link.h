/* A live port: it sends to its device or along its wire, for as long as it is up. */
#pragma once

#include <jansson.h>

#include "generation.h"

wb_send_fn wb_link_send;

/* Main thread. Takes in the device's carrier and MTU, and any fault. True if `up` changed. */
bool wb_link_update(struct wb_link *link, const json_t *faults);
