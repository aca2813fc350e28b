/*
 * All that a daemon knows of its instance. It is config.json in the run directory, and a copy in
 * the state directory carries local changes over a reboot. This is a stored format: add keys, but
 * never rename one.
 */
#pragma once

#include "control/config/source.h"

/* The JSON members are references that the record owns, and any may be NULL. */
struct wb_record {
	uint64_t generation;
	json_t *hosts, *placer;     /* strings, as the flags have them */
	json_t *drains;             /* fabric/drain_set.h */
	json_t *current, *previous; /* sources; `previous` is what a rollback returns to */

	/* While either is set, `current` is provisional, and its undo is staged (undo.h). */
	uint64_t confirm_by; /* a time of wb_now(), or 0 */
	bool on_trial;       /* as a canary of its fleet */
	bool is_undone;      /* the last apply was to be confirmed, and is gone */

	/* The file that the instance is started with, which wins only if it has changed. */
	struct {
		json_t *path;
		struct wb_digest digest; /* when it was last applied or overridden */
		/* A record with no digest of it has its own date instead, in CLOCK_REALTIME. */
		uint64_t overridden_at;
	} start_file;

	struct wb_text order; /* stands for the fleet's order that was last taken, if any */
	bool is_from_fleet;   /* nothing has been changed on this machine since */
};

struct wb_record wb_record_copy(const struct wb_record *record);
void wb_record_free(struct wb_record *record);
/* Replaces a member with a new reference to `value`. */
void wb_record_set(json_t **member, json_t *value);

static inline bool wb_record_is_provisional(const struct wb_record *record)
{
	return record->confirm_by || record->on_trial;
}

/* The record once its last change is rolled back. That change is then forgotten. */
struct wb_record wb_record_undo(const struct wb_record *record);

json_t *wb_record_to_json(const struct wb_record *record);
/* On failure the record is empty. */
bool wb_record_load(struct wb_record *record, const char *path, struct wb_error *err);
bool wb_record_save(const struct wb_record *record, const char *path, struct wb_error *err);

/* Brings the instance's copy in the state directory up to date, or removes it if none is needed. */
bool wb_record_persist(const struct wb_record *record, const char *instance, struct wb_error *err);
/* Reads that copy as it stands after a reboot, which undoes a provisional change. */
bool wb_record_restore(struct wb_record *record, const char *instance, struct wb_error *err);
