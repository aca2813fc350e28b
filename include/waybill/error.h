/* Errors are values: a function that fails fills one in and returns false or NULL. */
#pragma once

#include <stdbool.h>

/* A program's exit status. */
enum wb_status {
	WB_DONE = 0,
	WB_NO = 1,  /* the question was fine, and the answer is no */
	WB_BAD = 2, /* bad usage, configuration or input */
};

struct wb_error {
	char text[1024]; /* one printable line: "place: what is wrong; what to do" */
	bool placed;     /* the text starts with a file's name */
};

/* These return false, so that a caller can `return wb_fail(...)`. */
__attribute__((format(printf, 2, 3))) bool wb_fail(struct wb_error *err, const char *format, ...);
__attribute__((format(printf, 3, 4))) bool wb_fail_in(struct wb_error *err, const char *file,
						      const char *format, ...);

/* Replaces control characters in place, and returns the text. */
char *wb_printable(char *text);

/* Writes the error to standard error, under the program's name if it has no place of its own. */
void wb_error_print(const struct wb_error *err, const char *program);
