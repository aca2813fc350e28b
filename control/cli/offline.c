#include "offline.h"

#include <errno.h>
#include <unistd.h>

#include <waybill/channel.h>
#include <waybill/clock.h>
#include <waybill/file.h>

#include "control/report/print.h"
#include "spawn.h"

#define LOG_INTERVAL (3 * WB_SECOND)

struct session {
	struct wb_offline *offline;
	struct wb_channel channel;
	char *directory, *table;
	bool showing_progress;
	uint64_t shown; /* when it last was */
	struct wb_error *err;
};

struct wb_image *wb_offline_compile(void *config, const char *node, struct wb_error *err)
{
	return wb_config_compile(config, node, err);
}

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

static json_t *publish(struct session *session, const json_t *question)
{
	const json_t *peers = json_object_get(question, "peers");
	struct wb_offline *offline = session->offline;
	struct wb_image *image;
	struct wb_error err;
	bool published;

	for (size_t i = 0; i < json_array_size(peers); i++)
		*WB_APPEND(offline->peers) = (uint32_t)json_integer_value(json_array_get(peers, i));
	image = offline->compile(offline->context, wb_json_text(question, "table"), &err);
	/* On a disk, a rename over the last table would wait for this one to be written out. */
	unlink(session->table);
	published = image && wb_file_replace(session->table, image, image->length, &err);
	free(image);
	free(offline->peers.at);
	offline->peers = (wb_numbers){0};
	return published ? json_pack("{so}", "path", wb_json_bytes(session->table))
			 : wb_error_to_json(&err);
}

static json_t *find_owner(struct session *session, const json_t *question)
{
	struct wb_prefix address, peer;

	if (!session->offline->owner ||
	    !wb_prefix_parse(wb_json_text(question, "owner"), &address) ||
	    !wb_prefix_parse(wb_json_text(question, "peer"), &peer))
		return json_object();
	return session->offline->owner(session->offline->context, &address, &peer);
}

static void clear_progress(struct session *session)
{
	if (session->showing_progress)
		fputs("\r\033[K", stderr);
	session->showing_progress = false;
}

/* On a terminal it is one line that changes. Elsewhere only a job with a title has any, and seldom.
 */
static void show_progress(struct session *session, const json_t *message)
{
	const char *title = session->offline->title;
	bool in_place = isatty(STDERR_FILENO);

	if (!in_place && (!title || wb_now() - session->shown < LOG_INTERVAL))
		return;
	session->shown = wb_now();
	clear_progress(session);
	fprintf(stderr, "%s%s%s packets", title ? title : "", title ? ": " : "",
		wb_count_text(wb_json_number(message, "progress")).s);
	if (json_is_true(json_object_get(message, "scanning")))
		fputs(" scanned", stderr);
	if (wb_json_number(message, "percent") >= 0)
		fprintf(stderr, ", %d%%", (int)wb_json_number(message, "percent"));
	if (!in_place)
		fputc('\n', stderr);
	session->showing_progress = in_place;
}

static void serve(struct session *session, const json_t *message)
{
	if (json_object_get(message, "table")) {
		wb_channel_send(&session->channel, publish(session, message));
	} else if (json_object_get(message, "owner")) {
		wb_channel_send(&session->channel, find_owner(session, message));
	} else if (json_object_get(message, "progress")) {
		show_progress(session, message);
	} else if (json_object_get(message, "warning")) {
		char *text = wb_json_to_bytes(json_object_get(message, "warning"));

		clear_progress(session);
		fprintf(stderr, "%s\n", text);
		free(text);
	}
}

static json_t *converse(struct session *session, json_t *request)
{
	json_t *result = NULL, *message;
	bool failed = false;

	wb_channel_send(&session->channel, json_incref(request));
	while (!result && !failed && (message = wb_channel_receive(&session->channel))) {
		result = json_incref(json_object_get(message, "result"));
		failed = wb_error_from_json(message, session->err);
		serve(session, message);
		json_decref(message);
	}
	clear_progress(session);
	return result;
}

static json_t *run_dataplane(struct session *session, json_t *request)
{
	json_t *result = NULL;
	int far_end = wb_channel_pair(&session->channel, session->err);
	pid_t child;

	if (far_end < 0)
		return NULL;
	child = wb_spawn((char *[]){"waybill-dp", "job", NULL}, far_end, session->err);
	close(far_end);
	if (child > 0)
		result = converse(session, request);
	wb_channel_close(&session->channel);
	if (child > 0 && !wb_reap(child, "the dataplane", session->err)) {
		json_decref(result);
		return NULL;
	}
	return result;
}

json_t *wb_offline_run(struct wb_offline *offline, struct wb_call *call, json_t *request)
{
	struct session session = {.offline = offline,
				  .directory = make_directory(call->err),
				  .shown = wb_now(),
				  .err = call->err};
	json_t *result = NULL;

	json_object_set_new(request, "verbose", json_boolean(wb_option(call, "verbose")));
	if (session.directory) {
		session.table = wb_format("%s/table", session.directory);
		result = run_dataplane(&session, request);
		wb_tree_remove(session.directory);
	}
	free(session.table);
	free(session.directory);
	json_decref(request);
	return result;
}

bool wb_option_cuts(struct wb_call *call, const struct wb_clos *clos, json_t *cuts)
{
	WB_EACH(given, call->options) {
		struct wb_id ends[2];

		if (strcmp(given->name, "cut") != 0)
			continue;
		if (!wb_clos_find_link(clos, given->value, ends, call->err))
			return false;
		for (int i = 0; i < 2; i++) {
			char *way =
				wb_format("%s>%s", wb_id_text(ends[i]).s, wb_id_text(ends[!i]).s);

			json_object_set_new(cuts, way, json_true());
			free(way);
		}
	}
	return true;
}
