/*
 * A worker's timers. They read no clock, so the same ones run live, in replay and in simulation.
 * A timer is part of whatever it serves, and the set is a pairing heap, so nothing is allocated.
 * Only the worker that owns a set may touch it or its timers.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WB_NEVER UINT64_MAX

struct wb_worker;

/* Of two deadlines at one time, the one that was set first comes first, so runs repeat exactly. */
struct wb_deadline {
	uint64_t time; /* in nanoseconds */
	uint64_t serial;
};

struct wb_timer;
typedef void wb_timer_fn(struct wb_timer *timer, struct wb_worker *worker);

/* With only `fire` set, it is disarmed. It is disarmed again before `fire` is called. */
struct wb_timer {
	wb_timer_fn *fire;
	struct wb_deadline deadline;
	struct wb_timer *child, *sibling;
	struct wb_timer **link; /* the pointer that leads to it; NULL while it is disarmed */
};

/* Zeroed, it is empty. */
struct wb_timers {
	struct wb_timer *first;
	uint64_t serial;
};

/* Both replace any deadline that the timer had. */
void wb_timer_arm(struct wb_timers *timers, struct wb_timer *timer, struct wb_deadline deadline);
void wb_timer_cancel(struct wb_timer *timer);

static inline struct wb_deadline wb_deadline_at(struct wb_timers *timers, uint64_t time)
{
	return (struct wb_deadline){time, timers->serial++};
}

static inline uint64_t wb_timer_due(const struct wb_timer *timer)
{
	return timer && timer->link ? timer->deadline.time : WB_NEVER;
}

/* Has the timer fire at `time`, unless it is to fire by then already. */
static inline void wb_timer_arm_by(struct wb_timers *timers, struct wb_timer *timer, uint64_t time)
{
	if (time < wb_timer_due(timer))
		wb_timer_arm(timers, timer, wb_deadline_at(timers, time));
}

static inline uint64_t wb_timers_due(const struct wb_timers *timers)
{
	return wb_timer_due(timers->first);
}
