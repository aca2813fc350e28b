#include <waybill/log.h>

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include <waybill/clock.h>

__attribute__((format(printf, 2, 0))) static void write_line(uint64_t time, const char *format,
							     va_list args)
{
	struct timespec then = wb_timespec(wb_clock(CLOCK_REALTIME) - (wb_now() - time));
	char line[1200], stamp[32];
	struct tm fields;

	vsnprintf(line, sizeof(line), format, args);
	strftime(stamp, sizeof(stamp), "%FT%T", gmtime_r(&then.tv_sec, &fields));
	fprintf(stderr, "%s.%06ldZ %s\n", stamp, then.tv_nsec / 1000, line);
}

void wb_log_at(uint64_t time, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(time, format, args);
	va_end(args);
}

void wb_log(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(wb_now(), format, args);
	va_end(args);
}
