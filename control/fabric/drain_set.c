#include "drain_set.h"

#include "drains.h"

static void add_once(wb_strings *names, const char *name)
{
	if (!wb_strings_have(names, name))
		wb_strings_add(names, name);
}

void wb_drain_set_add(struct wb_drain_set *set, const char *name)
{
	add_once(&set->names, name);
}

struct wb_drain_set wb_drain_set_copy(const struct wb_drain_set *set)
{
	return (struct wb_drain_set){wb_strings_copy(&set->names)};
}

void wb_drain_set_free(struct wb_drain_set *set)
{
	wb_strings_free(&set->names);
}

bool wb_drain_set_equal(const struct wb_drain_set *a, const struct wb_drain_set *b)
{
	bool equal = a->names.count == b->names.count;

	WB_EACH(name, a->names)
		equal = equal && wb_strings_have(&b->names, *name);
	return equal;
}

static void remove_at(wb_strings *names, size_t index)
{
	free(names->at[index]);
	names->count--;
	memmove(&names->at[index], &names->at[index + 1], (names->count - index) * sizeof(char *));
}

/* Compares parsed drains, since a set that was edited in etcd may spell one differently. */
static void remove_drain(struct wb_drain_set *set, const struct wb_fabric *fabric,
			 const struct wb_drain *drain)
{
	struct wb_error ignored;
	struct wb_drain other;

	for (size_t i = set->names.count; i-- > 0;)
		if (wb_drain_parse(fabric, set->names.at[i], &other, &ignored) &&
		    memcmp(drain, &other, sizeof(other)) == 0)
			remove_at(&set->names, i);
}

static bool edit(struct wb_drain_set *set, const struct wb_fabric *fabric, const char *name,
		 bool drain, struct wb_error *err)
{
	struct wb_drain parsed;

	/* A moot drain does not parse, and goes by its exact spelling. */
	for (size_t i = 0; !drain && i < set->names.count; i++) {
		if (strcmp(set->names.at[i], name) == 0) {
			remove_at(&set->names, i);
			return true;
		}
	}
	if (!wb_drain_parse(fabric, name, &parsed, err))
		return false;
	if (drain) {
		wb_drain_set_add(set, wb_drain_text(fabric, &parsed).s);
		return true;
	}
	WB_EACH(stated, fabric->drains)
		if (memcmp(stated, &parsed, sizeof(parsed)) == 0)
			return wb_fail(err,
				       "%s is under 'drained' in the fabric file; take it out, and "
				       "apply that",
				       name);
	remove_drain(set, fabric, &parsed);
	return true;
}

bool wb_drain_set_edit(struct wb_drain_set *set, const struct wb_fabric *fabric,
		       const wb_strings *names, bool drain, struct wb_error *err)
{
	WB_EACH(name, *names)
		if (!edit(set, fabric, *name, drain, err))
			return false;
	return true;
}

bool wb_drain_set_apply(const struct wb_drain_set *set, struct wb_fabric *fabric,
			struct wb_error *err)
{
	struct wb_error moot;
	struct wb_drain drain;

	WB_EACH(name, set->names)
		if (wb_drain_parse(fabric, *name, &drain, &moot) &&
		    !wb_fabric_drain(fabric, *name, err))
			return false;
	return set->names.count == 0 || wb_drains_leave_paths(fabric, err);
}

struct wb_drain_listing wb_drain_set_list(const struct wb_drain_set *set,
					  const struct wb_fabric *fabric)
{
	struct wb_drain_listing listing = {0};
	struct wb_error moot;
	struct wb_drain drain;

	WB_EACH(stated, fabric->drains)
		wb_strings_add(&listing.drained, wb_drain_text(fabric, stated).s);
	WB_EACH(name, set->names) {
		if (wb_drain_parse(fabric, *name, &drain, &moot))
			add_once(&listing.drained, wb_drain_text(fabric, &drain).s);
		else
			wb_strings_add(&listing.moot, *name);
	}
	return listing;
}

WB_SCHEMA(wb_drain_listing_schema, struct wb_drain_listing,
	  WB_LIST_PROPERTY(struct wb_drain_listing, drained),
	  WB_LIST_PROPERTY(struct wb_drain_listing, moot, .omit_empty = true));

static json_t *write_set(const void *value)
{
	const struct wb_drain_set *set = value;
	json_t *object = json_object();

	WB_EACH(name, set->names)
		json_object_set_new(object, *name, json_null());
	return object;
}

static bool read_set(const json_t *json, void *value)
{
	struct wb_drain_set *set = value;
	const char *name;
	json_t *ignored;

	wb_drain_set_free(set);
	json_object_foreach((json_t *)json, name, ignored)
		wb_strings_add(&set->names, name);
	return json_is_object(json);
}

static void free_set(void *value)
{
	wb_drain_set_free(value);
}

const struct wb_codec wb_drain_set_codec = {write_set, read_set, free_set};
