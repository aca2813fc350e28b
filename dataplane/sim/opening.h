/*
 * A simulation is one step of a running job, whose placers have long since opened their sequences.
 * This opens them before the job starts, as setting its queue pairs up would have.
 */
#pragma once

#include "dataplane/nic/transport.h"
#include "network.h"

/* How long that may take, in nanoseconds; 0 if the request does not ask for it. */
uint64_t wb_opening_time(const struct wb_sim_request *request);
/* Sends one acknowledgement each way for each flow, which no NIC takes, and runs to the start. */
void wb_open_sequences(struct wb_network *network, struct wb_transport *transport);
