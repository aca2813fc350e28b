/*
 * Tells whether some program has a file open for writing, and so may be halfway through it.
 *
 * A read lease answers that exactly, but only the file's owner may take one. Other users
 * fall back on inotify, which reports writes that no close has followed, from the first call on.
 */
#pragma once

#include <stdbool.h>

struct wb_writers {
	int inotify, descriptor; /* an inotify instance, and its watch on the file's directory */
	bool is_writing;
};

void wb_writers_open(struct wb_writers *writers);
void wb_writers_close(struct wb_writers *writers);
bool wb_has_writer(struct wb_writers *writers, const char *file);
