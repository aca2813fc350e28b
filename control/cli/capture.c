#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "control/args/verb.h"
#include "control/instance/capture_stream.h"
#include "control/instance/snapshot.h"
#include "control/report/print.h"

struct target {
	char *node, *port; /* "" for any */
};

static bool has_target(const struct wb_instance *instance, struct target target)
{
	struct wb_snapshot snapshot = {0};
	struct wb_error ignored;
	bool read = instance->dataplane && wb_snapshot_take(&snapshot, instance, &ignored),
	     found = false;

	for (uint32_t i = 0; read && i < snapshot.state->node_count; i++) {
		const struct wb_node_state *node = &snapshot.state->nodes[i];

		for (uint32_t port = 0; (!target.node[0] || strcmp(node->name, target.node) == 0) &&
					port < node->ports;
		     port++)
			found |= !target.port[0] ||
				 strcmp(wb_state_ports(snapshot.state, node)[port].name,
					target.port) == 0;
	}
	wb_snapshot_free(&snapshot);
	return found;
}

static const struct wb_instance *find_instance(const wb_instances *instances, struct target target,
					       struct wb_error *err)
{
	const struct wb_instance *found = NULL;
	bool any_outdated = false;

	WB_EACH(instance, *instances) {
		any_outdated |= wb_role_is_outdated(instance->dir, WB_DATAPLANE);
		if (!has_target(instance, target))
			continue;
		if (found) {
			wb_fail(err, "both %s and %s match; name a node with --node",
				wb_instance_title(found), wb_instance_title(instance));
			return NULL;
		}
		found = instance;
	}
	if (!found && any_outdated)
		wb_fail(err,
			"a dataplane here is from an earlier release; restart it to capture on it");
	else if (!found)
		wb_fail(err, "there is no such node or port; `waybill show ports` lists them");
	return found;
}

/* The dataplane's own files are mapped or read again, so a capture must not replace one. */
static bool spares_instance(const struct wb_instance *instance, const char *path,
			    struct wb_error *err)
{
	char *file = realpath(path, NULL), *dir = realpath(instance->dir, NULL);
	size_t length = dir ? strlen(dir) : 0;
	bool is_inside = file && dir && strncmp(file, dir, length) == 0 && file[length] == '/';

	free(dir);
	free(file);
	return !is_inside ||
	       wb_fail_in(err, path, "this is a file of the running node; choose another --out");
}

static enum wb_status judge(const struct wb_captured *captured, struct wb_error *err)
{
	const struct wb_text packets = wb_count_text(captured->packets);

	if (captured->is_complete && !captured->missed)
		return WB_DONE;
	if (captured->is_complete)
		wb_fail(err,
			"the capture has %s packets and missed %s, because they were not read in "
			"time; write to a local file, or capture one port",
			packets.s, wb_count_text(captured->missed).s);
	else
		wb_fail(err,
			"the dataplane ended or froze during the capture, which has %s packets and "
			"missed %s%sall that followed",
			packets.s, captured->missed ? wb_count_text(captured->missed).s : "",
			captured->missed ? " and " : "");
	return WB_NO;
}

static enum wb_status save(struct wb_call *call, const struct wb_instance *instance, int stream,
			   uint64_t limit)
{
	const char *path = wb_option(call, "out");
	bool piped = strcmp(path, "-") == 0;
	struct wb_captured captured;
	int fd = piped ? STDOUT_FILENO : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd >= 0)
		fputs("Capturing; Ctrl-C stops it.\n", stderr);
	if (fd < 0 || !wb_capture_copy(stream, fd, limit, &captured) ||
	    (!piped && close(fd) != 0)) {
		wb_fail_in(call->err, path, "cannot write it: %s", strerror(errno));
		return WB_BAD;
	}
	if (!piped && call->json)
		wb_print_json(json_pack("{sI sI sI sb}", "bytes", (json_int_t)captured.bytes,
					"packets", (json_int_t)captured.packets, "missed",
					(json_int_t)captured.missed, "complete",
					captured.is_complete));
	else if (!piped)
		printf("Wrote %s to %s.\n", wb_bytes_text(captured.bytes).s, path);
	return judge(&captured, call->err);
}

static enum wb_status capture_target(struct wb_call *call, struct target target, uint32_t count,
				     uint64_t limit)
{
	const struct wb_instance *instance;
	struct wb_channel channel = {0};
	json_t *started = NULL;
	wb_instances instances;
	enum wb_status status;

	instance = wb_instances_find(&instances, call->err)
			   ? find_instance(&instances, target, call->err)
			   : NULL;
	if (instance && spares_instance(instance, wb_option(call, "out"), call->err))
		started = wb_role_ask(instance->dir, WB_DATAPLANE,
				      json_pack("{ss ss ss sb sI}", "request", "capture", "node",
						target.node, "port", target.port, "drops",
						wb_option(call, "drops") != NULL, "count",
						(json_int_t)count),
				      &channel, call->err);
	status = started ? save(call, instance, channel.fd, limit) : WB_BAD;
	wb_channel_close(&channel);
	json_decref(started);
	wb_instances_free(&instances);
	return status;
}

static enum wb_status capture(struct wb_call *call)
{
	const char *operand = call->operands.count ? call->operands.at[0] : "",
		   *colon = strchr(operand, ':');
	const char *node = wb_option(call, "node") ? wb_option(call, "node") : "",
		   *out = wb_option(call, "out");
	struct target target;
	uint32_t count = 0;
	uint64_t limit = 0;
	enum wb_status status;

	if (!out || (strcmp(out, "-") == 0 && isatty(STDOUT_FILENO)))
		return WB_REFUSE(call, "--out is needed; give a file, or - for a pipe");
	if (!wb_option_number(call, "count", 1, UINT32_MAX, &count) ||
	    !wb_option_duration(call, "time", 24 * 3600, &limit))
		return WB_BAD;
	target.node =
		colon ? wb_format("%.*s", (int)(colon - operand), operand) : wb_format("%s", node);
	target.port = wb_format("%s", colon ? colon + 1 : operand);
	status = capture_target(call, target, count, limit);
	free(target.node);
	free(target.port);
	return status;
}

const struct wb_verb wb_capture_verb = {
	.name = "capture",
	.usage = "[[NODE:]PORT] --out FILE",
	.summary = "Write a running port's packets, or the drops, as pcapng",
	.example = "waybill capture h0:p0 --count 100 --out h0.pcapng",
	.most = 1,
	.options =
		(const struct wb_option[]){
			{"out", "FILE",
			 "where to write; - is standard output, for wireshark -k -i -"},
			{"drops", NULL,
			 "take dropped packets instead, each with its reason as a comment"},
			{"count", "N", "stop after this many packets"},
			{"time", "TIME", "stop after this long, as in 10s"},
			WB_NODE_OPTION,
			{0},
		},
	.run = capture,
};
