/*
 * The nodes of a fabric that an offline job has needed so far. A node's table is asked for when a
 * packet first reaches it, so a huge fabric costs no more than the part of it that is used.
 */
#pragma once

#include "hosts.h"

struct wb_member {
	struct wb_station *station;
};

struct wb_roster {
	struct wb_job *job;
	struct wb_outlet link, nic; /* what each kind of port starts with */
	struct wb_intern indexes;   /* in `members`, by the hash of the name */
	WB_LIST(struct wb_member) members;
	const struct wb_hosts *hosts; /* if set, each host's table is for its peers there */
};

void wb_roster_open(struct wb_roster *roster, struct wb_job *job, wb_send_fn *link,
		    wb_send_fn *nic);
void wb_roster_close(struct wb_roster *roster);

/* These return NULL or false if the job has failed. */
struct wb_station *wb_roster_get(struct wb_roster *roster, const char *name);
/* Of those that are loaded, by the hash of its name. Fits wb_station_finder. */
struct wb_station *wb_roster_find(void *roster, uint64_t name);
/* Joins a link's outlet to its peer, if it is not yet. False too if the job's "cuts" has "A>B". */
bool wb_roster_wire(struct wb_roster *roster, struct wb_outlet *outlet);
