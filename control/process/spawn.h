/* Starts Waybill's other programs, which are in the same directory as this one. */
#pragma once

#include <sys/types.h>

#include <waybill/error.h>

/* The path of a sibling program, for the caller to free; NULL if it is missing. */
char *wb_program_path(const char *name, struct wb_error *err);

/*
 * Starts a sibling with `channel` named in WB_CHANNEL_VARIABLE, and returns its id or -1. Until
 * wb_reap(), signals that would end this process end the child instead, so that the caller can
 * clean up.
 */
pid_t wb_spawn(char *const argv[], int channel, struct wb_error *err);
/* Waits for the child. False unless it exited with status 0. */
bool wb_reap(pid_t child, const char *what, struct wb_error *err);

/*
 * Starts a sibling in the background, logging to DIR/PROGRAM.log, and waits until it says that it
 * is ready.
 */
bool wb_start_detached(char *const argv[], const char *dir, const char *program,
		       struct wb_error *err);
/* Sends SIGTERM, then after three seconds SIGKILL, and waits for the exit. 0 is no process. */
void wb_stop(pid_t process);
