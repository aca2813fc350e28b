#include "drain_set.h"

#include <waybill/channel.h>

#include "drains.h"

/* However it is spelt: the set may have been edited in etcd. */
static void remove_drain(json_t *set, const struct wb_clos *clos, const struct wb_drain *drain)
{
	struct wb_error ignored;
	struct wb_drain other;
	const char *name;
	json_t *value;
	void *next;

	json_object_foreach_safe(set, next, name, value)
		if (wb_drain_parse(clos, name, &other, &ignored) &&
		    memcmp(drain, &other, sizeof(other)) == 0)
			json_object_del(set, name);
}

static bool edit(json_t *set, const struct wb_fabric *fabric, const char *name, bool drain,
		 struct wb_error *err)
{
	struct wb_drain parsed;

	if (!drain && json_object_del(set, name) == 0)
		return true;
	if (!wb_drain_parse(&fabric->clos, name, &parsed, err))
		return false;
	if (drain)
		return json_object_set_new(set, wb_drain_text(&parsed).s, json_null()) == 0;
	WB_EACH(stated, fabric->drains)
		if (memcmp(stated, &parsed, sizeof(parsed)) == 0)
			return wb_fail(err,
				       "%s is under 'drained' in the fabric file; take it out, and "
				       "apply that",
				       name);
	remove_drain(set, &fabric->clos, &parsed);
	return true;
}

bool wb_drain_set_edit(json_t *set, const struct wb_fabric *fabric, const json_t *names, bool drain,
		       struct wb_error *err)
{
	bool sound = true;

	for (size_t i = 0; sound && i < json_array_size(names); i++) {
		char *name = wb_json_to_bytes(json_array_get(names, i));

		sound = edit(set, fabric, name, drain, err);
		free(name);
	}
	return sound;
}

bool wb_drain_set_impose(json_t *set, struct wb_fabric *fabric, struct wb_error *err)
{
	struct wb_error moot;
	struct wb_drain drain;
	const char *name;
	json_t *value;

	json_object_foreach(set, name, value)
		if (wb_drain_parse(&fabric->clos, name, &drain, &moot) &&
		    !wb_fabric_drain(fabric, name, err))
			return false;
	return json_object_size(set) == 0 || wb_drains_leave_paths(fabric, err);
}

json_t *wb_drain_set_list(json_t *set, const struct wb_fabric *fabric)
{
	json_t *drained = json_object(), *moot = json_array(), *lists, *value;
	struct wb_error ignored;
	struct wb_drain drain;
	const char *name;

	WB_EACH(stated, fabric->drains)
		json_object_set_new(drained, wb_drain_text(stated).s, json_null());
	json_object_foreach(set, name, value) {
		if (wb_drain_parse(&fabric->clos, name, &drain, &ignored))
			json_object_set_new(drained, wb_drain_text(&drain).s, json_null());
		else
			json_array_append_new(moot, json_string(name));
	}
	lists = json_pack("{so sO*}", "drained", wb_json_keys(drained), "moot",
			  json_array_size(moot) ? moot : NULL);
	json_decref(moot);
	json_decref(drained);
	return lists;
}
