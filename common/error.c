#include <waybill/error.h>

#include <stdarg.h>
#include <stdio.h>

char *wb_printable(char *text)
{
	for (char *c = text; *c; c++)
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			*c = '?';
	return text;
}

/* A message quotes the user's text, which must not get to steer the terminal. */
__attribute__((format(printf, 3, 0))) static void fill(struct wb_error *err, const char *file,
						       const char *format, va_list args)
{
	/* Filled on the side, so that an argument may be the error's own earlier text. */
	struct wb_error filled = {.placed = file != NULL};
	int start = file ? snprintf(filled.text, sizeof(filled.text), "%.512s: ", file) : 0;

	vsnprintf(filled.text + start, sizeof(filled.text) - start, format, args);
	wb_printable(filled.text);
	*err = filled;
}

bool wb_fail(struct wb_error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fill(err, NULL, format, args);
	va_end(args);
	return false;
}

bool wb_fail_in(struct wb_error *err, const char *file, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fill(err, file, format, args);
	va_end(args);
	return false;
}

void wb_error_print(const struct wb_error *err, const char *program)
{
	fflush(stdout);
	if (err->placed)
		fprintf(stderr, "%s\n", err->text);
	else
		fprintf(stderr, "%s: %s\n", program, err->text);
}
