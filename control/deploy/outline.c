#include "outline.h"

#include "control/config/node_entries.h"

static const struct {
	const char *key, *noun;
} sections[WB_OUTLINE_SECTIONS] = {
	{"ports", "port"},         {"sids", "SID"},        {"routes", "route"},
	{"path_sets", "path set"}, {"policies", "policy"},
};

/* Takes the label over. */
static struct wb_outline_entry read_entry(char *label, json_t *mapping)
{
	struct wb_outline_entry entry = {label};
	const char *key;
	json_t *value;

	json_object_foreach(mapping, key, value) {
		struct wb_setting *setting = WB_APPEND(entry.settings);

		setting->key = wb_format("%s", key);
		setting->value = json_dumps(value, JSON_ENCODE_ANY);
		setting->summary =
			json_is_object(json_array_get(value, 0))
				? wb_format("%zu of them", json_array_size(value))
				: wb_format("%s", json_string_value(value) ?: setting->value);
	}
	return entry;
}

struct wb_outline wb_outline_of(const struct wb_description *node)
{
	struct wb_node_entries entries = wb_node_entries(node);
	json_t *file = wb_to_json(&wb_node_entries_schema, &entries), *mapping;
	struct wb_outline outline = {0};
	size_t at;

	for (size_t i = 0; i < WB_OUTLINE_SECTIONS; i++) {
		struct wb_outline_section *section = &outline.sections[i];

		json_array_foreach(json_object_get(file, sections[i].key), at, mapping) {
			/* The first value identifies the entry: a name, a SID or a prefix. */
			const json_t *id = json_object_iter_value(json_object_iter(mapping));
			char *label = wb_format("%s %s", sections[i].noun, json_string_value(id));

			wb_intern(&section->index, label, strlen(label), at);
			*WB_APPEND(section->entries) = read_entry(label, mapping);
		}
		json_object_del(file, sections[i].key);
	}
	outline.node = read_entry(wb_format("%s", ""), file);
	json_decref(file);
	wb_schema_free(&wb_node_entries_schema, &entries);
	return outline;
}

static void free_entry(struct wb_outline_entry *entry)
{
	WB_EACH(setting, entry->settings) {
		free(setting->key);
		free(setting->value);
		free(setting->summary);
	}
	free(entry->settings.at);
	free(entry->label);
}

void wb_outline_free(struct wb_outline *outline)
{
	for (size_t i = 0; i < WB_OUTLINE_SECTIONS; i++) {
		WB_EACH(entry, outline->sections[i].entries)
			free_entry(entry);
		free(outline->sections[i].entries.at);
		wb_intern_free(&outline->sections[i].index);
	}
	free_entry(&outline->node);
}

const struct wb_outline_entry *wb_outline_entry(const struct wb_outline_section *section,
						const char *label)
{
	uint32_t at;

	return wb_intern_find(&section->index, label, strlen(label), &at) ? &section->entries.at[at]
									  : NULL;
}

const struct wb_setting *wb_outline_setting(const struct wb_outline_entry *entry, const char *key)
{
	WB_EACH(setting, entry->settings)
		if (strcmp(setting->key, key) == 0)
			return setting;
	return NULL;
}
