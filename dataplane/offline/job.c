#include "job.h"

#include <waybill/file.h>
#include <waybill/memory.h>

#include "dataplane/base/pages.h"
#include "dataplane/engine/eal.h"
#include "dataplane/port/pool.h"

#define POOL_SIZE 511

static const struct {
	const char *name;
	wb_job_fn *run;
} jobs[] = {
	{"replay node", wb_replay_node},
	{"replay fabric", wb_replay_fabric},
	{"trace", wb_trace},
	{"bench", wb_bench},
	{"sim", wb_sim},
};

json_t *wb_job_ask(struct wb_job *job, json_t *question)
{
	json_t *answer =
		wb_channel_send(job->channel, question) ? wb_channel_receive(job->channel) : NULL;

	if (!answer)
		wb_fail(job->err, "the control side has gone");
	else if (!wb_error_from_json(answer, job->err))
		return answer;
	json_decref(answer);
	job->failed = true;
	return NULL;
}

struct wb_table *wb_job_table(struct wb_job *job, const char *node, json_t *peers)
{
	json_t *answer = wb_job_ask(job, json_pack("{ss sO*}", "table", node, "peers", peers));
	char *path = wb_json_to_bytes(json_object_get(answer, "path"));
	size_t size;
	void *bytes = answer ? wb_file_read(path, WB_MAX_IMAGE_BYTES, &size, job->err) : NULL;
	struct wb_table *table = bytes ? wb_table_load(bytes, size, job->err) : NULL;

	job->failed |= !table;
	free(bytes);
	free(path);
	json_decref(answer);
	return table;
}

static unsigned refuse(struct wb_tx_port *tx_port, struct wb_worker *worker,
		       struct rte_mbuf **packets, unsigned count)
{
	return 0;
}

void wb_job_unplug(struct wb_node *node)
{
	for (size_t i = 0; i < node->table->image.ports.count; i++) {
		if (wb_port_is_unplugged(&node->table->image.ports.at[i])) {
			node->tx_ports[i] =
				(struct wb_tx_port){refuse, WB_DROP_LINK_DOWN, .node = node};
			node->table->ingress[i].down = true;
		}
	}
}

static json_t *run(struct wb_job *job, wb_job_fn *function)
{
	struct rte_mempool *pool =
		wb_pool_new((struct wb_pool_shape){POOL_SIZE, WB_MAX_FRAME + 512,
						   sizeof(struct wb_stamp), SOCKET_ID_ANY},
			    job->err);
	struct wb_flows *flows = wb_pages_dense(sizeof(*flows));
	json_t *result = NULL;

	job->worker = pool ? wb_worker_new(0, pool, flows, job->err) : NULL;
	if (job->worker)
		result = function(job);
	wb_worker_free(job->worker);
	wb_pages_free(flows);
	rte_mempool_free(pool);
	return result;
}

bool wb_job_serve(struct wb_channel *channel)
{
	struct wb_error err = {
		"the job is not one that this dataplane knows; rebuild both programs"};
	json_t *request = wb_channel_receive(channel), *result = NULL;
	struct wb_job job = {.channel = channel, .request = request, .err = &err};
	struct wb_eal_options eal = {.workers = (unsigned)wb_json_number(request, "workers"),
				     .pin = true,
				     .verbose = json_is_true(json_object_get(request, "verbose"))};

	for (size_t i = 0; i < WB_COUNT(jobs); i++) {
		if (strcmp(jobs[i].name, wb_json_text(request, "job")) == 0 &&
		    wb_eal_start(&eal, &err)) {
			result = run(&job, jobs[i].run);
			wb_eal_stop();
		}
	}
	json_decref(request);
	return wb_channel_send(channel, result ? json_pack("{so}", "result", result)
					       : wb_error_to_json(&err));
}
