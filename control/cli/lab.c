/* lab up, lab exec and lab down. */
#include <errno.h>
#include <unistd.h>

#include <waybill/file.h>

#include "control/instance/state_dir.h"
#include "control/lab/hosts.h"
#include "control/report/print.h"
#include "launch.h"
#include "spawn.h"

#define CANNOT_REMOVE "cannot remove it; run as the user who started the lab"

static void take_down(const struct wb_instance *lab)
{
	/* The daemon goes first, so that it makes nothing new. */
	wb_stop(wb_role_holder(lab->dir, WB_DAEMON));
	wb_stop(wb_role_holder(lab->dir, WB_DATAPLANE));
	wb_lab_prune(lab->dir, &(struct wb_deployment){0});
	wb_tree_remove(lab->dir);
}

static void print_hosts(const struct wb_call *call, const struct wb_deployment *deployment)
{
	json_t *hosts = json_array();
	size_t count;

	WB_EACH(node, deployment->nodes)
		if (node->ports.at[0].role == WB_ROLE_NIC)
			json_array_append_new(hosts, json_string(node->name));
	count = json_array_size(hosts);
	if (call->json)
		wb_print_json(json_pack("{sO sI}", "hosts", hosts, "switches",
					(json_int_t)(deployment->nodes.count - count)));
	else
		printf("The lab is up, with %zu host%s and %zu switches. Try:\n"
		       "  waybill lab exec %s ping %s\n  waybill show ports\n  waybill lab down\n",
		       count, wb_plural(count), deployment->nodes.count - count,
		       json_string_value(json_array_get(hosts, 0)),
		       json_string_value(json_array_get(hosts, count - 1)));
	json_decref(hosts);
}

static bool bring_up(struct wb_call *call, const struct wb_instance *lab, char **arguments)
{
	const char *hosts = wb_option(call, "hosts") ? wb_option(call, "hosts") : "";
	const char *placer = wb_option(call, "placer") ? wb_option(call, "placer") : "dpdk";
	json_t *source = wb_source_read(call->operands.at[0], call->err), *published = NULL;
	json_t *choices = json_pack("{so so}", "hosts", wb_json_bytes(hosts), "placer",
				    wb_json_bytes(placer));
	struct wb_deployment deployment = {0};
	bool is_new = access(lab->dir, F_OK) != 0, up;

	if (source && wb_deployment_load(&deployment, source, WB_LAB, choices, call->err) &&
	    wb_instance_prepare(call, lab, false))
		published =
			wb_instance_ask(lab,
					json_pack("{ss sO ss ss sb}", "request", "start", "source",
						  source, "hosts", hosts, "placer", placer, "watch",
						  wb_option(call, "watch") != NULL),
					0, call->err);
	up = published && wb_start_detached(arguments, lab->dir, WB_DATAPLANE, call->err);
	wb_tell_of_start(lab, published);
	if (up)
		print_hosts(call, &deployment);
	else if (is_new)
		take_down(lab);
	wb_deployment_free(&deployment);
	json_decref(choices);
	json_decref(published);
	json_decref(source);
	return up;
}

static bool check_placer(struct wb_call *call)
{
	const char *placer = wb_option(call, "placer");

	if (placer && !call->operands.count)
		return wb_fail(call->err,
			       "a restart keeps the lab's placers; give the fabric file too");
	return !placer || strcmp(placer, "dpdk") == 0 || strcmp(placer, "tc") == 0 ||
	       (strncmp(placer, "tc:", 3) == 0 && placer[3]) ||
	       wb_fail(call->err,
		       "--placer cannot be '%.64s'; use dpdk, tc, or a list as in tc:h0,h4-h7",
		       placer);
}

/* One command at a time starts or stops the lab, so that none takes another's lab for its own. */
static enum wb_status up(struct wb_call *call)
{
	struct wb_instance lab = wb_instance_get(WB_LAB);
	char **arguments = wb_dataplane_arguments(call, &lab);
	bool done = arguments && check_placer(call);
	int lock = done ? wb_run_dir_lock(call->err) : -1;

	done = lock >= 0;
	if (done && wb_role_holder(lab.dir, WB_DATAPLANE))
		done = wb_fail(call->err, "a lab is up already; change it with `waybill apply`, or "
					  "run `waybill lab down`");
	else if (done && call->operands.count)
		done = bring_up(call, &lab, arguments);
	else if (done)
		done = wb_instance_prepare(call, &lab, true) &&
		       wb_start_detached(arguments, lab.dir, WB_DATAPLANE, call->err);
	if (done && !call->operands.count)
		puts(call->json ? "{}" : "The lab is forwarding again.");
	if (lock >= 0)
		close(lock);
	free(arguments);
	free(lab.dir);
	return done ? WB_DONE : WB_BAD;
}

static enum wb_status stop(struct wb_call *call)
{
	struct wb_instance lab = wb_instance_get(WB_LAB);
	bool existed = access(lab.dir, F_OK) == 0 || errno != ENOENT, gone;
	char *changes = wb_changes_path(WB_LAB);

	take_down(&lab);
	unlink(changes);
	gone = ((access(lab.dir, F_OK) != 0 && errno == ENOENT) ||
		wb_fail_in(call->err, lab.dir, CANNOT_REMOVE)) &&
	       (access(changes, F_OK) != 0 || wb_fail_in(call->err, changes, CANNOT_REMOVE));
	free(changes);
	if (gone && call->json)
		wb_print_json(json_pack("{sb}", "was_up", existed));
	else if (gone)
		puts(existed ? "The lab is down." : "No lab is up.");
	free(lab.dir);
	return gone ? WB_DONE : WB_BAD;
}

/* With no run directory to enter there is nobody to wait for, and none is made. */
static enum wb_status down(struct wb_call *call)
{
	char *root = wb_run_dir();
	bool can_enter = access(root, W_OK) == 0;
	int lock = can_enter ? wb_run_dir_lock(call->err) : -1;
	enum wb_status status = stop(call);

	if (lock >= 0)
		close(lock);
	free(root);
	return status;
}

static enum wb_status execute(struct wb_call *call)
{
	char *dir = wb_instance_dir(WB_LAB), *shell = getenv("SHELL");
	char **command = call->rest[0] ? call->rest : (char *[]){shell ? shell : "/bin/sh", NULL};
	bool entered =
		(access(dir, F_OK) == 0 ||
		 wb_fail(call->err, "no lab is up; start one with `waybill lab up FABRIC`")) &&
		wb_lab_enter(dir, call->operands.at[0], call->err);

	free(dir);
	if (!entered)
		return WB_BAD;
	execvp(command[0], command);
	wb_fail(call->err, "cannot run %.200s: %s", command[0], strerror(errno));
	/* As a shell would have it. */
	return errno == ENOENT ? 127 : 126;
}

const struct wb_verb wb_lab_up_verb = {
	.name = "lab up",
	.usage = "FABRIC",
	.summary = "Start a whole fabric on this machine, with a namespace for each host",
	.example = "waybill lab up conf/two-plane.yaml",
	.most = 1,
	.keeps_rest = true,
	.options =
		(const struct wb_option[]){
			{"hosts", "LIST", "only these get a namespace, as in h0,h4-h7"},
			{"placer", "KIND",
			 "dpdk, tc, or tc:h0,h4-h7 for only these to place in the kernel"},
			WB_LAUNCH_OPTIONS,
			{0},
		},
	.run = up,
};

const struct wb_verb wb_lab_exec_verb = {
	.name = "lab exec",
	.usage = "HOST [COMMAND]...",
	.summary = "Run a program, or a shell, on one of the lab's hosts",
	.example = "waybill lab exec h0 ping -c 3 h7",
	.least = 1,
	.most = 1,
	.keeps_rest = true,
	.rest_follows_operands = true,
	.run = execute,
};

const struct wb_verb wb_lab_down_verb = {
	.name = "lab down",
	.usage = "",
	.summary = "Stop the lab and all that runs on its hosts, and remove every trace",
	.example = "waybill lab down",
	.run = down,
};
