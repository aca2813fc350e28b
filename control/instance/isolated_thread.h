/*
 * A thread of waybilld that deals with its instance as another process would.
 *
 * A role's lock belongs to a table of descriptors, and is lost when any of them for that file is
 * closed. This thread has a table of its own, with only the standard three in it, so it can ask
 * about the daemon's lock, and send the daemon requests.
 */
#pragma once

#include <pthread.h>

/* Where that cannot be done, it logs that there is no `what`. Returns the thread, or 0. */
pthread_t wb_isolated_thread(const char *what, void (*run)(void *context), void *context);
