/* Parses YAML text into a tree, within limits that keep time and memory bounded. */
#pragma once

#include "tree.h"

#define WB_YAML_MAX_BYTES (32u << 20)
#define WB_YAML_MAX_DEPTH 16
#define WB_YAML_MAX_VALUES 2000000u
#define WB_YAML_MAX_ANCHORS 65536u
#define WB_YAML_MAX_ALIASED 1000000u /* values that aliases stand for, in all */

/* `file` names the text in errors, and must outlive the document. Free the document either way. */
bool wb_yaml_parse(const char *file, const char *text, size_t size,
		   struct wb_yaml_document *document, struct wb_error *err);
