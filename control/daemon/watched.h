/*
 * A file whose changes are applied by themselves. It is looked at by name four times a second,
 * which sees a rename, a link that is pointed elsewhere at any depth, and a network file system.
 * The run directory remembers it, so that a restarted daemon goes on.
 */
#pragma once

#include <stdint.h>

#include "control/config/source.h"
#include "writers.h"

#define WB_WATCH_MILLISECONDS 250

struct wb_watched {
	char *record;
	char *file;           /* NULL if none is watched */
	uint64_t taken, seen; /* what stat() said when it was last read, and at the last look */
	uint64_t next_look;
	struct wb_writers writers;
	bool waits_for_writer;
};

void wb_watched_open(struct wb_watched *watched, const char *dir);
void wb_watched_close(struct wb_watched *watched);

/* Watches the file of a source that has just been applied, or with NULL none. */
void wb_watched_choose(struct wb_watched *watched, const json_t *source);
/*
 * The file, once for each change, when it has been still for two looks and no writer has it open.
 * Otherwise NULL.
 */
json_t *wb_watched_poll(struct wb_watched *watched);
