#include "commit.h"

#include <inttypes.h>

#include <waybill/run_dir.h>

#include "control/deploy/changes.h"
#include "publish.h"

/* What a provisional record returns to. */
struct undo {
	struct wb_record record;
	struct wb_deployment deployment;
};

bool wb_deploy(struct wb_deployment *deployment, const char *instance,
	       const struct wb_record *record, struct wb_error *err)
{
	json_t *choices = wb_record_to_json(record);
	bool loaded = wb_deployment_load(deployment, record->current, instance, choices, err);

	json_decref(choices);
	return loaded;
}

/* Fails if the record could not be undone. Free the undo either way. */
static bool plan_undo(struct undo *undo, const char *instance, const struct wb_record *record,
		      struct wb_error *err)
{
	*undo = (struct undo){0};
	if (!wb_record_is_provisional(record))
		return true;
	undo->record = wb_record_undo(record);
	undo->record.generation++;
	return wb_deploy(&undo->deployment, instance, &undo->record, err) ||
	       wb_fail(err,
		       "the last change could then not be undone, so run `waybill confirm` or "
		       "`waybill rollback` first: %s",
		       err->text);
}

static void free_undo(struct undo *undo)
{
	wb_deployment_free(&undo->deployment);
	wb_record_free(&undo->record);
}

/* With `dry_run`, it only checks that the record could be undone. */
static bool publish(const struct wb_controller *controller, const struct wb_record *record,
		    const struct wb_deployment *from, const struct wb_deployment *to, bool dry_run,
		    struct wb_error *err)
{
	struct undo undo;
	bool done = plan_undo(&undo, controller->instance, record, err);
	const struct wb_publication publication = {controller->instance,
						   controller->dir,
						   record,
						   from,
						   to,
						   undo.record.current ? &undo.record : NULL,
						   &undo.deployment};

	done = done && (dry_run || wb_publish(&publication, err));
	free_undo(&undo);
	return done;
}

/*
 * Takes the deployment over. The copy on disk comes last: a table that a dataplane has refused, or
 * that took the machine down, must not be the one that it boots into.
 */
static void settle(struct wb_controller *controller, const struct wb_record *next,
		   struct wb_deployment *deployment, json_t *result)
{
	struct wb_error err;

	if (next->generation != controller->record.generation)
		wb_log("published generation %" PRIu64, next->generation);
	wb_deployment_free(&controller->current);
	wb_record_free(&controller->record);
	wb_record_free(&controller->retractable);
	controller->current = *deployment;
	controller->record = wb_record_copy(next);
	if (wb_record_persist(next, controller->instance, &err))
		return;
	wb_fail(&err, "this will not outlast a reboot: %s", err.text);
	wb_log("%s", err.text);
	json_object_set_new(result, "warning", wb_json_bytes(err.text));
}

static void note_use(const struct wb_controller *controller, json_t *result, bool was_published)
{
	bool in_use = wb_is_forwarding(controller->instance);

	json_object_set_new(result, "in_use", json_boolean(in_use));
	if (was_published && !in_use && wb_role_holder(controller->dir, WB_DATAPLANE))
		json_object_set_new(result, "warning",
				    json_string("its dataplane is frozen, and will take this when "
						"it is resumed or restarted"));
}

json_t *wb_commit(struct wb_controller *controller, struct wb_record *next, unsigned flags,
		  struct wb_error *err)
{
	const struct wb_deployment *current = &controller->current;
	struct wb_deployment deployment;
	struct wb_error ignored;
	json_t *result;
	bool dry_run = flags & WB_DRY_RUN, is_new, done;

	if (!wb_deploy(&deployment, controller->instance, next, err))
		return NULL;
	result = flags & WB_LIST_CHANGES ? wb_changes(current, &deployment) : json_object();
	is_new = !dry_run && wb_deployments_differ(current, &deployment);
	next->generation = controller->record.generation + is_new;
	json_object_update_new(result,
			       json_pack("{sI sb}", "generation", (json_int_t)next->generation,
					 "needs_confirming", next->confirm_by != 0));
	done = publish(controller, next, current, &deployment, dry_run, err);
	note_use(controller, result, done && !dry_run);
	if (done && !dry_run) {
		settle(controller, next, &deployment, result);
		return result;
	}
	if (!dry_run && current->source)
		publish(controller, &controller->record, &deployment, current, false, &ignored);
	wb_deployment_free(&deployment);
	if (done)
		return result;
	json_decref(result);
	return NULL;
}
