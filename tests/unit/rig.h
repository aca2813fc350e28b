/* What unit tests share: cmocka, seeded random numbers, and tables made from configuration text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "control/config/config.h"
#include "dataplane/table/table.h"

#define RIG_BUFFERS 8191

/* A group's setup and teardown, for tests that need DPDK. Its state is a pool of RIG_BUFFERS. */
int rig_start(void **state);
int rig_stop(void **state);

/* SplitMix64. Any seed will do. */
uint64_t rig_random(uint64_t *state);
/* From `low` to `high`, inclusive. */
uint32_t rig_between(uint64_t *state, uint32_t low, uint32_t high);

/* These fail the test if the text is refused. `node` is NULL for a node file. */
struct wb_image *rig_image(const char *text, const char *node);
struct wb_table *rig_table(const char *text, const char *node);
