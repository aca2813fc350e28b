/* One command's dealings with a fleet. What it puts under its lease goes when it ends or dies. */
#pragma once

#include "desired.h"

#define wb_fleet wb_operator /* the name that args/verb.h still has */

struct wb_fleet {
	struct wb_etcd *etcd;
	uint64_t timeout;                  /* for nodes to answer, in nanoseconds */
	void (*say)(const char *progress); /* may be NULL */

	struct wb_desired_state desired; /* as last read */
	int64_t lease;                   /* 0 until wb_fleet_lease() */
	uint64_t renewed;
	int signals;
	unsigned surveys;
};

/* Reads the desired. Close it either way. */
bool wb_fleet_open(struct wb_fleet *fleet, const struct wb_etcd_access *access,
		   struct wb_error *err);
void wb_fleet_close(struct wb_fleet *fleet);

/* Takes a lease. From then on Ctrl-C ends a pause, not the process, so that it can clean up. */
bool wb_fleet_lease(struct wb_fleet *fleet, struct wb_error *err);
/* Becomes the one operator who may change the file, and reads the orders again. */
bool wb_fleet_lock(struct wb_fleet *fleet, const char *doing, struct wb_error *err);
/* Waits a little, and longer the longer ago `since` is. Fails on Ctrl-C, or if the lease is lost.
 */
bool wb_fleet_backoff(struct wb_fleet *fleet, uint64_t since, struct wb_error *err);

__attribute__((format(printf, 2, 3))) void wb_fleet_progress(const struct wb_fleet *fleet,
							     const char *format, ...);
