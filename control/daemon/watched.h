/*
 * The file of --watch. It is polled by path four times a second, which unlike inotify detects a
 * rename, a retargeted symbolic link at any depth, and a change on a network file system. The
 * choice is saved in the run directory, so that a restarted daemon keeps watching.
 */
#pragma once

#include <stdint.h>

#include "control/config/source.h"
#include "writers.h"

#define WB_WATCH_MILLISECONDS 250

struct wb_watched {
	char *saved_path;                /* watched.json */
	char *file;                      /* NULL if none is watched */
	uint64_t last_read, last_polled; /* fingerprints at the last read and the last poll */
	uint64_t next_poll;
	struct wb_writers writers;
	bool waits_for_writer;
};

void wb_watched_open(struct wb_watched *watched, const char *dir);
void wb_watched_close(struct wb_watched *watched);

/* Watches a file, or with NULL none. `applied` is what was just applied from it, if anything. */
void wb_watched_set(struct wb_watched *watched, const char *file, const struct wb_source *applied);
/* Reads the file once for each change, debounced: two polls must agree, with no writer. */
bool wb_watched_poll(struct wb_watched *watched, struct wb_source *source);
