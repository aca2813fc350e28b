/* Time, in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define WB_MICROSECOND UINT64_C(1000)
#define WB_MILLISECOND UINT64_C(1000000)
#define WB_SECOND UINT64_C(1000000000)

static inline uint64_t wb_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * WB_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t wb_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return wb_nanoseconds(now);
}

/* What live nodes go by. All of a machine's processes share it, and it needs no system call. */
static inline uint64_t wb_now(void)
{
	return wb_clock(CLOCK_MONOTONIC);
}

static inline struct timespec wb_timespec(uint64_t time)
{
	return (struct timespec){(time_t)(time / WB_SECOND), (long)(time % WB_SECOND)};
}

static inline void wb_sleep(uint64_t time)
{
	const struct timespec pause = wb_timespec(time);

	nanosleep(&pause, NULL);
}

/* "500us", "2.5ms", "30s", "5m" or "1h". A bare number is seconds. */
bool wb_time_parse(const char *text, uint64_t *time);
