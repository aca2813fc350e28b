/* An offline job: one worker, on the main lcore, with `waybill` at the other end of a channel. */
#pragma once

#include <waybill/channel.h>

#include "dataplane/engine/worker.h"

/* In the private bytes of every mbuf of a job. */
struct wb_stamp {
	uint64_t time;
	uint64_t number; /* of the record that it came from or was caused by, counting from 1 */
	const struct rte_mbuf *original;
};

struct wb_job {
	struct wb_channel *channel;
	const json_t *request;
	struct wb_worker *worker;
	struct wb_error *err;
	bool failed; /* for a tx port, which cannot return an error */
};

/* Each returns its result, or NULL with `job->err` filled in. */
typedef json_t *wb_job_fn(struct wb_job *job);
wb_job_fn wb_replay_node, wb_replay_fabric, wb_trace, wb_bench, wb_sim;

/* Starts DPDK, runs the job that the channel asks for, and sends back its result or error. */
bool wb_job_serve(struct wb_channel *channel);

/* Sends a question, which it takes over, and returns the answer; or NULL with the job failed. */
json_t *wb_job_ask(struct wb_job *job, json_t *question);
/* Has the node's table published, and loads it. `peers` is as in channel.h, or NULL. */
struct wb_table *wb_job_table(struct wb_job *job, const char *node, json_t *peers);

/* Takes down the ports whose device is `none`, as they are live. Call it after setting tx ports. */
void wb_job_unplug(struct wb_node *node);

static inline struct wb_stamp *wb_stamp(struct rte_mbuf *m)
{
	return rte_mbuf_to_priv(m);
}
