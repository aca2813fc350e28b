/*
 * The run directory. Each running node, and the lab, has an instance directory in it:
 *
 *   table             the images of its nodes, end to end; from the daemon to the dataplane
 *   state             counters and port status; from the dataplane to any reader
 *   flows             each queue pair's EV, which a restarted dataplane takes up again
 *   config.json       the daemon's memory: the configuration, and the one before it
 *   undo/             what to return to if a change is not confirmed (undo.h)
 *   metrics           the address at which to serve them, if one was chosen
 *   watched.json      the file whose changes the daemon applies, if there is one
 *   ROLE.lock         held while that process lives; ROLE is `daemon` or `dataplane`
 *   ROLE.sock         takes one request for each connection (channel.h)
 *   ROLE.log          its messages, if it was started in the background
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include <waybill/channel.h>

#define WB_SYSTEM_RUN_DIR "/run/waybill"
#define WB_LAB "_lab" /* an instance's name that no node can have */
#define WB_DAEMON "daemon"
#define WB_DATAPLANE "dataplane"

/* The caller frees these. */
char *wb_run_dir(void);
char *wb_instance_dir(const char *name);

/* Makes the instance's directory and the run directory, for their owner and group alone. */
bool wb_instance_make(const char *name, struct wb_error *err);

/*
 * Makes the run directory and locks it, waiting for whoever has it. Closing the descriptor unlocks
 * it. -1 on failure.
 */
int wb_run_dir_lock(struct wb_error *err);

/* Takes the role's lock until this process ends. */
bool wb_role_claim(const char *dir, const char *role, struct wb_error *err);
/* The process that has the role, or 0. That process itself must not ask. */
pid_t wb_role_holder(const char *dir, const char *role);
/* Whether that process is of a release whose requests differ from this one's. */
bool wb_role_is_outdated(const char *dir, const char *role);

/* A listening socket, or -1. */
int wb_role_listen(const char *dir, const char *role, struct wb_error *err);
/* Accepts a connection and reads its request. On NULL there is no channel to close. */
json_t *wb_role_accept(int listener, struct wb_channel *channel);
/* Sends the result, which it takes over, or if that is NULL the error. */
void wb_role_answer(struct wb_channel *channel, json_t *result, const struct wb_error *err);

/* Connects and sends a request, which it takes over. On success, close the channel afterwards. */
bool wb_role_send(const char *dir, const char *role, json_t *request, struct wb_channel *channel,
		  struct wb_error *err);
/*
 * Sends a request, which it takes over, and returns the result; on NULL, errno tells a failure to
 * connect from a refusal. `keep`, if given, gets the channel, for what follows the answer.
 */
json_t *wb_role_ask(const char *dir, const char *role, json_t *request, struct wb_channel *keep,
		    struct wb_error *err);

/* Tells whoever started this process, `waybill` or systemd, that it is ready, or with `err` why
 * not. */
void wb_report_start(const struct wb_error *err);

/*
 * Blocks SIGINT, SIGTERM and SIGHUP, and returns a descriptor to read them from. A SIGHUP that is
 * ignored, as under nohup, stays so.
 */
int wb_catch_endings(void);

/* One line on standard error, with the time. */
__attribute__((format(printf, 1, 2))) void wb_log(const char *format, ...);
/* The same, of something that happened at a time of wb_now(). */
__attribute__((format(printf, 2, 3))) void wb_log_at(uint64_t time, const char *format, ...);
