/* A structural diff of the document that `waybill config` prints for each node. */
#include "changes.h"

#include "control/config/node_file.h"
#include "control/table/compile.h"

WB_SCHEMA(wb_changes_schema, struct wb_changes,
	  WB_LIST_PROPERTY(struct wb_changes, lines, .key = "changes"),
	  WB_PROPERTY(struct wb_changes, count, .key = "change_count"),
	  WB_PROPERTY(struct wb_changes, nodes_changed));

struct report {
	struct wb_changes changes;
	const char *node;
};

/* Frees `what`. */
static void note(struct report *report, char sign, char *what)
{
	if (report->changes.count++ < WB_MOST_CHANGES)
		*WB_APPEND(report->changes.lines) =
			wb_format("%c %s: %s", sign, report->node, what);
	free(what);
}

/* A value in a few words, for the caller to free. */
static char *brief(const json_t *value)
{
	if (!value || json_is_string(value))
		return wb_format("%s", value ? json_string_value(value) : "unset");
	if (json_is_object(json_array_get(value, 0)))
		return wb_format("%zu of them", json_array_size(value));
	return json_dumps(value, JSON_ENCODE_ANY);
}

static void compare_value(struct report *report, const char *subject, const char *key,
			  const json_t *old, const json_t *new)
{
	char *before, *after;

	if (json_equal(old, new))
		return;
	before = brief(old);
	after = brief(new);
	note(report, '~',
	     strcmp(before, after) == 0 ? wb_format("%s%s differ", subject, key)
					: wb_format("%s%s %s -> %s", subject, key, before, after));
	free(before);
	free(after);
}

/* An object with the keys of both. */
static json_t *keys_of(json_t *old, json_t *new)
{
	json_t *both = json_copy(old);

	json_object_update(both, new);
	return both;
}

/* A list's entries by their first value: a name, SID or prefix. */
static json_t *by_identity(const json_t *list)
{
	json_t *entries = json_object(), *entry;
	size_t i;

	json_array_foreach(list, i, entry)
		json_object_set(entries,
				json_string_value(json_object_iter_value(json_object_iter(entry))),
				entry);
	return entries;
}

static void compare_entry(struct report *report, const char *subject, json_t *old, json_t *new)
{
	json_t *keys = keys_of(old, new), *value;
	const char *key;

	json_object_foreach(keys, key, value)
		compare_value(report, subject, key, json_object_get(old, key),
			      json_object_get(new, key));
	json_decref(keys);
}

static void compare_list(struct report *report, const char *noun, const json_t *old_list,
			 const json_t *new_list)
{
	json_t *old = by_identity(old_list), *new = by_identity(new_list),
	       *names = keys_of(old, new), *entry;
	const char *name;

	json_object_foreach(names, name, entry) {
		json_t *before = json_object_get(old, name), *after = json_object_get(new, name);
		char *subject = wb_format("%s %s: ", noun, name);

		if (before && after)
			compare_entry(report, subject, before, after);
		else
			note(report, after ? '+' : '-', wb_format("%s %s", noun, name));
		free(subject);
	}
	json_decref(names);
	json_decref(new);
	json_decref(old);
}

static bool same_table(const struct wb_description *a, const struct wb_description *b)
{
	struct wb_image *x = wb_compile(a), *y = wb_compile(b);
	bool same = x->length == y->length && memcmp(x, y, x->length) == 0;

	free(x);
	free(y);
	return same;
}

static void compare_nodes(struct report *report, const struct wb_description *old_node,
			  const struct wb_description *new_node)
{
	static const char *const lists[][2] = {{"ports", "port"},
					       {"sids", "SID"},
					       {"routes", "route"},
					       {"path_sets", "path set"},
					       {"policies", "policy"}};
	json_t *old = wb_node_to_json(old_node), *new = wb_node_to_json(new_node);
	uint64_t count = report->changes.count;

	for (size_t i = 0; i < WB_COUNT(lists); i++) {
		compare_list(report, lists[i][1], json_object_get(old, lists[i][0]),
			     json_object_get(new, lists[i][0]));
		json_object_del(old, lists[i][0]);
		json_object_del(new, lists[i][0]);
	}
	compare_entry(report, "", old, new);
	if (report->changes.count == count)
		note(report, '~', wb_format("the order of its entries"));
	json_decref(old);
	json_decref(new);
}

struct wb_changes wb_changes(const struct wb_deployment *old, const struct wb_deployment *new)
{
	struct report report = {0};

	WB_EACH(node, new->nodes) {
		const struct wb_description *before = wb_deployment_node(old, node->name);

		if (before && same_table(before, node))
			continue;
		report.node = node->name;
		if (before)
			compare_nodes(&report, before, node);
		else
			note(&report, '+', wb_format("the whole node"));
		report.changes.nodes_changed++;
	}
	WB_EACH(node, old->nodes) {
		if (!wb_deployment_node(new, node->name)) {
			report.node = node->name;
			note(&report, '-', wb_format("the whole node"));
			report.changes.nodes_changed++;
		}
	}
	return report.changes;
}

bool wb_deployments_differ(const struct wb_deployment *old, const struct wb_deployment *new)
{
	bool differ = old->nodes.count != new->nodes.count;

	for (size_t i = 0; !differ && i < new->nodes.count; i++)
		differ = !same_table(&old->nodes.at[i], &new->nodes.at[i]);
	return differ;
}
