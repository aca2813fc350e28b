#include "daemon.h"

#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/run_dir.h>

#include "control/metrics/server.h"
#include "controller.h"
#include "watched.h"

enum source {
	SIGNALS,
	REQUESTS,
	FOLLOWED,
	SOURCES,
};

struct daemon {
	struct wb_controller controller;
	struct pollfd sources[SOURCES];
	struct wb_watched watched;
	struct wb_agent *agent; /* NULL outside a fleet */
	bool is_stand_in, has_yielded;
};

static void follow(struct daemon *daemon, pid_t process)
{
	int fd = pidfd_open(process, 0);

	if (fd >= 0 && daemon->sources[FOLLOWED].fd >= 0)
		close(daemon->sources[FOLLOWED].fd);
	if (fd >= 0)
		daemon->sources[FOLLOWED] = (struct pollfd){fd, POLLIN};
}

static void log_start(const json_t *result)
{
	char *kept = wb_json_to_bytes(json_object_get(result, "kept"));

	if (kept[0])
		wb_log("the file has not changed since it was overridden, so %s stays in force",
		       wb_printable(kept));
	free(kept);
}

/* A file that is to be watched may be in mid-write, and is then left to the watcher. */
static bool can_wait_for_writer(struct daemon *daemon, const json_t *source)
{
	char *file = wb_json_to_bytes(json_object_get(source, "file"));
	bool waits =
		daemon->controller.current.source && wb_has_writer(&daemon->watched.writers, file);

	free(file);
	return waits;
}

/* Given a file, this also settles whether one is watched. */
static json_t *start(struct daemon *daemon, struct wb_change change, bool watch,
		     struct wb_error *err)
{
	json_t *source = json_copy(change.source), *result = NULL;

	if (watch && can_wait_for_writer(daemon, source)) {
		change.source = NULL;
		json_object_del(source, "text");
	}
	if (watch && daemon->agent)
		wb_fail(err, "this node follows a fleet; leave out --watch");
	else
		result = wb_controller_start(&daemon->controller, &change, err);
	if (result && source)
		wb_watched_choose(&daemon->watched, watch ? source : NULL);
	log_start(result);
	json_decref(source);
	return result;
}

/* The watcher may have been quicker than the operator, and what it applied has no window. */
static json_t *apply(struct daemon *daemon, const struct wb_change *change, struct wb_error *err)
{
	const struct wb_record *record = &daemon->controller.record;
	struct wb_digest digest = wb_source_digest(change->source);

	if (change->confirm_within && daemon->watched.file && !record->confirm_by &&
	    strcmp(digest.s, record->start_file.digest.s) == 0 &&
	    strcmp(digest.s, wb_source_digest(record->current).s) == 0) {
		wb_fail(err, "--watch has applied this already, and will not undo it; `waybill "
			     "rollback` does. To get a window, edit and apply a copy");
		return NULL;
	}
	return wb_controller_apply(&daemon->controller, change, err);
}

static json_t *read_again(struct daemon *daemon, struct wb_error *err)
{
	char *file = wb_controller_file(&daemon->controller);
	json_t *source = NULL, *result = NULL;

	if (!file[0])
		wb_fail(err, "there is no file to read again; give one to `waybill apply`");
	else if (wb_has_writer(&daemon->watched.writers, file))
		wb_fail_in(err, file, "a program is still writing it; try again when it has done");
	else
		source = wb_source_read(file, err);
	if (source)
		result = wb_controller_apply(&daemon->controller, &(struct wb_change){source}, err);
	json_decref(source);
	free(file);
	return result;
}

static json_t *log_reading(json_t *result, const struct wb_error *err)
{
	if (result)
		wb_log("read the file again");
	else
		wb_log("changed nothing: %s", err->text);
	return result;
}

static json_t *reload(struct daemon *daemon, struct wb_error *err)
{
	if (!daemon->agent)
		return log_reading(read_again(daemon, err), err);
	wb_agent_refresh(daemon->agent);
	return json_object();
}

static struct wb_change change_in(const json_t *request)
{
	return (struct wb_change){
		.source = json_object_get(request, "source"),
		.hosts = json_object_get(request, "hosts"),
		.placer = json_object_get(request, "placer"),
		.names = json_object_get(request, "names"),
		.drains = json_object_get(request, "drains"),
		.order = wb_json_text(request, "order"),
		.on_trial = json_is_true(json_object_get(request, "on_trial")),
		.confirm_within = (uint64_t)wb_json_number(request, "confirm_within"),
		.force = json_is_true(json_object_get(request, "force")),
		.dry_run = json_is_true(json_object_get(request, "dry_run")),
	};
}

static json_t *carry_out(struct daemon *daemon, const json_t *request, struct wb_error *err)
{
	static const struct {
		const char *name;
		wb_transition *run;
	} transitions[] = {
		{"adopt", wb_controller_adopt},     {"confirm", wb_controller_confirm},
		{"drain", wb_controller_drain},     {"undrain", wb_controller_undrain},
		{"retract", wb_controller_retract}, {"rollback", wb_controller_roll_back}};
	const char *name = wb_json_text(request, "request");
	const struct wb_change change = change_in(request);

	for (size_t i = 0; i < WB_COUNT(transitions); i++)
		if (strcmp(name, transitions[i].name) == 0)
			return transitions[i].run(&daemon->controller, &change, err);
	if (strcmp(name, "start") == 0 && daemon->sources[FOLLOWED].fd >= 0)
		follow(daemon, (pid_t)wb_json_number(request, "follow"));
	if (strcmp(name, "start") == 0)
		return start(daemon, change, json_is_true(json_object_get(request, "watch")), err);
	if (strcmp(name, "apply") == 0)
		return apply(daemon, &change, err);
	if (strcmp(name, "reload") == 0)
		return reload(daemon, err);
	if (strcmp(name, "yield") == 0) {
		daemon->has_yielded = daemon->is_stand_in;
		return json_pack("{sb}", "yielded", daemon->has_yielded);
	}
	wb_fail(err, "the daemon does not know this request; restart it with this build");
	return NULL;
}

static void answer(struct daemon *daemon)
{
	struct wb_channel channel;
	struct wb_error err;
	json_t *request = wb_role_accept(daemon->sources[REQUESTS].fd, &channel);

	if (!request)
		return;
	/* A request that comes after a deadline must find the change undone. */
	wb_controller_tick(&daemon->controller);
	/* A command that has given up waiting has told its user that it failed. */
	if (poll(&(struct pollfd){channel.fd}, 1, 0) == 0)
		wb_role_answer(&channel, carry_out(daemon, request, &err), &err);
	wb_channel_close(&channel);
	json_decref(request);
}

static void follow_file(struct daemon *daemon)
{
	json_t *source = wb_watched_poll(&daemon->watched);
	struct wb_error err;

	if (source)
		json_decref(log_reading(
			wb_controller_start(&daemon->controller,
					    &(struct wb_change){source, .is_watched = true}, &err),
			&err));
	json_decref(source);
}

/* Does what is due, and returns how long there is to wait. */
static int attend(struct daemon *daemon)
{
	int wait = wb_controller_tick(&daemon->controller);

	/* A change to the file waits its turn behind one that is to be confirmed. */
	if (wait >= 0 || !daemon->watched.file)
		return wait;
	follow_file(daemon);
	return WB_WATCH_MILLISECONDS;
}

static void serve(struct daemon *daemon)
{
	struct pollfd *sources = daemon->sources;
	struct signalfd_siginfo signal;
	struct wb_error err;

	while (!daemon->has_yielded) {
		poll(sources, SOURCES, attend(daemon));
		if (sources[REQUESTS].revents)
			answer(daemon);
		else if (sources[FOLLOWED].revents)
			return;
		if (sources[SIGNALS].revents &&
		    read(sources[SIGNALS].fd, &signal, sizeof(signal)) > 0) {
			if (signal.ssi_signo != SIGHUP)
				return;
			json_decref(reload(daemon, &err));
		}
	}
}

static bool begin(struct daemon *daemon, const struct wb_daemon_settings *settings,
		  struct wb_error *err)
{
	const char *dir = daemon->controller.dir;
	json_t *result;

	daemon->sources[REQUESTS].fd = wb_role_listen(dir, WB_DAEMON, err);
	if (daemon->sources[REQUESTS].fd < 0)
		return false;
	if (settings->source) {
		result = start(daemon, (struct wb_change){settings->source}, settings->watch, err);
		if (!result)
			return false;
		json_decref(result);
	}
	if (settings->once)
		return true;
	if (settings->followed)
		follow(daemon, settings->followed);
	if (daemon->agent) {
		wb_watched_choose(&daemon->watched, NULL);
		wb_agent_start(daemon->agent);
	}
	wb_metrics_start(dir);
	wb_report_start(NULL);
	return true;
}

/* Has a daemon that `waybill` started for want of one make way. */
static void relieve_stand_in(const char *dir)
{
	uint64_t deadline = wb_now() + 5 * WB_SECOND;
	struct wb_error ignored;
	json_t *answer =
		wb_role_ask(dir, WB_DAEMON, json_pack("{ss}", "request", "yield"), NULL, &ignored);

	while (json_is_true(json_object_get(answer, "yielded")) && wb_role_holder(dir, WB_DAEMON) &&
	       wb_now() < deadline)
		wb_sleep(10 * WB_MILLISECOND);
	json_decref(answer);
}

bool wb_daemon_run(const struct wb_daemon_settings *settings, struct wb_error *err)
{
	struct daemon daemon = {.sources = {{wb_catch_endings(), POLLIN}, {-1, POLLIN}, {-1}},
				.agent = settings->agent,
				.is_stand_in = getenv(WB_CHANNEL_VARIABLE) != NULL};
	char *dir = wb_instance_dir(settings->instance);
	bool ready;

	if (settings->is_lasting)
		relieve_stand_in(dir);
	ready = wb_instance_make(settings->instance, err) && wb_role_claim(dir, WB_DAEMON, err) &&
		wb_metrics_choose(dir, settings->metrics, err);
	if (ready) {
		wb_controller_open(&daemon.controller, settings->instance);
		wb_watched_open(&daemon.watched, dir);
		ready = begin(&daemon, settings, err);
		if (ready && !settings->once &&
		    (!settings->followed || daemon.sources[FOLLOWED].fd >= 0))
			serve(&daemon);
		wb_watched_close(&daemon.watched);
		wb_controller_close(&daemon.controller);
	}
	free(dir);
	return ready;
}
