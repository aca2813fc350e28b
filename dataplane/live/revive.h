/*
 * A staged undo (waybill/undo.h) brings a lab's table back, but not its hosts' addresses and MTU.
 * Those are the daemon's work, so a lab whose daemon is gone at the deadline runs it once.
 */
#pragma once

#include "live.h"

/* Call it after each look at the table. It tries once for each, and does not wait. */
void wb_revive_daemon(struct wb_live *live);
