/* Reads and transactions. */
#include <string.h>

#include "client.h"
#include "compress.h"

/* Takes the stored value over. etcd leaves an empty one out. */
static struct wb_kv kv_of(const struct wb_etcd *etcd, struct wb_etcd_key_value *stored)
{
	struct wb_etcd_bytes value = stored->value.at ? stored->value : wb_etcd_bytes_copy("", 0);
	size_t prefix = strlen(etcd->prefix);

	stored->value.at = NULL;
	wb_etcd_decompress(&value);
	return (struct wb_kv){
		wb_format("%s", stored->key.size > prefix ? stored->key.at + prefix : ""), value.at,
		value.size, stored->mod_revision, stored->lease};
}

bool wb_etcd_get(struct wb_etcd *etcd, const char *key, struct wb_kvs *kvs, struct wb_error *err)
{
	struct wb_etcd_range range = wb_etcd_range_of(etcd->prefix, key);
	struct wb_etcd_response response;
	bool answered =
		wb_etcd_call(etcd, "kv/range", &wb_etcd_range_schema, &range, &response, err);

	*kvs = (struct wb_kvs){.revision = response.header.value.revision};
	WB_EACH(stored, response.kvs)
		*WB_APPEND(kvs->list) = kv_of(etcd, stored);
	wb_etcd_response_free(&response);
	wb_schema_free(&wb_etcd_range_schema, &range);
	return answered;
}

const struct wb_kv *wb_kvs_find(const struct wb_kvs *kvs, const char *key)
{
	WB_EACH(kv, kvs->list)
		if (strcmp(kv->key, key) == 0)
			return kv;
	return NULL;
}

void wb_kvs_free(struct wb_kvs *kvs)
{
	WB_EACH(kv, kvs->list) {
		free(kv->key);
		free(kv->value);
	}
	free(kvs->list.at);
	*kvs = (struct wb_kvs){0};
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth. */
static void make_printable(json_t *json)
{
	char *text = json_is_string(json) ? wb_format("%s", json_string_value(json)) : NULL;
	const char *key;
	json_t *member;
	size_t i;

	json_object_foreach(json, key, member)
		make_printable(member);
	json_array_foreach(json, i, member)
		make_printable(member);
	if (text)
		json_string_set(json, wb_printable(text));
	free(text);
}

bool wb_kv_to_struct(const struct wb_kv *kv, const struct wb_schema *schema, void *value)
{
	json_t *json = json_loads(kv->value, 0, NULL);
	bool is_valid;

	make_printable(json);
	is_valid = wb_from_json(schema, json, value);
	json_decref(json);
	return is_valid;
}

struct wb_txn wb_txn_begin(struct wb_etcd *etcd)
{
	return (struct wb_txn){.etcd = etcd};
}

void wb_txn_if_unchanged_since(struct wb_txn *txn, const char *key, int64_t revision)
{
	*WB_APPEND(txn->conditions) =
		(struct wb_etcd_compare){wb_etcd_range_of(txn->etcd->prefix, key), "MOD", "LESS",
					 .mod_revision = {revision + 1, true}};
}

void wb_txn_if_leased(struct wb_txn *txn, const char *key, int64_t lease)
{
	*WB_APPEND(txn->conditions) = (struct wb_etcd_compare){
		wb_etcd_range_of(txn->etcd->prefix, key), "LEASE", "EQUAL", .lease = {lease, true}};
}

void wb_txn_put(struct wb_txn *txn, const char *key, const char *value, size_t size, int64_t lease)
{
	char *whole = wb_format("%s%s", txn->etcd->prefix, key);
	const struct wb_etcd_key_value put = {
		{whole, strlen(whole)}, wb_etcd_compress(value, size), lease};

	*WB_APPEND(txn->writes) = (struct wb_etcd_op){.request_put = {put, true}};
}

void wb_txn_put_struct(struct wb_txn *txn, const char *key, const struct wb_schema *schema,
		       const void *value, int64_t lease)
{
	char *text = wb_etcd_marshal(schema, value);

	wb_txn_put(txn, key, text, strlen(text), lease);
	free(text);
}

void wb_txn_delete(struct wb_txn *txn, const char *key)
{
	*WB_APPEND(txn->writes) = (struct wb_etcd_op){
		.request_delete_range = {wb_etcd_range_of(txn->etcd->prefix, key), true}};
}

int64_t wb_txn_commit(struct wb_txn *txn, struct wb_error *err)
{
	struct wb_etcd_response response;
	int64_t revision = -1;

	if (wb_etcd_call(txn->etcd, "kv/txn", &wb_etcd_txn_schema, txn, &response, err))
		revision = response.succeeded ? response.header.value.revision : 0;
	wb_etcd_response_free(&response);
	wb_schema_free(&wb_etcd_txn_schema, txn);
	return revision;
}
