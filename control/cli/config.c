#include <unistd.h>

#include <waybill/user_file.h>

#include "control/args/verb.h"
#include "control/config/emit.h"
#include "control/config/node_file.h"
#include "control/export/export.h"
#include "control/report/print.h"
#include "control/table/compile.h"

enum format {
	YAML,
	TABLE,
	LINUX,
	FRR,
	SONIC,
	CONTAINERLAB,
	DOT,
	CABLING,
	FORMATS,
};
static const char *const formats[] = {"yaml",         "table", "linux",   "frr", "sonic",
				      "containerlab", "dot",   "cabling", NULL};
static wb_node_writer *const node_writers[FORMATS] = {
	[LINUX] = wb_export_linux, [FRR] = wb_export_frr, [SONIC] = wb_export_sonic};
static wb_topology_writer *const topology_writers[FORMATS] = {[CONTAINERLAB] =
								      wb_export_containerlab,
							      [DOT] = wb_export_dot,
							      [CABLING] = wb_export_cabling};

static void print_node(const struct wb_description *node, enum format format, bool json)
{
	if (format == TABLE) {
		struct wb_image *image = wb_compile(node);

		fwrite(image, image->length, 1, stdout);
		free(image);
	} else if (json) {
		wb_print_json(wb_node_to_json(node));
	} else {
		json_t *object = wb_node_to_json(node);

		wb_yaml_emit(object, stdout);
		json_decref(object);
	}
}

static bool export_node(struct wb_call *call, struct wb_config *config, const char *name,
			enum format format, struct wb_notes *notes)
{
	const struct wb_fabric *fabric = config->is_fabric ? &config->fabric : NULL;
	struct wb_site site;

	if (!wb_config_select(config, name, call->err))
		return false;
	if (!node_writers[format])
		return print_node(&config->node, format, call->json), true;
	site = wb_site_new(&config->node, fabric, notes);
	node_writers[format](&site, stdout);
	wb_site_free(&site);
	return true;
}

static bool export_topology(struct wb_call *call, const struct wb_config *config, const char *name,
			    enum format format, struct wb_notes *notes)
{
	if (!config->is_fabric)
		return wb_fail_in(
			call->err, call->operands.at[0],
			"this is a node file, and has no topology; give --format %s a fabric file",
			formats[format]);
	if (name)
		return wb_fail(call->err, "--format %s prints the whole fabric; leave out '%.64s'",
			       formats[format], name);
	topology_writers[format](&config->fabric, notes, stdout);
	return true;
}

static enum wb_status print_config(struct wb_call *call, struct wb_config *config)
{
	const char *name = call->operands.count > 1 ? call->operands.at[1] : NULL;
	struct wb_notes notes = {0};
	uint32_t format = YAML;
	bool printed;

	if (!wb_option_choice(call, "format", formats, &format) ||
	    !wb_output_spares("-", call->operands.at[0], "send it to another file", call->err))
		return WB_BAD;
	if (format == TABLE && (call->json || isatty(STDOUT_FILENO)))
		return WB_REFUSE(call, "a table is binary; send it to a file, without --json");
	if (call->json && format != YAML && format != SONIC)
		return WB_REFUSE(call, "--format %s is not JSON; leave out --json",
				 formats[format]);
	printed = topology_writers[format] ? export_topology(call, config, name, format, &notes)
					   : export_node(call, config, name, format, &notes);
	/* On a terminal or in one file, the notes then follow the output. */
	if (fflush(stdout) == 0)
		wb_notes_print(&notes, "waybill: note: ", "", stderr);
	wb_notes_free(&notes);
	return printed ? WB_DONE : WB_BAD;
}

const struct wb_verb wb_config_verb = {
	.name = "config",
	.usage = "FABRIC [NODE]",
	.summary = "Print a node's configuration or the topology, for Waybill or for others",
	.example = "waybill config conf/two-plane.yaml p0-leaf0 --format linux",
	.least = 1,
	.most = 2,
	.options =
		(const struct wb_option[]){
			{"format", "F",
			 "yaml (the default), table (compiled), linux, frr or sonic; containerlab, "
			 "dot or cabling (the topology, with no NODE)"},
			{0},
		},
	.with_config = print_config,
};
