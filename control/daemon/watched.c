#include "watched.h"

#include <sys/stat.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/file.h>
#include <waybill/hash.h>
#include <waybill/log.h>

#include "control/instance/stored.h"

static WB_SCHEMA(saved_schema, struct wb_watched,
		 WB_PROPERTY(struct wb_watched, file, .any_bytes = true),
		 WB_PROPERTY(struct wb_watched, last_read, .key = "taken"));

/* A hash of what stat() says. Never 0, which stands for a file that is not there. */
static uint64_t fingerprint(const char *file)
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

static void save(const struct wb_watched *watched)
{
	char *text = wb_stored_text(&saved_schema, watched);
	struct wb_error err;

	if (!wb_file_replace(watched->saved_path, text, strlen(text), &err))
		wb_log("%s", err.text);
	free(text);
}

void wb_watched_open(struct wb_watched *watched, const char *dir)
{
	*watched = (struct wb_watched){wb_format("%s/watched.json", dir)};
	wb_writers_open(&watched->writers);
	wb_stored_load(watched->saved_path, &saved_schema, watched);
}

void wb_watched_close(struct wb_watched *watched)
{
	wb_writers_close(&watched->writers);
	free(watched->saved_path);
	free(watched->file);
}

void wb_watched_set(struct wb_watched *watched, const char *file, const struct wb_source *applied)
{
	struct wb_error ignored;
	struct wb_source now;

	free(watched->file);
	watched->file = file ? wb_format("%s", file) : NULL;
	if (!file) {
		unlink(watched->saved_path);
		return;
	}
	wb_has_writer(&watched->writers, file);
	/* It may have changed since the source was read. */
	watched->last_read = fingerprint(file);
	if (!wb_source_read(file, &now, &ignored) || !wb_source_is_present(applied) ||
	    !wb_source_same_text(&now, applied))
		watched->last_read = 0;
	wb_source_free(&now);
	save(watched);
}

static bool has_stable_change(struct wb_watched *watched)
{
	uint64_t before = watched->last_polled;
	bool waited = watched->waits_for_writer, has_writer, is_new;

	watched->last_polled = fingerprint(watched->file);
	has_writer = wb_has_writer(&watched->writers, watched->file);
	is_new = watched->last_polled && watched->last_polled == before &&
		 watched->last_polled != watched->last_read;
	watched->waits_for_writer = has_writer && (is_new || waited);
	if (watched->waits_for_writer && !waited)
		wb_log("the file has changed, but its writer still has it open");
	return is_new && !has_writer;
}

bool wb_watched_poll(struct wb_watched *watched, struct wb_source *source)
{
	struct wb_error err;
	bool was_read;

	if (!watched->file || wb_now() < watched->next_poll)
		return false;
	watched->next_poll = wb_now() + WB_WATCH_MILLISECONDS * WB_MILLISECOND;
	if (!has_stable_change(watched))
		return false;
	was_read = wb_source_read(watched->file, source, &err);
	/* A writer may have come since that poll. */
	if (fingerprint(watched->file) != watched->last_polled) {
		wb_source_free(source);
		return false;
	}
	if (!was_read)
		wb_log("changed nothing: %s", err.text);
	watched->last_read = watched->last_polled;
	save(watched);
	return was_read;
}
