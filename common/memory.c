#include <waybill/memory.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *must(void *memory)
{
	if (!memory) {
		fputs("waybill: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *wb_alloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

char *wb_format(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	return must(length < 0 ? NULL : text);
}

void *wb_grow(void *at, size_t count, size_t *capacity, size_t size)
{
	if (!at || count == *capacity) {
		*capacity = count ? 2 * count : 4;
		at = must(reallocarray(at, *capacity, size));
	}
	memset((char *)at + count * size, 0, size);
	return at;
}
