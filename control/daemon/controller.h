/*
 * The daemon's state machine for one instance. Each function here makes the next record (record.h)
 * and publishes it (publish.h), or fails and changes nothing.
 *
 *                  apply --confirm-within, or a fleet's trial
 *        settled ---------------------------------------------> provisional
 *           ^  ^------------------- confirm ------------------------' |
 *           |                                                         | deadline, rollback, reboot,
 *           '----- apply ----- undone <-------------------------------' or a changed start file
 *
 * Drains apply in every state. A provisional change never becomes the one to roll back to.
 */
#pragma once

#include "commit.h"

/* Takes up the saved record, if there is a sound one. */
void wb_controller_open(struct wb_controller *controller, const char *instance);
void wb_controller_close(struct wb_controller *controller);

/* What a request may ask for. Members that are NULL stay as they are. */
struct wb_change {
	json_t *source;
	json_t *hosts, *placer;  /* start */
	bool is_watched;         /* start: it is the watcher that has read the file */
	json_t *names;           /* drain and undrain */
	json_t *drains;          /* adopt */
	const char *order;       /* adopt: taking the same order twice changes nothing */
	bool on_trial;           /* adopt */
	uint64_t confirm_within; /* apply: nanoseconds, or 0 */
	bool force;              /* skip the guards (guards.h) */
	bool dry_run;
};

/*
 * A result has the "generation", whether it is "in_use", whether it "needs_confirming", and perhaps
 * a "warning". That of an apply or rollback has the members of wb_changes() too.
 */
typedef json_t *wb_transition(struct wb_controller *controller, const struct wb_change *change,
			      struct wb_error *err);

wb_transition wb_controller_apply, wb_controller_roll_back;
/* Takes the last apply back as if it had never been, because another instance refused it. */
wb_transition wb_controller_retract;
/*
 * Applies the start file if it has changed. Otherwise the result names what is "kept" in its place,
 * if that differs. It counts the "drains" too.
 */
wb_transition wb_controller_start;
/* Takes an order of its fleet. */
wb_transition wb_controller_adopt;
/* Their results are the lists of wb_drain_set_list(), and any "warning". */
wb_transition wb_controller_drain, wb_controller_undrain;
/* {"confirmed": BOOL, "undone": BOOL, "generation": N} */
wb_transition wb_controller_confirm;

/*
 * The file that a reload reads: the start file if that has changed, and otherwise the one that was
 * last applied. For the caller to free; "" if there is none.
 */
char *wb_controller_file(const struct wb_controller *controller);

/*
 * Undoes a provisional change whose time is up, or renews a trial's lease. Returns the milliseconds
 * until it should be called again, or -1.
 */
int wb_controller_tick(struct wb_controller *controller);
