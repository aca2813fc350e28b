#include "emit.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include <waybill/image.h>
#include <waybill/memory.h>

/* A word that every YAML reader takes for text, and not for a number, flag or null. */
static bool is_plain(const char *text)
{
	static const char *const reserved[] = {"null", "true", "false", "yes", "no",
					       "on",   "off",  "y",     "n"};

	for (size_t i = 0; i < WB_COUNT(reserved); i++)
		if (strcasecmp(text, reserved[i]) == 0)
			return false;
	return isalpha((unsigned char)text[0]) && wb_name_is_valid(text);
}

static void emit_flow(json_t *value, FILE *out)
{
	const char *key, *separator = "";
	json_t *item;
	size_t i;

	if (json_is_object(value)) {
		fputc('{', out);
		json_object_foreach(value, key, item) {
			fprintf(out, "%s%s: ", separator, key);
			emit_flow(item, out);
			separator = ", ";
		}
		fputc('}', out);
	} else if (json_is_array(value)) {
		fputc('[', out);
		json_array_foreach(value, i, item) {
			fputs(i ? ", " : "", out);
			emit_flow(item, out);
		}
		fputc(']', out);
	} else if (json_is_string(value) && is_plain(json_string_value(value))) {
		fputs(json_string_value(value), out);
	} else {
		json_dumpf(value, out, JSON_ENCODE_ANY);
	}
}

static bool is_table(const json_t *value)
{
	return json_is_object(json_array_get(value, 0));
}

static bool holds_table(json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value)
		if (is_table(value))
			return true;
	return false;
}

/* The first key goes where the cursor is, and the others at `indent`. */
static void emit_block(json_t *object, int indent, FILE *out)
{
	json_t *value, *entry;
	const char *key;
	int pad = 0;
	size_t i;

	json_object_foreach(object, key, value) {
		fprintf(out, "%*s%s:%c", pad, "", key, is_table(value) ? '\n' : ' ');
		pad = indent;
		if (!is_table(value)) {
			emit_flow(value, out);
			fputc('\n', out);
			continue;
		}
		json_array_foreach(value, i, entry) {
			fprintf(out, "%*s- ", indent + 2, "");
			if (holds_table(entry)) {
				emit_block(entry, indent + 4, out);
			} else {
				emit_flow(entry, out);
				fputc('\n', out);
			}
		}
	}
}

void wb_yaml_emit(const struct wb_schema *schema, const void *value, FILE *out)
{
	json_t *object = wb_to_json(schema, value);

	emit_block(object, 0, out);
	json_decref(object);
}
