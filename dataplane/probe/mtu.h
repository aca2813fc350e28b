/*
 * Packetization layer path MTU discovery (RFC 8899), on each path that is probed. A padded probe
 * goes just ahead of a round's small one, so it is lost if the small one is answered first. That
 * needs no timer and no ICMP, and a stall or a cut proves nothing about the MTU.
 *
 *     idle ──► confirm ── lost ──► bisect ──► raise ── lost ──► idle, with a limit
 *                 │                  ▲          │
 *                 ▼ passed           └─ passed ─┘
 *               idle, or raise if there is a limit
 */
#pragma once

#include "dataplane/path/health.h"

/* Begins a check, unless one is under way. */
void wb_mtu_check(struct wb_mtu_search *search);
/* The size of the padded probe to send in this round, or 0. `full` is the size that should pass. */
uint16_t wb_mtu_next_probe(struct wb_mtu_search *search, uint32_t round, uint16_t full);
/* Takes in the fate of the last one. True if the path has just been found to lose some size. */
bool wb_mtu_update(struct wb_path_health *path, uint16_t full);
bool wb_mtu_is_idle(const struct wb_mtu_search *search);
