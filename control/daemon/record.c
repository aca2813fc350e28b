#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/file.h>
#include <waybill/run_dir.h>

#include "control/instance/state_dir.h"

#define FORMAT 1

static void for_each_reference(struct wb_record *record, void (*visit)(json_t *value))
{
	json_t *const members[] = {record->hosts,   record->placer,   record->drains,
				   record->current, record->previous, record->start_file.path};

	for (size_t i = 0; i < WB_COUNT(members); i++)
		visit(members[i]);
}

static void retain(json_t *value)
{
	json_incref(value);
}

struct wb_record wb_record_copy(const struct wb_record *record)
{
	struct wb_record copy = *record;

	for_each_reference(&copy, retain);
	return copy;
}

void wb_record_free(struct wb_record *record)
{
	for_each_reference(record, json_decref);
	*record = (struct wb_record){0};
}

void wb_record_set(json_t **member, json_t *value)
{
	json_incref(value);
	json_decref(*member);
	*member = value;
}

struct wb_record wb_record_undo(const struct wb_record *record)
{
	struct wb_record undone = wb_record_copy(record);

	wb_record_set(&undone.current, record->previous);
	wb_record_set(&undone.previous, NULL);
	undone.confirm_by = 0;
	undone.on_trial = false;
	undone.is_undone |= record->confirm_by != 0;
	if (record->on_trial)
		undone.order = (struct wb_text){""};
	else
		undone.is_from_fleet = false;
	return undone;
}

/* Readers go by the presence of these keys, so one that is unset is left out. */
static json_t *flag(bool is_set)
{
	return is_set ? json_true() : NULL;
}

static json_t *number(uint64_t value)
{
	return value ? json_integer((json_int_t)value) : NULL;
}

json_t *wb_record_to_json(const struct wb_record *record)
{
	return json_pack("{si sI sO* sO* sO* sO* sO* so* so* so* s{sO* ss so*} ss so*}", "format",
			 FORMAT, "generation", (json_int_t)record->generation, "hosts",
			 record->hosts, "placer", record->placer, "drains", record->drains,
			 "current", record->current, "previous", record->previous, "confirm_by",
			 number(record->confirm_by), "on_trial", flag(record->on_trial), "undone",
			 flag(record->is_undone), "start_file", "path", record->start_file.path,
			 "digest", record->start_file.digest.s, "overridden_at",
			 number(record->start_file.overridden_at), "order", record->order.s,
			 "from_fleet", flag(record->is_from_fleet));
}

static struct wb_record from_json(const json_t *object)
{
	const json_t *start_file = json_object_get(object, "start_file");
	struct wb_record borrowed = {
		.generation = (uint64_t)wb_json_number(object, "generation"),
		.hosts = json_object_get(object, "hosts"),
		.placer = json_object_get(object, "placer"),
		.drains = json_object_get(object, "drains"),
		.current = json_object_get(object, "current"),
		.previous = json_object_get(object, "previous"),
		.confirm_by = (uint64_t)wb_json_number(object, "confirm_by"),
		.on_trial = json_is_true(json_object_get(object, "on_trial")),
		.is_undone = json_is_true(json_object_get(object, "undone")),
		.start_file.path = json_object_get(start_file, "path"),
		.start_file.overridden_at = (uint64_t)wb_json_number(start_file, "overridden_at"),
		.is_from_fleet = json_is_true(json_object_get(object, "from_fleet")),
	};

	snprintf(borrowed.start_file.digest.s, sizeof(borrowed.start_file.digest.s), "%s",
		 wb_json_text(start_file, "digest"));
	snprintf(borrowed.order.s, sizeof(borrowed.order.s), "%s", wb_json_text(object, "order"));
	if (!borrowed.previous) {
		borrowed.confirm_by = 0;
		borrowed.on_trial = false;
	}
	return wb_record_copy(&borrowed);
}

/* The first release did not note its start file, so only dates tell whether that has changed. */
static void migrate(struct wb_record *record, const char *path)
{
	struct stat status;

	record->is_from_fleet = !json_object_get(record->current, "file");
	if (record->previous && !record->is_from_fleet && stat(path, &status) == 0)
		record->start_file.overridden_at = wb_nanoseconds(status.st_mtim);
}

bool wb_record_load(struct wb_record *record, const char *path, struct wb_error *err)
{
	json_t *object = json_load_file(path, JSON_ALLOW_NUL, NULL);
	bool sound = wb_json_number(object, "format") == FORMAT &&
		     json_is_object(json_object_get(object, "current"));

	*record = sound ? from_json(object) : (struct wb_record){0};
	if (sound && !json_object_get(object, "start_file"))
		migrate(record, path);
	json_decref(object);
	if (sound)
		return true;
	return access(path, R_OK) == 0
		       ? wb_fail_in(err, path, "it is damaged, or from a later release")
		       : wb_fail_in(err, path, "cannot read it: %s", strerror(errno));
}

static char *to_text(const struct wb_record *record)
{
	json_t *object = wb_record_to_json(record);
	char *text = json_dumps(object, 0);

	json_decref(object);
	return text;
}

bool wb_record_save(const struct wb_record *record, const char *path, struct wb_error *err)
{
	char *text = to_text(record);
	bool saved = wb_file_replace(path, text, strlen(text), err);

	free(text);
	return saved;
}

/* Whether the start file, or the fleet, would not bring all of it back. */
static bool has_local_changes(const struct wb_record *record)
{
	return !record->is_from_fleet &&
	       (record->previous || record->is_undone || json_object_size(record->drains) ||
		strcmp(wb_source_digest(record->current).s, record->start_file.digest.s) != 0);
}

/* A rename or an unlink is on disk only once its directory is. */
static void sync_directory_of(const char *path)
{
	char *copy = wb_format("%s", path);
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	free(copy);
}

bool wb_record_persist(const struct wb_record *record, const char *instance, struct wb_error *err)
{
	char *path = wb_changes_path(instance);
	char *text = has_local_changes(record) ? to_text(record) : NULL;
	bool done;

	if (text)
		done = wb_file_holds(path, text, strlen(text)) ||
		       (wb_state_dir_make(path, err) &&
			wb_file_keep(path, text, strlen(text), err));
	else
		done = access(path, F_OK) != 0 || unlink(path) == 0 ||
		       wb_fail_in(err, path, "cannot remove it: %s", strerror(errno));
	sync_directory_of(path);
	free(text);
	free(path);
	return done;
}

bool wb_record_restore(struct wb_record *record, const char *instance, struct wb_error *err)
{
	char *path = wb_changes_path(instance);
	bool sound = access(path, F_OK) != 0 || wb_record_load(record, path, err);

	/* A node's placer is chosen anew at each boot. */
	if (strcmp(instance, WB_LAB) != 0)
		wb_record_set(&record->placer, NULL);
	/* Any deadline was by the clock of the last boot. */
	if (record->confirm_by)
		record->confirm_by = 1;
	free(path);
	return sound;
}
