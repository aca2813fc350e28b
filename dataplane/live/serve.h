/*
 * The main thread of a live dataplane. Its socket takes the requests of waybill/requests.h, and:
 *
 *   {"request": "faults", "faults": {...}}   merges "A>B" keys into the lab's faults; null mends
 */
#pragma once

#include "live.h"

/* Returns when a signal asks the process to stop, or at once on an error. */
bool wb_serve(struct wb_live *live, struct wb_error *err);
