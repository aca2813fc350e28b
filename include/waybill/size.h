/* Amounts of data, as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * "4096", "100kB" or "4MiB". With a B alone the unit is decimal; "4M" is 4 MiB, as in NCCL's tests.
 */
bool wb_size_parse(const char *text, uint64_t *bytes);
