#include "config_db.h"

#include <stdarg.h>
#include <string.h>

#include <jansson.h>

struct wb_db_entry *wb_db_add(struct wb_config_db *db, const char *table, const char *key_format,
			      ...)
{
	struct wb_db_entry *entry = WB_APPEND(db->entries);
	char key[256];
	va_list args;

	va_start(args, key_format);
	vsnprintf(key, sizeof(key), key_format, args);
	va_end(args);
	*entry = (struct wb_db_entry){table, wb_format("%s", key)};
	return entry;
}

void wb_db_put(struct wb_db_entry *entry, const char *name, const char *value)
{
	WB_EACH(field, entry->fields) {
		char *before = field->value;

		if (strcmp(field->name, name) == 0) {
			field->value = wb_format("%s,%s", before, value);
			free(before);
			return;
		}
	}
	*WB_APPEND(entry->fields) = (struct wb_db_field){name, wb_format("%s", value)};
}

void wb_db_put_number(struct wb_db_entry *entry, const char *name, unsigned value)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", value);
	wb_db_put(entry, name, text);
}

void wb_db_write(const struct wb_config_db *db, FILE *out)
{
	json_t *tables = json_object();

	WB_EACH(entry, db->entries) {
		json_t *fields = json_object();

		WB_EACH(field, entry->fields)
			json_object_set_new(fields, field->name, json_string(field->value));
		if (!json_object_get(tables, entry->table))
			json_object_set_new(tables, entry->table, json_object());
		json_object_set_new(json_object_get(tables, entry->table), entry->key, fields);
	}
	json_dumpf(tables, out, JSON_INDENT(2));
	fputc('\n', out);
	json_decref(tables);
}

void wb_db_free(struct wb_config_db *db)
{
	WB_EACH(entry, db->entries) {
		WB_EACH(field, entry->fields)
			free(field->value);
		free(entry->fields.at);
		free(entry->key);
	}
	free(db->entries.at);
}
