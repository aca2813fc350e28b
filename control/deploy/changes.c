#include "changes.h"

#include <waybill/channel.h>

#include "control/config/node_file.h"
#include "control/table/compile.h"

struct report {
	json_t *lines;
	json_int_t count;
	const char *node;
};

/* Takes `what` over. */
static void note(struct report *report, char sign, json_t *what)
{
	if (report->count++ < WB_MOST_CHANGES)
		json_array_append_new(report->lines, json_sprintf("%c %s: %s", sign, report->node,
								  json_string_value(what)));
	json_decref(what);
}

/* A value in a few words. */
static json_t *brief(const json_t *value)
{
	char *text;
	json_t *words;

	if (!value || json_is_string(value))
		return json_string(value ? json_string_value(value) : "unset");
	if (json_is_object(json_array_get(value, 0)))
		return json_sprintf("%zu of them", json_array_size(value));
	text = json_dumps(value, JSON_ENCODE_ANY);
	words = json_string(text);
	free(text);
	return words;
}

static void compare_value(struct report *report, const char *subject, const char *key,
			  const json_t *old, const json_t *new)
{
	json_t *before, *after;

	if (json_equal(old, new))
		return;
	before = brief(old);
	after = brief(new);
	note(report, '~',
	     json_equal(before, after)
		     ? json_sprintf("%s%s differ", subject, key)
		     : json_sprintf("%s%s %s -> %s", subject, key, json_string_value(before),
				    json_string_value(after)));
	json_decref(before);
	json_decref(after);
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
			note(report, after ? '+' : '-', json_sprintf("%s %s", noun, name));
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
	json_int_t count = report->count;

	for (size_t i = 0; i < WB_COUNT(lists); i++) {
		compare_list(report, lists[i][1], json_object_get(old, lists[i][0]),
			     json_object_get(new, lists[i][0]));
		json_object_del(old, lists[i][0]);
		json_object_del(new, lists[i][0]);
	}
	compare_entry(report, "", old, new);
	if (report->count == count)
		note(report, '~', json_string("the order of its entries"));
	json_decref(old);
	json_decref(new);
}

json_t *wb_changes(const struct wb_deployment *old, const struct wb_deployment *new)
{
	struct report report = {json_array()};
	int nodes = 0;

	WB_EACH(node, new->nodes) {
		const struct wb_description *before = wb_deployment_node(old, node->name);

		if (before && same_table(before, node))
			continue;
		report.node = node->name;
		if (before)
			compare_nodes(&report, before, node);
		else
			note(&report, '+', json_string("the whole node"));
		nodes++;
	}
	WB_EACH(node, old->nodes) {
		if (!wb_deployment_node(new, node->name)) {
			report.node = node->name;
			note(&report, '-', json_string("the whole node"));
			nodes++;
		}
	}
	return json_pack("{so sI si}", "changes", report.lines, "change_count", report.count,
			 "nodes_changed", nodes);
}

bool wb_deployments_differ(const struct wb_deployment *old, const struct wb_deployment *new)
{
	bool differ = old->nodes.count != new->nodes.count;

	for (size_t i = 0; !differ && i < new->nodes.count; i++)
		differ = !same_table(&old->nodes.at[i], &new->nodes.at[i]);
	return differ;
}
