/* A copy of a configuration file's text, which stays usable if the file changes or goes. */
#pragma once

#include <waybill/schema.h>

#include "config.h"

/* It owns its strings. A zeroed source is absent. */
struct wb_source {
	char *file; /* the absolute path; NULL if the text came from elsewhere, such as etcd */
	char *name; /* as the user typed it, for errors */
	char *text; /* any bytes, and a NUL after them */
	size_t size;
};

/* {"file", "name", "text"}. An absent source has no key. */
extern const struct wb_codec wb_source_codec;

/* SHA-256, as sha256sum prints it. */
struct wb_digest {
	char s[65];
};

static inline bool wb_source_is_present(const struct wb_source *source)
{
	return source && source->text;
}

/* Copies the name and the text. */
struct wb_source wb_source_from_text(const char *name, const char *text, size_t size);
/* On failure the source is absent. */
bool wb_source_read(const char *file, struct wb_source *source, struct wb_error *err);
struct wb_source wb_source_copy(const struct wb_source *source);
void wb_source_free(struct wb_source *source);

bool wb_source_same_text(const struct wb_source *a, const struct wb_source *b);
struct wb_digest wb_source_digest(const struct wb_source *source);

bool wb_source_parse(const struct wb_source *source, struct wb_config *config,
		     struct wb_error *err);
/* The node that a source and a --node flag select. The source may be absent, and `node` NULL. */
bool wb_source_node(const struct wb_source *source, const char *node, char name[WB_NAME_SIZE],
		    struct wb_error *err);
