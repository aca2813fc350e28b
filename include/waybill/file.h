/* Whole files, read and replaced so that nobody sees half of one. */
#pragma once

#include <stddef.h>

#include <waybill/error.h>

/*
 * Reads a file of at most `limit` bytes into memory that the caller frees, with a NUL after it.
 * Unlike a mapping, the copy is safe from whatever happens to the file later.
 */
void *wb_file_read(const char *path, size_t limit, size_t *size, struct wb_error *err);

/*
 * Writes PATH.new and renames it into place: a kill at any instant leaves the old or the new. This
 * is for Waybill's own directories; user_file.h is for the files that users name.
 */
bool wb_file_replace(const char *path, const void *bytes, size_t size, struct wb_error *err);
/* The same, but a loss of power leaves the old or the new too. */
bool wb_file_keep(const char *path, const void *bytes, size_t size, struct wb_error *err);

bool wb_file_holds(const char *path, const void *bytes, size_t size);
bool wb_write_all(int fd, const char *bytes, size_t size);
/* For the caller to free. Links in it stay links. */
char *wb_absolute(const char *path);

/* Removes a directory and all below it, without following links. */
void wb_tree_remove(const char *path);
