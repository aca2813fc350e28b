#include "stored.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

char *wb_stored_text(const struct wb_schema *schema, const void *value)
{
	json_t *json = wb_to_json(schema, value);
	char *text = json_dumps(json, 0);

	json_decref(json);
	return text;
}

bool wb_stored_load(const char *path, const struct wb_schema *schema, void *value)
{
	json_t *json = json_load_file(path, JSON_ALLOW_NUL, NULL);
	bool loaded = json && wb_from_json(schema, json, value);

	json_decref(json);
	return loaded;
}

bool wb_stored_fail(struct wb_error *err, const char *path)
{
	return access(path, R_OK) == 0
		       ? wb_fail_in(err, path, "it is damaged, or from a later release")
		       : wb_fail_in(err, path, "cannot read it: %s", strerror(errno));
}
