/* Amounts of data, speeds and shares, as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * "4096", "100kB" or "4MiB". With a B alone the unit is decimal; "4M" is 4 MiB, as in NCCL's tests.
 */
bool wb_size_parse(const char *text, uint64_t *bytes);
/* "400G" or "100 Mb/s", from WB_MIN_SPEED to WB_MAX_SPEED. */
bool wb_speed_parse(const char *text, uint64_t *bits_per_second);
/* "5%", "5" or "0.05", from 0 to 1: a bare number below 1 is a fraction. */
bool wb_share_parse(const char *text, double *share);
