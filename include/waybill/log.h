/* The log of a long-running process. */
#pragma once

#include <stdint.h>

/* One line on standard error, with the time. */
__attribute__((format(printf, 1, 2))) void wb_log(const char *format, ...);
/* The same, of something that happened at a time of wb_now(). */
__attribute__((format(printf, 2, 3))) void wb_log_at(uint64_t time, const char *format, ...);
