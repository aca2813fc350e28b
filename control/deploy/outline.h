/* A node's file, as `waybill config` prints it, in a form that is easy to diff (changes.h). */
#pragma once

#include <waybill/intern.h>

#include "control/table/description.h"

#define WB_OUTLINE_SECTIONS 5 /* ports, SIDs, routes, path sets and policies */

struct wb_setting {
	char *key;
	char *value;   /* in full, to compare */
	char *summary; /* to print; of a list of mappings, only its length */
};

struct wb_outline_entry {
	char *label; /* unique in its section, such as "port p0" or "route ::/0" */
	WB_LIST(struct wb_setting) settings;
};

struct wb_outline_section {
	WB_LIST(struct wb_outline_entry) entries;
	struct wb_intern index; /* by label */
};

struct wb_outline {
	struct wb_outline_section sections[WB_OUTLINE_SECTIONS];
	struct wb_outline_entry node; /* the other top-level keys; its label is empty */
};

struct wb_outline wb_outline_of(const struct wb_description *node);
void wb_outline_free(struct wb_outline *outline);

/* NULL if there is none. */
const struct wb_outline_entry *wb_outline_entry(const struct wb_outline_section *section,
						const char *label);
const struct wb_setting *wb_outline_setting(const struct wb_outline_entry *entry, const char *key);
