/* What a placer thinks of a path, and why. Names are part of the interface. */
#pragma once

enum wb_path_state {
	WB_GOOD,        /* the only state that carries traffic, while any path has it */
	WB_SKIPPED,     /* it works, but badly */
	WB_ASSUMED_BAD, /* it does not answer */
	WB_DENIED,      /* drained; the table says so, whatever the probes do */
};

/* Why a path is in its state. WB_ANSWERS is the healthy one: it answers its probes. */
enum wb_cause {
	WB_ANSWERS,
	WB_SILENT,
	WB_NO_CARRIER,
	WB_LOSSY,
	WB_SLOW,
	WB_SMALL_MTU, /* it loses packets of a size that another path carries */
};

/* Whether traffic to a destination arrives by any path. The first three travel in probes. */
enum wb_reachability {
	WB_REACHABLE,
	WB_NIC_DOWN,   /* the far placer's port to it has no carrier */
	WB_WRONG_HOST, /* the far placer does not deliver that address */
	WB_NO_ANSWER,  /* on any path that is not drained */
};

static inline enum wb_path_state wb_state_for(enum wb_cause cause)
{
	return (const enum wb_path_state[]){WB_GOOD,    WB_ASSUMED_BAD, WB_ASSUMED_BAD,
					    WB_SKIPPED, WB_SKIPPED,     WB_ASSUMED_BAD}[cause];
}

/* By value, up to a NULL. The last says why a destination is unreachable: "" if it is not. */
extern const char *const wb_path_state_names[], *const wb_cause_names[],
							*const wb_unreachable_names[];

static inline const char *wb_state_name(enum wb_path_state state)
{
	return wb_path_state_names[state];
}

static inline const char *wb_cause_name(enum wb_cause cause)
{
	return wb_cause_names[cause];
}

static inline const char *wb_reachability_name(enum wb_reachability reachability)
{
	return reachability == WB_REACHABLE ? "reachable" : wb_unreachable_names[reachability];
}

/* A round trip counts as slow once it is this much longer than twice the best, in nanoseconds. */
#define WB_SLOW_MARGIN 500000u
