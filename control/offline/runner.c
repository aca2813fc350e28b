#include "runner.h"

#include <errno.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/file.h>

#include "control/process/spawn.h"
#include "control/report/print.h"

#define LOG_INTERVAL (3 * WB_SECOND)

struct session {
	const struct wb_runner *runner;
	const struct wb_job_type *type;
	struct wb_channel channel;
	char *table_path;
	bool showing_progress;
	uint64_t shown; /* when progress last was */
	struct wb_error *err;
};

/* In shared memory, as a running dataplane's tables are, but private to this job. */
static char *make_directory(struct wb_error *err)
{
	const char *places[] = {getenv("WAYBILL_RUN_DIR"), "/dev/shm", getenv("TMPDIR"), "/tmp"};

	for (size_t i = 0; i < WB_COUNT(places); i++) {
		char *path = places[i] && places[i][0] ? wb_format("%s/.waybill-XXXXXX", places[i])
						       : NULL;

		if (path && mkdtemp(path))
			return path;
		free(path);
	}
	wb_fail(err, "cannot make a directory for tables: %s; set WAYBILL_RUN_DIR",
		strerror(errno));
	return NULL;
}

static void answer_table(struct session *session, const struct wb_table_query *query)
{
	const struct wb_runner *runner = session->runner;
	struct wb_job_answer answer = {session->table_path};
	struct wb_error *err = &answer.error.value;
	struct wb_image *image = runner->compile(runner->context, query, err);

	/* On a disk, a rename over the last table would wait for this one to be written out. */
	unlink(session->table_path);
	answer.error.present =
		!image || !wb_file_replace(session->table_path, image, image->length, err);
	free(image);
	wb_job_send(&session->channel, &wb_job_answer_schema, &answer);
}

static void answer_owner(struct session *session, const struct wb_owner_query *query)
{
	const struct wb_runner *runner = session->runner;
	struct wb_job_answer answer = {0};

	answer.owner.present = runner->find_owner(runner->context, query, &answer.owner.value);
	wb_job_send(&session->channel, &wb_job_answer_schema, &answer);
}

static void clear_progress(struct session *session)
{
	if (session->showing_progress)
		fputs("\r\033[K", stderr);
	session->showing_progress = false;
}

/* A terminal has one line that changes. A log has a line now and then, if the job has a title. */
static void show_progress(struct session *session, const struct wb_job_progress *progress)
{
	const char *title = session->runner->title;
	bool in_place = isatty(STDERR_FILENO);

	if (!in_place && (!title || wb_now() - session->shown < LOG_INTERVAL))
		return;
	session->shown = wb_now();
	clear_progress(session);
	fprintf(stderr, "%s%s%s packets", title ? title : "", title ? ": " : "",
		wb_count_text(progress->packets).s);
	if (progress->scanning)
		fputs(" scanned", stderr);
	if (progress->percent.present)
		fprintf(stderr, ", %u%%", progress->percent.value);
	if (!in_place)
		fputc('\n', stderr);
	session->showing_progress = in_place;
}

static void handle(struct session *session, const struct wb_job_message *message)
{
	if (message->table.present) {
		answer_table(session, &message->table.value);
	} else if (message->owner.present) {
		answer_owner(session, &message->owner.value);
	} else if (message->progress.present) {
		show_progress(session, &message->progress.value);
	} else if (message->warning) {
		clear_progress(session);
		fprintf(stderr, "%s\n", message->warning);
	}
}

/* Handles the dataplane's messages, up to its result or error. */
static bool await_result(struct session *session, void *result)
{
	struct wb_job_message message = {0};
	bool done;

	while (wb_job_receive(&session->channel, &wb_job_message_schema, &message) &&
	       !message.done && !message.error.present) {
		handle(session, &message);
		wb_schema_free(&wb_job_message_schema, &message);
	}
	clear_progress(session);
	done = message.done && wb_job_receive(&session->channel, session->type->result, result);
	if (message.error.present)
		*session->err = message.error.value;
	else if (!done)
		wb_fail(session->err, "the dataplane gave no result; rebuild both programs");
	wb_schema_free(&wb_job_message_schema, &message);
	return done;
}

static bool run_dataplane(struct session *session, const void *request, void *result)
{
	const struct wb_job_type *type = session->type;
	struct wb_job_start start = {wb_text_of(type->name), type->workers,
				     session->runner->verbose};
	int far_end = wb_channel_pair(&session->channel, session->err);
	bool done = false;
	pid_t child;

	if (far_end < 0)
		return false;
	child = wb_spawn((char *[]){"waybill-dp", "job", NULL}, far_end, session->err);
	close(far_end);
	if (child > 0) {
		wb_job_send(&session->channel, &wb_job_start_schema, &start);
		wb_job_send(&session->channel, type->request, request);
		done = await_result(session, result);
	}
	wb_channel_close(&session->channel);
	return child > 0 && wb_reap(child, "the dataplane", session->err) && done;
}

bool wb_runner_run(const struct wb_runner *runner, const struct wb_job_type *type,
		   const void *request, void *result, struct wb_error *err)
{
	struct session session = {runner, type, .shown = wb_now(), .err = err};
	char *directory = make_directory(err);
	bool done;

	if (!directory)
		return false;
	session.table_path = wb_format("%s/table", directory);
	done = run_dataplane(&session, request, result);
	wb_tree_remove(directory);
	free(session.table_path);
	free(directory);
	return done;
}
