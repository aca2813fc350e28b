/*
 * Gives the same bursts to every variant of the core, and holds each to the first. Every packet has
 * a heap block of its own and of its exact size, because ASan cannot see where an mbuf's data ends.
 * It needs no EAL.
 */
#pragma once

#include "dataplane/burst/burst.h"

struct trial_frame {
	const uint8_t *bytes;
	uint32_t captured, length;   /* in the buffer, and on the wire */
	uint16_t headroom, tailroom; /* headroom is even, as a port's is */
};

/* What came of one frame. */
struct trial_outcome {
	enum wb_drop reason;         /* of the frame itself */
	const struct rte_mbuf *sent; /* the frame or the answer to it; NULL if nothing left */
	unsigned port;
};

struct trial;

struct trial *trial_new(void);
void trial_free(struct trial *trial);

/* Starts with no counts and no flows. The table must outlive the bursts. */
void trial_start(struct trial *trial, const struct wb_table *table);

/* Returns the promise that a variant broke, or NULL. `now` is in nanoseconds. */
const char *trial_burst(struct trial *trial, unsigned in_port, uint64_t now,
			const struct trial_frame *frames, unsigned count);

/* One for each frame of the last burst, good until the next. */
const struct trial_outcome *trial_outcomes(const struct trial *trial);
