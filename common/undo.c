#include <waybill/undo.h>

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/file.h>
#include <waybill/memory.h>

#define DEADLINE_PATH "%s/" WB_UNDO_FOLDER "/deadline" /* "NANOSECONDS BOOT_ID" */

static char *read_line(const char *path)
{
	struct wb_error ignored;
	size_t size;

	return wb_file_read(path, 256, &size, &ignored);
}

/*
 * The monotonic clock starts again at each boot, which a run directory on a disk outlives. A
 * process that may not read the id gets "", which matches any.
 */
static char *boot_id(void)
{
	char *id = read_line("/proc/sys/kernel/random/boot_id");

	return id ? id : wb_format("%s", "");
}

bool wb_undo_arm(const char *dir, uint64_t deadline, struct wb_error *err)
{
	char *path = wb_format(DEADLINE_PATH, dir), *boot = boot_id();
	char *text = wb_format("%" PRIu64 " %s", deadline, boot);
	bool armed = wb_file_replace(path, text, strlen(text), err);

	free(text);
	free(boot);
	free(path);
	return armed;
}

void wb_undo_disarm(const char *dir)
{
	char *path = wb_format(DEADLINE_PATH, dir);

	unlink(path);
	free(path);
}

static bool has_passed(const char *text)
{
	char *then, *now = boot_id();
	uint64_t deadline = strtoull(text, &then, 10);
	bool rebooted = then[0] && then[1] && now[0] && strcmp(then + 1, now) != 0;

	free(now);
	return rebooted || wb_now() >= deadline;
}

bool wb_undo_is_due(const char *dir)
{
	char *path = wb_format(DEADLINE_PATH, dir), *text = read_line(path);
	bool due = text && has_passed(text);

	free(text);
	free(path);
	return due;
}

char *wb_published_path(const char *dir, const char *name)
{
	return wb_format("%s/%s%s", dir, wb_undo_is_due(dir) ? WB_UNDO_FOLDER "/" : "", name);
}
