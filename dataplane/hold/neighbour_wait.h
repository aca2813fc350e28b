/* The stage that keeps a port's packets until ARP or neighbour discovery has had an answer. */
#pragma once

#include "stage.h"

/* Packets that one worker keeps before it starts to share the room out among ports. */
#define WB_UNRESOLVED_SHARE 256

extern const struct wb_stage_ops wb_neighbour_wait_stage;

/* Asks for the neighbour of `burst->in_port`, by the addresses that its configuration gives. */
void wb_solicit_configured(struct wb_burst *burst);
