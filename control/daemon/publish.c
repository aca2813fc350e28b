#include "publish.h"

#include <sys/stat.h>

#include <waybill/file.h>
#include <waybill/run_dir.h>
#include <waybill/undo.h>

#include "control/lab/hosts.h"

/* So that a live daemon, which does more than swap the table, gets to a deadline first. */
#define HEAD_START (100 * WB_MILLISECOND)

static bool write_record(const char *dir, const struct wb_record *record, struct wb_error *err)
{
	char *path = wb_format("%s/config.json", dir);
	bool written = wb_record_save(record, path, err);

	free(path);
	return written;
}

static bool write_table(const char *dir, const struct wb_deployment *deployment,
			uint64_t generation, struct wb_error *err)
{
	size_t size;
	char *path = wb_format("%s/table", dir);
	char *table = wb_deployment_table(deployment, generation, &size);
	bool written = wb_file_holds(path, table, size) || wb_file_replace(path, table, size, err);

	free(table);
	free(path);
	return written;
}

static bool stage_undo(const struct wb_publication *publication, struct wb_error *err)
{
	const struct wb_record *record = publication->record, *undo = publication->undo;
	char *folder = wb_format("%s/" WB_UNDO_FOLDER, publication->dir);
	bool staged;

	if (mkdir(folder, 0770) == 0)
		chmod(folder, 0770 | S_ISGID);
	staged = write_record(folder, undo, err) &&
		 write_table(folder, publication->undo_to, undo->generation, err) &&
		 wb_undo_arm(publication->dir,
			     record->confirm_by ? record->confirm_by + HEAD_START
						: wb_now() + WB_TRIAL_LEASE,
			     err);
	free(folder);
	return staged;
}

static bool have_it_loaded(const char *dir, struct wb_error *err)
{
	json_t *loaded;

	if (!wb_role_holder(dir, WB_DATAPLANE))
		return true;
	loaded = wb_role_ask(dir, WB_DATAPLANE, json_pack("{ss}", "request", "load"), NULL, err);
	json_decref(loaded);
	/* One that has ended meanwhile has refused nothing. */
	return loaded || !wb_role_holder(dir, WB_DATAPLANE);
}

bool wb_publish(const struct wb_publication *publication, struct wb_error *err)
{
	const char *dir = publication->dir;
	bool is_lab = strcmp(publication->instance, WB_LAB) == 0;

	if ((publication->undo && !stage_undo(publication, err)) ||
	    !write_record(dir, publication->record, err) ||
	    (is_lab && !wb_lab_configure(dir, publication->from, publication->to, err)) ||
	    !write_table(dir, publication->to, publication->record->generation, err))
		return false;
	if (!publication->undo)
		wb_undo_disarm(dir);
	if (!have_it_loaded(dir, err))
		return false;
	if (is_lab)
		wb_lab_prune(dir, publication->to);
	return true;
}
