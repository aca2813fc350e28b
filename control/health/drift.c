#include "drift.h"

/* A node whose dataplane runs from a fabric file. */
struct node {
	const char *name;
	struct wb_digest digest;
	struct wb_drain_set drains;
	size_t same_file; /* how many nodes have this digest, itself included */
};

typedef WB_LIST(struct node) node_list;

static void add_node(node_list *nodes, const struct wb_instance *instance)
{
	struct wb_record record;
	struct wb_config config;
	struct wb_error ignored;

	if (!instance->dataplane || !wb_instance_record(instance, &record, &ignored))
		return;
	if (wb_source_is_present(&record.current) &&
	    wb_source_parse(&record.current, &config, &ignored)) {
		if (config.is_fabric)
			*WB_APPEND(*nodes) =
				(struct node){instance->name, wb_source_digest(&record.current),
					      wb_drain_set_copy(&record.drains)};
		wb_config_free(&config);
	}
	wb_record_free(&record);
}

static bool same_file(const struct node *a, const struct node *b)
{
	return strcmp(a->digest.s, b->digest.s) == 0;
}

/* In a tie no file is the most common one, and all nodes are reported. */
static void check_files(wb_findings *findings, const node_list *nodes)
{
	WB_EACH(node, *nodes)
		WB_EACH(other, *nodes)
			node->same_file += same_file(node, other);
	WB_EACH(node, *nodes) {
		bool is_outlier = false;

		WB_EACH(other, *nodes)
			is_outlier |=
				!same_file(node, other) && other->same_file >= node->same_file;
		if (is_outlier)
			wb_finding_explain(
				wb_finding_other_file(findings, node->name, node->digest.s),
				"`waybill show nodes` lists each node's file");
	}
}

/* A node that is stopped misses the `drain` and `undrain` that the machine's other nodes get. */
static void check_drains(wb_findings *findings, const node_list *nodes)
{
	struct wb_drain_set all = {0};

	WB_EACH(node, *nodes)
		WB_EACH(drain, node->drains.names)
			wb_drain_set_add(&all, *drain);
	WB_EACH(node, *nodes)
		WB_EACH(drain, all.names)
			if (!wb_strings_have(&node->drains.names, *drain))
				wb_finding_explain(
					wb_finding_of_node(
						findings, WB_FAULT_OTHER_DRAINS, node->name,
						"Node %s lacks a drain that others here have",
						node->name),
					"run `waybill drain %s` or `waybill undrain %s` again",
					*drain, *drain);
	wb_drain_set_free(&all);
}

void wb_check_drift(wb_findings *findings, const wb_instances *instances)
{
	node_list nodes = {0};

	WB_EACH(instance, *instances)
		add_node(&nodes, instance);
	check_files(findings, &nodes);
	check_drains(findings, &nodes);
	WB_EACH(node, nodes)
		wb_drain_set_free(&node->drains);
	free(nodes.at);
}
