#include "controller.h"

#include <sys/stat.h>

#include <waybill/run_dir.h>
#include <waybill/undo.h>

#include "control/fabric/drain_set.h"
#include "guards.h"
#include "publish.h"

#define RETRY_MILLISECONDS 5000
#define RENEWAL_MILLISECONDS 1000

static bool same_text(const json_t *a, const json_t *b)
{
	return json_equal(json_object_get(a, "text"), json_object_get(b, "text"));
}

/* Makes `source` current. A provisional change that it replaces is undone, not kept. */
static void replace_source(struct wb_record *record, json_t *source)
{
	if (!same_text(source, record->current)) {
		record->is_undone |= record->confirm_by != 0;
		if (!wb_record_is_provisional(record))
			wb_record_set(&record->previous, record->current);
		if (same_text(source, record->previous))
			wb_record_set(&record->previous, NULL);
		record->confirm_by = 0;
		record->on_trial = false;
	}
	wb_record_set(&record->current, source);
}

static bool is_settled(const struct wb_record *record, struct wb_error *err)
{
	return !record->confirm_by ||
	       wb_fail(err, "the last change still waits; run `waybill confirm` or `waybill "
			    "rollback` first");
}

/* The start file as it is on disk now. False if there is none to read. */
static bool read_start_file(const struct wb_record *record, struct wb_digest *digest)
{
	char *path = wb_json_to_bytes(record->start_file.path);
	struct wb_error ignored;
	struct stat status;
	json_t *source = stat(path, &status) == 0 && S_ISREG(status.st_mode)
				 ? wb_source_read(path, &ignored)
				 : NULL;

	if (source)
		*digest = wb_source_digest(source);
	json_decref(source);
	free(path);
	return source != NULL;
}

/* A start file that holds the very change that is being undone must not bring it back. */
static struct wb_record undo(const struct wb_record *record)
{
	struct wb_record undone = wb_record_undo(record);
	struct wb_digest on_disk;

	if (read_start_file(record, &on_disk) &&
	    strcmp(on_disk.s, wb_source_digest(record->current).s) == 0)
		undone.start_file.digest = on_disk;
	return undone;
}

static unsigned flags_of(const struct wb_change *change)
{
	return change->dry_run ? WB_DRY_RUN : 0;
}

static bool passes_guards(const struct wb_controller *controller, const struct wb_record *next,
			  const struct wb_change *change, struct wb_error *err)
{
	return change->force ||
	       wb_guard_instance(controller->instance, &controller->record, next, err);
}

json_t *wb_controller_apply(struct wb_controller *controller, const struct wb_change *change,
			    struct wb_error *err)
{
	struct wb_record before = wb_record_copy(&controller->record),
			 next = wb_record_copy(&before);
	bool differs = !same_text(change->source, before.current);
	json_t *result = NULL;

	replace_source(&next, change->source);
	next.is_undone = next.is_from_fleet = false;
	/* This is the later word, even if the start file was edited and not yet applied. */
	read_start_file(&next, &next.start_file.digest);
	if ((change->dry_run || is_settled(&before, err)) &&
	    passes_guards(controller, &next, change, err)) {
		if (change->confirm_within && differs && next.previous)
			next.confirm_by = wb_now() + change->confirm_within;
		result = wb_commit(controller, &next, flags_of(change) | WB_LIST_CHANGES, err);
	}
	if (result && !change->dry_run)
		controller->retractable = wb_record_copy(&before);
	wb_record_free(&next);
	wb_record_free(&before);
	return result;
}

/* Takes `next` over. */
static json_t *move_to(struct wb_controller *controller, struct wb_record next, unsigned flags,
		       struct wb_error *err)
{
	json_t *result = wb_commit(controller, &next, flags, err);

	wb_record_free(&next);
	return result;
}

json_t *wb_controller_retract(struct wb_controller *controller, const struct wb_change *change,
			      struct wb_error *err)
{
	if (controller->retractable.current)
		return move_to(controller, wb_record_copy(&controller->retractable), 0, err);
	wb_fail(err, "something else has changed since");
	return NULL;
}

json_t *wb_controller_roll_back(struct wb_controller *controller, const struct wb_change *change,
				struct wb_error *err)
{
	const struct wb_record *record = &controller->record;
	struct wb_record next;

	if (!record->previous) {
		wb_fail(err, "there is no earlier configuration to go back to; %s",
			record->is_undone ? "the last change has been undone already"
					  : "what was rolled back returns only by `waybill apply`");
		return NULL;
	}
	next = undo(record);
	/* The timer would undo a provisional change in any case. */
	if (change->force || wb_record_is_provisional(record) ||
	    wb_guard_rollback(controller->instance, record, &next, err))
		return move_to(controller, next, flags_of(change) | WB_LIST_CHANGES, err);
	wb_record_free(&next);
	return NULL;
}

json_t *wb_controller_confirm(struct wb_controller *controller, const struct wb_change *change,
			      struct wb_error *err)
{
	struct wb_record next = wb_record_copy(&controller->record);
	bool waits = next.confirm_by != 0;
	json_t *result;

	next.confirm_by = 0;
	result = waits ? wb_commit(controller, &next, flags_of(change), err) : json_object();
	json_object_update_new(result,
			       json_pack("{sb sb sI}", "confirmed", waits, "undone", next.is_undone,
					 "generation", (json_int_t)next.generation));
	wb_record_free(&next);
	return result;
}

static bool start_file_has_changed(const struct wb_record *record, const json_t *source)
{
	char *path = wb_json_to_bytes(json_object_get(source, "file"));
	struct stat status;
	bool is_older = stat(path, &status) == 0 &&
			wb_nanoseconds(status.st_ctim) < record->start_file.overridden_at;

	free(path);
	return !is_older && strcmp(wb_source_digest(source).s, record->start_file.digest.s) != 0;
}

/* At a cold start there is no traffic to guard, and another fabric simply starts afresh. */
static bool take_start_file(const struct wb_controller *controller, struct wb_record *next,
			    const struct wb_change *change, struct wb_error *err)
{
	replace_source(next, change->source);
	next->is_from_fleet = false;
	next->order = (struct wb_text){""};
	if (change->is_watched || wb_role_holder(controller->dir, WB_DATAPLANE))
		return passes_guards(controller, next, change, err);
	if (wb_names_another_fabric(controller->record.current, change->source)) {
		wb_record_set(&next->previous, NULL);
		wb_record_set(&next->drains, NULL);
	}
	return true;
}

char *wb_controller_file(const struct wb_controller *controller)
{
	const struct wb_record *record = &controller->record;
	struct wb_digest on_disk;
	bool has_changed = read_start_file(record, &on_disk) &&
			   strcmp(on_disk.s, record->start_file.digest.s) != 0;

	return wb_json_to_bytes(has_changed ? record->start_file.path
					    : json_object_get(record->current, "file"));
}

json_t *wb_controller_start(struct wb_controller *controller, const struct wb_change *change,
			    struct wb_error *err)
{
	struct wb_record next = wb_record_copy(&controller->record);
	json_t *source = change->source, *result = NULL;
	bool wins = source && (!controller->current.source || same_text(source, next.current) ||
			       start_file_has_changed(&next, source));

	wb_record_set(&next.hosts, change->hosts ? change->hosts : next.hosts);
	wb_record_set(&next.placer, change->placer ? change->placer : next.placer);
	if (source) {
		wb_record_set(&next.start_file.path, json_object_get(source, "file"));
		next.start_file.digest = wb_source_digest(source);
		next.start_file.overridden_at = 0;
	}
	if (!wins || take_start_file(controller, &next, change, err))
		result = wb_commit(controller, &next, 0, err);
	json_object_update_new(
		result, json_pack("{sO* sI}", "kept",
				  source && !wins ? json_object_get(next.current, "name") : NULL,
				  "drains", (json_int_t)json_object_size(next.drains)));
	wb_record_free(&next);
	return result;
}

json_t *wb_controller_adopt(struct wb_controller *controller, const struct wb_change *change,
			    struct wb_error *err)
{
	const struct wb_record *record = &controller->record;
	struct wb_record next;

	if (!change->force && change->order[0] && controller->current.source &&
	    strcmp(change->order, record->order.s) == 0)
		return json_object();
	next = wb_record_copy(record);
	if (change->source) {
		bool differs = !same_text(change->source, record->current);

		replace_source(&next, change->source);
		/* The fleet's rollback must leave no way back to what it undid. */
		if (differs && !change->on_trial && same_text(change->source, record->previous))
			wb_record_set(&next.previous, NULL);
		next.confirm_by = 0;
		next.on_trial = change->on_trial && next.previous && (differs || record->on_trial);
		next.is_from_fleet = true;
		wb_record_set(&next.start_file.path, NULL);
		memset(&next.start_file, 0, sizeof(next.start_file));
	}
	wb_record_set(&next.drains, change->drains ? change->drains : next.drains);
	snprintf(next.order.s, sizeof(next.order.s), "%s", change->order);
	return move_to(controller, next, 0, err);
}

/* The drains must suit what a provisional change returns to as well. */
static bool undo_passes_guards(const struct wb_controller *controller, const struct wb_record *next,
			       const struct wb_change *change, struct wb_error *err)
{
	struct wb_record before = wb_record_undo(&controller->record), after = wb_record_undo(next);
	bool passes = change->force || !next->confirm_by ||
		      wb_guard_instance(controller->instance, &before, &after, err) ||
		      wb_fail(err, "once the last change is undone, %s", err->text);

	wb_record_free(&before);
	wb_record_free(&after);
	return passes;
}

static json_t *edit_drains(struct wb_controller *controller, const struct wb_change *change,
			   bool drain, struct wb_error *err)
{
	struct wb_record next = wb_record_copy(&controller->record);
	json_t *drains = json_object(), *applied = NULL, *result = NULL;
	bool is_query = json_array_size(change->names) == 0;
	struct wb_config config = {0};
	bool sound = wb_source_parse(next.current, &config, err) &&
		     (config.is_fabric ||
		      wb_fail(err, "%s runs from a node file, which has no links to drain",
			      controller->instance));

	json_object_update(drains, next.drains);
	wb_record_set(&next.drains, drains);
	next.is_from_fleet = false;
	if (sound && wb_drain_set_edit(drains, &config.fabric, change->names, drain, err) &&
	    wb_drain_set_impose(drains, &config.fabric, err) &&
	    passes_guards(controller, &next, change, err) &&
	    undo_passes_guards(controller, &next, change, err))
		applied = is_query ? json_object()
				   : wb_commit(controller, &next, flags_of(change), err);
	for (size_t i = 0; applied && !change->dry_run && i < json_array_size(change->names); i++)
		wb_log("%s %s", drain ? "drained" : "undrained",
		       json_string_value(json_array_get(change->names, i)));
	if (applied)
		result = wb_drain_set_list(drains, &config.fabric);
	json_object_set(result, "warning", json_object_get(applied, "warning"));
	json_decref(applied);
	json_decref(drains);
	wb_config_free(&config);
	wb_record_free(&next);
	return result;
}

json_t *wb_controller_drain(struct wb_controller *controller, const struct wb_change *change,
			    struct wb_error *err)
{
	return edit_drains(controller, change, true, err);
}

json_t *wb_controller_undrain(struct wb_controller *controller, const struct wb_change *change,
			      struct wb_error *err)
{
	return edit_drains(controller, change, 0, err);
}

int wb_controller_tick(struct wb_controller *controller)
{
	const struct wb_record *record = &controller->record;
	uint64_t now = wb_now();
	struct wb_error err;
	json_t *result;

	if (!wb_record_is_provisional(record))
		return -1;
	if (now < record->confirm_by)
		return (int)((record->confirm_by - now) / WB_MILLISECOND + 1);
	if (!record->confirm_by && !wb_undo_is_due(controller->dir)) {
		wb_undo_arm(controller->dir, now + WB_TRIAL_LEASE, &err);
		return RENEWAL_MILLISECONDS;
	}
	result = move_to(controller, undo(record), 0, &err);
	wb_log("the last change was not confirmed in time: %s", result ? "rolled back" : err.text);
	json_decref(result);
	return result ? -1 : RETRY_MILLISECONDS;
}

/* The run directory's record, or after a reboot the state directory's. */
static void load_record(struct wb_controller *controller)
{
	char *path = wb_format("%s/config.json", controller->dir);
	struct wb_error err;

	if (!wb_record_load(&controller->record, path, &err) &&
	    !wb_record_restore(&controller->record, controller->instance, &err))
		wb_log("cannot take up the saved changes: %s", err.text);
	free(path);
}

/* A staged undo that is due has taken effect, however far the last daemon got. */
static struct wb_record record_in_force(const struct wb_controller *controller)
{
	const struct wb_record *record = &controller->record;
	char *path = wb_format("%s/" WB_UNDO_FOLDER "/config.json", controller->dir);
	bool is_due = wb_undo_is_due(controller->dir);
	struct wb_record in_force;
	struct wb_error ignored;

	if (wb_record_is_provisional(record) &&
	    (is_due || (record->confirm_by && wb_now() >= record->confirm_by)))
		in_force = undo(record);
	else if (!is_due || !wb_record_load(&in_force, path, &ignored))
		in_force = wb_record_copy(record);
	if (!same_text(in_force.current, record->current))
		wb_log("the last change was not confirmed in time: rolling back");
	free(path);
	return in_force;
}

void wb_controller_open(struct wb_controller *controller, const char *instance)
{
	struct wb_error err;
	json_t *result;

	*controller = (struct wb_controller){instance, wb_instance_dir(instance)};
	load_record(controller);
	if (!controller->record.current)
		return;
	wb_deploy(&controller->current, instance, &controller->record, &err);
	result = move_to(controller, record_in_force(controller), 0, &err);
	if (!result)
		wb_log("cannot take up the saved configuration: %s", err.text);
	json_decref(result);
}

void wb_controller_close(struct wb_controller *controller)
{
	wb_deployment_free(&controller->current);
	wb_record_free(&controller->record);
	wb_record_free(&controller->retractable);
	free(controller->dir);
}
