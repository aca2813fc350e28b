/* Structs that are stored as JSON, in a file or in etcd. */
#pragma once

#include <waybill/error.h>
#include <waybill/schema.h>

/* For the caller to free. */
char *wb_stored_text(const struct wb_schema *schema, const void *value);
/* As wb_from_json(), from a file. Free the struct either way. */
bool wb_stored_load(const char *path, const struct wb_schema *schema, void *value);
/* Says why a stored file could not be used, and returns false. */
bool wb_stored_fail(struct wb_error *err, const char *path);
