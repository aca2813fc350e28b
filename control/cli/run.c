#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include <waybill/clock.h>

#include "control/deploy/deployment.h"
#include "launch.h"
#include "spawn.h"

/* The daemon publishes the table. If it is started here, it ends when this process does. */
static bool publish(struct wb_call *call, const struct wb_instance *instance, json_t *source,
		    const char *placer)
{
	json_t *result = wb_instance_ask(
		instance,
		json_pack("{ss sO* ss sb si}", "request", "start", "source", source, "placer",
			  placer, "watch", wb_option(call, "watch") != NULL, "follow", getpid()),
		getpid(), call->err);

	wb_tell_of_start(instance, result);
	json_decref(result);
	return result != NULL;
}

static bool is_running(const struct wb_instance *instance, struct wb_error *err)
{
	pid_t dataplane = wb_role_holder(instance->dir, WB_DATAPLANE);

	if (dataplane)
		wb_fail(err, "%s is running already, as process %d; `waybill apply` changes it",
			instance->name, dataplane);
	return dataplane != 0;
}

/*
 * Of two commands that start one node at once, the loser must not publish its file. The descriptor
 * stays open, and so locked, in the dataplane that this process becomes. A holder that is not
 * forwarding is on its way in or out, and is waited for.
 */
static bool claim(const struct wb_instance *instance, struct wb_error *err)
{
	int fd = open(instance->dir, O_RDONLY | O_DIRECTORY);

	while (!is_running(instance, err)) {
		if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			return true;
		wb_sleep(10 * WB_MILLISECOND);
	}
	return false;
}

/* A restart needs no daemon, unless it is told which placer to be. */
static bool provide_table(struct wb_call *call, const struct wb_instance *instance, json_t *source)
{
	static const char *const placers[] = {"dpdk", "tc", NULL};
	uint32_t placer = 0;

	if (!wb_option_choice(call, "placer", placers, &placer) ||
	    (source && !wb_instance_make(instance->name, call->err)) ||
	    !claim(instance, call->err) || !wb_instance_prepare(call, instance, !source))
		return false;
	return (!source && !wb_option(call, "placer")) ||
	       publish(call, instance, source, placers[placer]);
}

static void become_dataplane(struct wb_call *call, const struct wb_instance *instance,
			     json_t *source)
{
	char **arguments = wb_dataplane_arguments(call, instance);
	char *program = arguments ? wb_program_path(arguments[0], call->err) : NULL;

	if (program && provide_table(call, instance, source) && execv(program, arguments) != 0)
		wb_fail_in(call->err, program, "cannot run it: %s", strerror(errno));
	free(program);
	free(arguments);
}

static enum wb_status run(struct wb_call *call)
{
	json_t *source =
		call->operands.count ? wb_source_read(call->operands.at[0], call->err) : NULL;
	char name[WB_NAME_SIZE];

	/* A node outlives the terminal that started it. */
	signal(SIGHUP, SIG_IGN);
	if ((source || !call->operands.count) &&
	    wb_source_node(source, wb_option(call, "node"), name, call->err)) {
		struct wb_instance instance = wb_instance_get(name);

		become_dataplane(call, &instance, source);
		free(instance.dir);
	}
	json_decref(source);
	return WB_BAD;
}

const struct wb_verb wb_run_verb = {
	.name = "run",
	.usage = "FILE [--node NAME] [-- EAL FLAGS]",
	.summary = "Run a switch or a placer on real ports, in the foreground",
	.example = "waybill run fabric.yaml --node p0-leaf0 --workers 2",
	.most = 1,
	.keeps_rest = true,
	.options =
		(const struct wb_option[]){
			{"node", "NAME",
			 "which node of a fabric; without FILE, restart it on its last table"},
			{"placer", "KIND",
			 "dpdk, or tc to place this machine's own traffic in its kernel"},
			WB_LAUNCH_OPTIONS,
			{0},
		},
	.run = run,
};
