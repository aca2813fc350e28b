/* A probe session as the control plane sees it. Any thread may ask while the prober runs. */
#pragma once

#include <waybill/probes.h>

#include "prober.h"

/*
 * `test` is the number of the on-demand test that is asked about, or 0. False, with nothing to
 * free, if the table no longer has the session's paths.
 */
bool wb_session_status_of(struct wb_health *health, const struct wb_session *session,
			  const struct wb_table *table, uint32_t test,
			  struct wb_session_status *status);
