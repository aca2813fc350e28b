#include "watched.h"

#include <sys/stat.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/file.h>
#include <waybill/hash.h>
#include <waybill/run_dir.h>

/* Never 0, which stands for a file that is not there. */
static uint64_t look_at(const char *file)
{
	struct stat status;
	uint64_t hash;
	char *facts;

	if (stat(file, &status) != 0)
		return 0;
	facts = wb_format("%ju %ju %jd %jd.%ld", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
			  (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
			  status.st_ctim.tv_nsec);
	hash = wb_hash_text(facts) | 1;
	free(facts);
	return hash;
}

static void remember(const struct wb_watched *watched)
{
	json_t *record = json_pack("{so sI}", "file", wb_json_bytes(watched->file), "taken",
				   (json_int_t)watched->taken);
	char *text = json_dumps(record, 0);
	struct wb_error err;

	if (!wb_file_replace(watched->record, text, strlen(text), &err))
		wb_log("%s", err.text);
	free(text);
	json_decref(record);
}

void wb_watched_open(struct wb_watched *watched, const char *dir)
{
	json_t *record;

	*watched = (struct wb_watched){wb_format("%s/watched.json", dir)};
	wb_writers_open(&watched->writers);
	record = json_load_file(watched->record, 0, NULL);
	if (wb_json_text(record, "file")[0])
		watched->file = wb_json_to_bytes(json_object_get(record, "file"));
	watched->taken = (uint64_t)wb_json_number(record, "taken");
	json_decref(record);
}

void wb_watched_close(struct wb_watched *watched)
{
	wb_writers_close(&watched->writers);
	free(watched->record);
	free(watched->file);
}

void wb_watched_choose(struct wb_watched *watched, const json_t *source)
{
	struct wb_error ignored;
	json_t *now;

	free(watched->file);
	watched->file = source ? wb_json_to_bytes(json_object_get(source, "file")) : NULL;
	if (!source) {
		unlink(watched->record);
		return;
	}
	wb_has_writer(&watched->writers, watched->file);
	/* It may have changed since the source was read. */
	watched->taken = look_at(watched->file);
	now = wb_source_read(watched->file, &ignored);
	if (!json_equal(json_object_get(now, "text"), json_object_get(source, "text")))
		watched->taken = 0;
	json_decref(now);
	remember(watched);
}

static bool has_settled_on_a_change(struct wb_watched *watched)
{
	uint64_t before = watched->seen;
	bool waited = watched->waits_for_writer, has_writer, is_new;

	watched->seen = look_at(watched->file);
	has_writer = wb_has_writer(&watched->writers, watched->file);
	is_new = watched->seen && watched->seen == before && watched->seen != watched->taken;
	watched->waits_for_writer = has_writer && (is_new || waited);
	if (watched->waits_for_writer && !waited)
		wb_log("the file has changed, but its writer still has it open");
	return is_new && !has_writer;
}

json_t *wb_watched_poll(struct wb_watched *watched)
{
	struct wb_error err;
	json_t *source;

	if (!watched->file || wb_now() < watched->next_look)
		return NULL;
	watched->next_look = wb_now() + WB_WATCH_MILLISECONDS * WB_MILLISECOND;
	if (!has_settled_on_a_change(watched))
		return NULL;
	source = wb_source_read(watched->file, &err);
	/* A writer may have come since that look. */
	if (look_at(watched->file) != watched->seen) {
		json_decref(source);
		return NULL;
	}
	if (!source)
		wb_log("changed nothing: %s", err.text);
	watched->taken = watched->seen;
	remember(watched);
	return source;
}
