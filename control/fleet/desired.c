#include "desired.h"

#include <inttypes.h>

#include <waybill/channel.h>

json_t *wb_entry_source(const struct wb_kv *entry)
{
	return entry ? json_pack("{ss+ so}", "name", "etcd:", entry->key, "text",
				 wb_json_blob(entry->value, entry->size))
		     : NULL;
}

void wb_txn_put_source(struct wb_txn *txn, const char *key, const json_t *source, int64_t lease)
{
	size_t size;
	char *text = wb_json_to_blob(json_object_get(source, "text"), &size);

	wb_txn_put(txn, key, text, size, lease);
	free(text);
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth. */
json_t *wb_json_printable(json_t *value)
{
	char *text = json_is_string(value) ? wb_format("%s", json_string_value(value)) : NULL;
	const char *key;
	json_t *member;
	size_t i;

	json_object_foreach(value, key, member)
		wb_json_printable(member);
	json_array_foreach(value, i, member)
		wb_json_printable(member);
	if (text)
		json_string_set(value, wb_printable(text));
	free(text);
	return value;
}

json_t *wb_entry_json(const struct wb_kv *entry)
{
	return entry ? wb_json_printable(json_loads(entry->value, 0, NULL)) : NULL;
}

static json_t *read_lines(const struct wb_kv *entry)
{
	char *text = wb_format("%s", entry ? entry->value : ""), *rest = NULL;
	json_t *set = json_object();

	for (char *word = strtok_r(text, " \t\r\n", &rest); word;
	     word = strtok_r(NULL, " \t\r\n", &rest))
		json_object_set_new(set, wb_printable(word), json_null());
	free(text);
	return set;
}

void wb_txn_put_lines(struct wb_txn *txn, const char *key, json_t *set, int64_t lease)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	const char *line;
	json_t *value;

	json_object_foreach(set, line, value)
		fprintf(out, "%s\n", line);
	fclose(out);
	wb_txn_put(txn, key, text, size, lease);
	free(text);
}

static struct wb_desired_config read_order(const struct wb_kvs *entries, const char *key)
{
	const struct wb_kv *file = wb_kvs_find(entries, key),
			   *drains = wb_kvs_find(entries, WB_KEY_DRAINS);
	struct wb_desired_config order = {wb_entry_source(file), .drains = read_lines(drains),
					  .is_trial = strcmp(key, WB_KEY_TRIAL) == 0};

	if (file) {
		order.digest = wb_source_digest(order.source);
		snprintf(order.stamp.s, sizeof(order.stamp.s), "%" PRId64 ".%" PRId64 ".%.8s",
			 file->revision, drains ? drains->revision : 0, order.digest.s);
	}
	return order;
}

bool wb_desired_read(struct wb_etcd *etcd, struct wb_desired_state *desired, struct wb_error *err)
{
	bool read;

	wb_desired_free(desired);
	read = wb_etcd_get(etcd, WB_KEY_DESIRED, &desired->entries, err);
	desired->stable = read_order(&desired->entries, WB_KEY_FABRIC);
	desired->trial = read_order(&desired->entries, WB_KEY_TRIAL);
	desired->canaries = read_lines(wb_kvs_find(&desired->entries, WB_KEY_CANARIES));
	return read;
}

void wb_desired_free(struct wb_desired_state *desired)
{
	wb_kvs_free(&desired->entries);
	json_decref(desired->stable.source);
	json_decref(desired->stable.drains);
	json_decref(desired->trial.source);
	json_decref(desired->trial.drains);
	json_decref(desired->canaries);
	*desired = (struct wb_desired_state){0};
}

const struct wb_desired_config *wb_desired_for(const struct wb_desired_state *desired,
					       const char *node)
{
	return desired->trial.source && json_object_get(desired->canaries, node) ? &desired->trial
										 : &desired->stable;
}

bool wb_desired_fabric(const struct wb_desired_state *desired, struct wb_config *config,
		       struct wb_error *err)
{
	*config = (struct wb_config){0};
	if (!desired->stable.source)
		return wb_fail(
			err, "the fleet has no fabric file yet; give it one with `waybill apply`");
	return wb_source_parse(desired->stable.source, config, err) &&
	       (config->is_fabric ||
		wb_fail(err,
			"the fleet has a node file; give it a fabric file with `waybill apply`"));
}

void wb_txn_put_json(struct wb_txn *txn, const char *key, const json_t *value, int64_t lease)
{
	char *text = json_dumps(value, JSON_COMPACT);

	wb_txn_put(txn, key, text, strlen(text), lease);
	free(text);
}
