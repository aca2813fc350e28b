#include "publish.h"

#include <sys/stat.h>

#include <waybill/file.h>
#include <waybill/run_dir.h>
#include <waybill/undo.h>

#include "control/instance/rpc.h"
#include "control/lab/hosts.h"

/* Added to the dataplane's deadline, so that a live daemon, which undoes more than the table, acts
 * first. */
#define GRACE_PERIOD (100 * WB_MILLISECOND)
#define LOAD_TIMEOUT (50 * WB_SECOND) /* less than a command waits for the daemon */

static bool write_record(const char *dir, const struct wb_record *record, struct wb_error *err)
{
	char *path = wb_format("%s/" WB_RECORD_FILE, dir), *text = wb_record_text(record);
	bool written = wb_file_replace(path, text, strlen(text), err);

	free(text);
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
			     record->confirm_by ? record->confirm_by + GRACE_PERIOD
						: wb_now() + WB_TRIAL_LEASE,
			     err);
	free(folder);
	return staged;
}

/* A dataplane that has ended or is frozen has refused nothing, and takes the table when it can. */
static bool load_table(const char *name, struct wb_error *err)
{
	struct wb_instance instance = wb_instance_own(name);
	bool loaded = instance.dataplane &&
		      wb_dataplane_call(&instance, &wb_load_request, NULL, NULL, LOAD_TIMEOUT, err);

	free(instance.dir);
	return loaded || !wb_is_forwarding(name);
}

bool wb_is_forwarding(const char *name)
{
	struct wb_instance instance = wb_instance_own(name);
	enum wb_dataplane_status status = wb_liveness_of(&instance).status;

	free(instance.dir);
	return status == WB_FORWARDING || status == WB_STARTING;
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
	if (!load_table(publication->instance, err))
		return false;
	if (is_lab)
		wb_lab_prune(dir, publication->to);
	return true;
}
