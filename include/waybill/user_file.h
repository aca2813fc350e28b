/*
 * Writes users' own files. Only the content changes: the mode, owner, ACL and other attributes
 * stay, as do symbolic and hard links, and no file beside it is touched. A draft is renamed into
 * place where that keeps all this, so that nobody sees half a file. Anything else, such as a file
 * with several links, another user's, a pipe or a device, is written in place.
 */
#pragma once

#include <stddef.h>

#include <waybill/error.h>

bool wb_user_file_save(const char *path, const void *bytes, size_t size, struct wb_error *err);
/* The same, with the content of the file `draft`, which it uses up. */
bool wb_user_file_install(const char *draft, const char *path, struct wb_error *err);

/*
 * Fails if `output` is the regular file `input` under any name, with `advice` as what to do. "-" is
 * standard output or input. Either may be NULL.
 */
bool wb_output_is_not_input(const char *output, const char *input, const char *advice,
			    struct wb_error *err);
bool wb_same_file(const char *a, const char *b);

/*
 * Takes the lock that writers of a file share, for a read-modify-write. It is on the directory,
 * which outlasts the rename. Returns a descriptor to close, or -1 if the directory cannot be read.
 */
int wb_user_file_lock(const char *path);
