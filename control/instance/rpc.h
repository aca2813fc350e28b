/* Requests to a running dataplane (waybill/requests.h) that do not hang if it is frozen. */
#pragma once

#include <waybill/requests.h>

#include "liveness.h"

/*
 * Fails after `timeout` nanoseconds, or as soon as the dataplane is seen to be frozen. `arguments`
 * and `result` may be NULL. The result must be zeroed, and stays so on failure; free it with
 * type->result.
 */
bool wb_dataplane_call(const struct wb_instance *instance, const struct wb_dataplane_request *type,
		       const void *arguments, void *result, uint64_t timeout, struct wb_error *err);
