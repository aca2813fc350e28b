/* waybilld's command line. */
#include <signal.h>

#include <waybill/process.h>
#include <waybill/run_dir.h>

#include "control/args/etcd_options.h"
#include "control/deploy/request.h"
#include "control/instance/status.h"
#include "control/metrics/address.h"
#include "daemon.h"

static const struct wb_verb command = {
	.name = "waybilld",
	.is_program = true,
	.usage = "[FILE] [--node NAME | --lab] [OPTION]...",
	.summary = "Hold the configuration of one node or of the lab, and publish its tables.\n"
		   "FILE is applied unless it is unchanged since a `waybill apply` overrode it.\n"
		   "SIGHUP reads the file again. Without FILE, restore the saved configuration.\n"
		   "`waybill run`, `lab up` and `apply` start it when it is not running",
	.example = "waybilld fabric.yaml --node h0 --watch --metrics [::]:9791",
	.max_operands = 1,
	.options =
		(const struct wb_option[]){
			{"node", "NAME", "which node; in a fleet, this machine's name by default"},
			{"lab", NULL, "serve the lab"},
			{"watch", NULL, "apply FILE again whenever it changes"},
			{"metrics", "ADDRESS:PORT",
			 "serve metrics here (" WB_METRICS_DEFAULT "), or off"},
			{"reload", NULL,
			 "do as SIGHUP does to the running daemon, and report the result"},
			{"once", NULL, "publish the configuration, and exit"},
			{"follow", "PID", "exit when that process does"},
			WB_ETCD_OPTIONS(
				"join the fleet in this etcd; FILE is then only a fallback"),
			{"version", NULL, "print the version"},
			{0},
		},
};

static bool name_instance(struct wb_call *call, const struct wb_source *source,
			  char name[WB_NAME_SIZE])
{
	const struct wb_text machine = wb_machine_name();
	const char *node = wb_option(call, "node");

	if (!wb_option(call, "lab"))
		return wb_source_node(source, node || !wb_option(call, "etcd") ? node : machine.s,
				      name, call->err);
	snprintf(name, WB_NAME_SIZE, WB_LAB);
	return !node || wb_fail(call->err, "--node and --lab exclude each other; keep one");
}

static bool check_options(struct wb_call *call)
{
	if (wb_option(call, "watch") && wb_option(call, "etcd"))
		return wb_fail(call->err, "--watch and --etcd exclude each other; keep one");
	if (wb_option(call, "watch") && !call->operands.count)
		return wb_fail(call->err, "--watch needs a file; give one");
	return wb_metrics_check(wb_option(call, "metrics"), call->err);
}

static bool reload(struct wb_call *call)
{
	char instance[WB_NAME_SIZE], *dir;
	bool done;

	if (call->operands.count)
		return wb_fail(call->err, "--reload takes no file; give one to `waybill apply`");
	if (!name_instance(call, NULL, instance))
		return false;
	dir = wb_instance_dir(instance);
	done = wb_daemon_call(dir, &(struct wb_daemon_request){WB_DAEMON_RELOAD}, NULL, call->err);
	free(dir);
	return done;
}

static bool run(struct wb_call *call)
{
	char instance[WB_NAME_SIZE];
	struct wb_daemon_settings settings = {instance, .watch = wb_option(call, "watch") != NULL,
					      .metrics = wb_option(call, "metrics")};
	struct wb_etcd_access access;
	uint32_t followed = 0;
	struct wb_source source = {0};
	bool ready = check_options(call) && wb_option_etcd(call, &access) &&
		     wb_option_number(call, "follow", 1, INT32_MAX, &followed);

	if (ready && call->operands.count)
		ready = wb_source_read(call->operands.at[0], &source, call->err);
	ready = ready && name_instance(call, &source, instance);
	if (ready && access.urls) {
		settings.agent = wb_agent_new(&access, instance, &source, call->err);
		ready = settings.agent != NULL;
	}
	if (!settings.agent)
		settings.source = source;
	settings.once = wb_option(call, "once") != NULL;
	settings.followed = (pid_t)followed;
	settings.is_service = settings.agent || getenv("NOTIFY_SOCKET");
	ready = ready && wb_daemon_run(&settings, call->err);
	wb_agent_stop(settings.agent);
	wb_source_free(&source);
	return ready;
}

int main(int argc, char **argv)
{
	struct wb_error err;
	struct wb_call call = {&command, .err = &err};
	bool done = wb_call_parse(&call, argv + 1);

	/* SIGHUP must reload even if the parent process ignores it. */
	signal(SIGHUP, SIG_DFL);
	if (done && wb_option(&call, "help"))
		wb_verb_help(&command);
	else if (done && wb_option(&call, "version"))
		puts("waybilld " WB_VERSION);
	else if (done && wb_option(&call, "reload"))
		done = reload(&call);
	else
		done = done && run(&call);
	wb_call_free(&call);
	if (done)
		return WB_DONE;
	wb_error_print(&err, "waybilld");
	wb_notify_started(&err);
	return WB_BAD;
}
