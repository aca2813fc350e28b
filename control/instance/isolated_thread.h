/*
 * A thread of waybilld that deals with its instance as another process would.
 *
 * A POSIX record lock belongs to a file descriptor table, and is released when any descriptor for
 * that file is closed. This thread unshares the table and keeps only the standard three, so it can
 * test the daemon's lock, and send the daemon requests.
 */
#pragma once

#include <pthread.h>

/* Where that cannot be done, it logs that there is no `what`. Returns the thread, or 0. */
pthread_t wb_isolated_thread(const char *what, void (*run)(void *context), void *context);
