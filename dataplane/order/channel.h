/*
 * A channel names one sequence among those from a placer. The receiver gives it out, with a first
 * number far from the last one's, so that no packet of an earlier sequence is taken for a later.
 */
#pragma once

#include "resequencer.h"

/* Answers a hello from that placer. Returns why it is to be dropped, if it is. */
enum wb_drop wb_channel_accept(struct wb_ordering *ordering, struct wb_burst *burst,
			       union wb_ip placer, const struct wb_hello *hello);
/*
 * Its first packet has come, so its sender has left any earlier channel of the same sequence. A
 * hello would not prove that: it may be a stale one.
 */
void wb_channel_take_over(struct wb_resequencer *resequencer, struct wb_ordering *ordering,
			  struct wb_burst *burst);
