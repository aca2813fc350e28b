/* Operands that several verbs take: a fabric file, and two of its hosts. */
#pragma once

#include "control/args/verb.h"

/* Fails on a node file, which a verb's `with_config` is given too. */
bool wb_need_fabric(struct wb_call *call, const struct wb_config *config);
/* Two hosts, by name or address; for a call, its second and third operands. */
bool wb_find_hosts(const struct wb_fabric *fabric, const char *const names[2], uint32_t *src,
		   uint32_t *dst, struct wb_error *err);
bool wb_find_pair(struct wb_call *call, const struct wb_config *config, uint32_t *src,
		  uint32_t *dst);
