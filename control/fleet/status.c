#include "status.h"

#include <waybill/channel.h>
#include <waybill/clock.h>
#include <waybill/run_dir.h>

static bool has_drains(const json_t *report, const json_t *drains)
{
	const json_t *names = json_object_get(report, "drains");
	bool same = json_array_size(names) == json_object_size(drains);

	for (size_t i = 0; same && i < json_array_size(names); i++)
		same = json_object_get(drains, json_string_value(json_array_get(names, i))) != NULL;
	return same;
}

static const char *state_of(const json_t *report, const struct wb_desired_config *order)
{
	if (strcmp(wb_json_text(report, "order"), order->stamp.s) != 0)
		return WB_BEHIND;
	if (wb_json_text(report, "refusal")[0])
		return WB_REFUSED;
	if (strcmp(wb_json_text(report, "digest"), order->digest.s) != 0 ||
	    !has_drains(report, order->drains))
		return WB_DRIFTED;
	return order->is_trial ? WB_CANARY : WB_IN_STEP;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(wb_json_text(*(json_t *const *)a, "node"),
			  wb_json_text(*(json_t *const *)b, "node"));
}

/* A key whose name no node could have was put there by hand, and stands for nothing that runs. */
static bool has_stopped(const struct wb_kv *seen, const struct wb_kvs *stopped)
{
	const char *node = seen->key + strlen(WB_KEY_SEEN);
	char *key = wb_format(WB_KEY_STOPPED "%s", node);
	const struct wb_kv *entry = wb_kvs_find(stopped, key);

	free(key);
	return (entry && entry->revision > seen->revision) ||
	       (!wb_name_is_valid(node) && strcmp(node, WB_LAB) != 0);
}

static json_t *make_roll(const struct wb_desired_state *desired, const struct wb_kvs *reports,
			 const struct wb_kvs *seen, const struct wb_kvs *stopped)
{
	json_t *roll = json_array(), *present = json_object();
	WB_LIST(json_t *) rows = {0};

	WB_EACH(entry, reports->list) {
		json_t *row = wb_entry_json(entry);
		const char *node = wb_json_text(row, "node");

		if (node[0]) {
			json_object_set_new(
				row, "state",
				json_string(state_of(row, wb_desired_for(desired, node))));
			json_object_del(row, "order");
			json_object_set_new(present, node, json_null());
			*WB_APPEND(rows) = json_incref(row);
		}
		json_decref(row);
	}
	WB_EACH(entry, seen->list) {
		const char *node = entry->key + strlen(WB_KEY_SEEN);

		if (!json_object_get(present, node))
			*WB_APPEND(rows) =
				json_pack("{so so ss sb}", "node", wb_json_bytes(node), "machine",
					  wb_json_bytes(entry->value), "state", WB_ABSENT,
					  "stopped", has_stopped(entry, stopped));
	}
	if (rows.count)
		qsort(rows.at, rows.count, sizeof(json_t *), by_name);
	WB_EACH(row, rows)
		json_array_append_new(roll, wb_json_printable(*row));
	free(rows.at);
	json_decref(present);
	return roll;
}

json_t *wb_fleet_status(struct wb_fleet *fleet, struct wb_error *err)
{
	struct wb_kvs reports = {0}, seen = {0}, stopped = {0};
	json_t *roll = NULL;

	if (wb_desired_read(fleet->etcd, &fleet->desired, err) &&
	    wb_etcd_get(fleet->etcd, WB_KEY_NODES, &reports, err) &&
	    wb_etcd_get(fleet->etcd, WB_KEY_SEEN, &seen, err) &&
	    wb_etcd_get(fleet->etcd, WB_KEY_STOPPED, &stopped, err))
		roll = make_roll(&fleet->desired, &reports, &seen, &stopped);
	wb_kvs_free(&reports);
	wb_kvs_free(&seen);
	wb_kvs_free(&stopped);
	return roll;
}

json_t *wb_fleet_await(struct wb_fleet *fleet, struct wb_error *err)
{
	uint64_t began = wb_now();

	for (;;) {
		json_t *roll = wb_fleet_status(fleet, err),
		       *behind = wb_status_names(roll, WB_BEHIND);
		bool settled = json_array_size(behind) == 0;

		json_decref(behind);
		if (settled || wb_now() > began + fleet->timeout)
			return roll;
		json_decref(roll);
		if (!wb_fleet_backoff(fleet, began, err))
			return NULL;
	}
}

bool wb_node_is(const json_t *row, const char *state)
{
	return strcmp(wb_json_text(row, "state"), state) == 0;
}

const json_t *wb_status_find(const json_t *roll, const char *node)
{
	for (size_t i = 0; i < json_array_size(roll); i++)
		if (strcmp(wb_json_text(json_array_get(roll, i), "node"), node) == 0)
			return json_array_get(roll, i);
	return NULL;
}

json_t *wb_status_names(const json_t *roll, const char *state)
{
	json_t *names = json_array(), *row;
	size_t i;

	json_array_foreach(roll, i, row)
		if (wb_node_is(row, state))
			json_array_append(names, json_object_get(row, "node"));
	return names;
}
