/*
 * A file whose changes are applied by themselves. It is polled by name four times a second,
 * which sees a rename, a link that is pointed elsewhere at any depth, and a network file system.
 * The run directory remembers it, so that a restarted daemon goes on.
 */
#pragma once

#include <stdint.h>

#include "control/config/source.h"
#include "writers.h"

#define WB_WATCH_MILLISECONDS 250

struct wb_watched {
	char *saved_path;     /* watched.json */
	char *file;           /* NULL if none is watched */
	uint64_t taken, seen; /* what stat() said when it was last read, and at the last poll */
	uint64_t next_poll;
	struct wb_writers writers;
	bool waits_for_writer;
};

void wb_watched_open(struct wb_watched *watched, const char *dir);
void wb_watched_close(struct wb_watched *watched);

/* Watches a file, or with NULL none. `applied` is what was just applied from it, if anything. */
void wb_watched_choose(struct wb_watched *watched, const char *file,
		       const struct wb_source *applied);
/* Reads the file once for each change, when two polls agree and no writer has it open. */
bool wb_watched_poll(struct wb_watched *watched, struct wb_source *source);
