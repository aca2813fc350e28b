/* Writes a struct as YAML that a person would have typed. */
#pragma once

#include <stdio.h>

#include <waybill/schema.h>

/* One key a line. A list of mappings gets one entry a line; all else stays on its key's line. */
void wb_yaml_emit(const struct wb_schema *schema, const void *value, FILE *out);
