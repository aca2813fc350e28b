/*
 * A case of `ordered`: two real placers, of which one is timed. The other, and the fabric between
 * them, are not. So the sender's time includes taking acknowledgements and freeing what they cover,
 * and the receiver's includes making them. Each plane's packets arrive as a burst of their own, so
 * the receiver has to hold many.
 */
#pragma once

#include "workload.h"

struct wb_tunnel;

/* NULL if the job has failed. */
struct wb_tunnel *wb_tunnel_open(struct wb_job *job, const struct wb_bench_workload *described,
				 const struct wb_variant *variant);
void wb_tunnel_close(struct wb_tunnel *tunnel);

/* Carries WB_BURST packets across, and returns the TSC cycles that the timed placer took. */
uint64_t wb_tunnel_pass(struct wb_tunnel *tunnel);
/* Checks that every packet so far has been sequenced, and delivered once and in order. */
bool wb_tunnel_verify(const struct wb_tunnel *tunnel, struct wb_error *err);
