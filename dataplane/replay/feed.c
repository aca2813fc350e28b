#include "feed.h"

#include <rte_cycles.h>

#include "dataplane/port/link_layer.h"

static void advance(struct wb_feed *feed, struct wb_input *input)
{
	struct wb_job *job = feed->job;
	enum wb_read read = input->capture.records < input->limit
				    ? wb_capture_read(&input->capture, &input->next, job->err)
				    : WB_READ_END;

	input->has_next = read == WB_READ_RECORD;
	job->failed |= read == WB_READ_FAILED;
	if (read == WB_READ_CUT)
		wb_channel_send(job->channel,
				json_pack("{so}", "warning", wb_json_bytes(job->err->text)));
}

bool wb_feed_open(struct wb_feed *feed, struct wb_job *job, const struct wb_table *table)
{
	/* A pipe is spooled beside the output, which will be several times its size. */
	char *spool = table ? NULL : wb_json_to_bytes(json_object_get(job->request, "out"));
	const json_t *entries = json_object_get(job->request, "inputs");

	*feed = (struct wb_feed){.job = job, .scanning = !table, .reported = rte_rdtsc()};
	for (size_t i = 0; !job->failed && i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);
		struct wb_input *input = WB_APPEND(feed->inputs);

		input->path = wb_json_to_bytes(json_object_get(entry, "path"));
		input->port = (uint16_t)wb_json_number(entry, "port");
		input->vlan = table ? table->image.ports.at[input->port].vlan : 0;
		input->unplugged = table && table->ingress[input->port].down;
		input->limit = UINT64_MAX;
		job->failed =
			!wb_capture_open_spooled(&input->capture, input->path, spool, job->err);
		if (!job->failed)
			advance(feed, input);
	}
	free(spool);
	return !job->failed;
}

bool wb_feed_rewind(struct wb_feed *feed)
{
	struct wb_job *job = feed->job;

	*feed = (struct wb_feed){job, feed->inputs, .reported = feed->reported};
	WB_EACH(input, feed->inputs) {
		input->limit = input->capture.records;
		job->failed = job->failed || !wb_capture_rewind(&input->capture, job->err);
		if (!job->failed)
			advance(feed, input);
	}
	return !job->failed;
}

void wb_feed_close(struct wb_feed *feed)
{
	WB_EACH(input, feed->inputs) {
		wb_capture_close(&input->capture);
		free(input->path);
	}
	free(feed->inputs.at);
}

static void report_progress(struct wb_feed *feed)
{
	uint64_t done = 0, size = 0;

	if (rte_rdtsc() - feed->reported < rte_get_tsc_hz() / 4)
		return;
	feed->reported = rte_rdtsc();
	WB_EACH(input, feed->inputs) {
		size += input->capture.stream.size;
		done += input->capture.stream.size ? (uint64_t)gzoffset(input->capture.stream.file)
						   : 0;
	}
	wb_channel_send(feed->job->channel,
			json_pack("{sI sb si}", "progress", (json_int_t)feed->records, "scanning",
				  feed->scanning, "percent", size ? (int)(100 * done / size) : -1));
}

/* Of records with the same time, that of the earlier input goes first. */
static struct wb_input *earliest(struct wb_feed *feed)
{
	struct wb_input *first = NULL;

	if (feed->taken)
		advance(feed, feed->taken);
	WB_EACH(input, feed->inputs)
		if (input->has_next && (!first || input->next.time < first->next.time))
			first = input;
	return feed->taken = first;
}

struct rte_mbuf *wb_feed_next(struct wb_feed *feed, uint16_t *port)
{
	const struct wb_input *input;

	while (!feed->job->failed && (input = earliest(feed))) {
		struct rte_mbuf *m = rte_pktmbuf_alloc(feed->job->worker->pool);
		enum wb_drop fault = m ? wb_link_layer_to_frame(&input->next, input->vlan, m)
				       : WB_DROP_NO_BUFFER;

		if (input->unplugged)
			fault = WB_DROP_LINK_DOWN;
		if (++feed->records % 1024 == 0)
			report_progress(feed);
		if (!fault) {
			*wb_stamp(m) = (struct wb_stamp){input->next.time, feed->records, m};
			*port = input->port;
			return m;
		}
		feed->drops[fault]++;
		rte_pktmbuf_free(m);
	}
	return NULL;
}

bool wb_feed_create_output(const struct wb_feed *feed, struct wb_capture_out *out, const char *name,
			   size_t buffer_bytes)
{
	char *directory = wb_json_to_bytes(json_object_get(feed->job->request, "out"));
	char *path = wb_format("%s/%s", directory, name);
	enum wb_capture_format format = WB_PCAP_MICRO;

	free(directory);
	WB_EACH(input, feed->inputs)
		if (wb_capture_is_fine(&input->capture))
			format = WB_PCAP_NANO;
	if (strcmp(strrchr(name, '.'), ".pcapng") == 0)
		format = WB_PCAPNG;
	feed->job->failed |= !wb_capture_create(out, path, format, buffer_bytes, feed->job->err);
	return !feed->job->failed;
}

void wb_feed_deliver(struct wb_feed *feed, struct wb_capture_out *out, struct rte_mbuf **packets,
		     unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		wb_pcap_write(out, packets[i], wb_stamp(packets[i])->time);
		feed->delivered += wb_stamp(packets[i])->original == packets[i];
	}
	rte_pktmbuf_free_bulk(packets, count);
}

json_t *wb_feed_result(const struct wb_feed *feed, uint64_t out)
{
	json_t *result = json_pack("{sI sI s{}}", "in", (json_int_t)feed->records, "out",
				   (json_int_t)out, "drops");
	struct wb_counters unreceived = {0};

	wb_json_add(result, "delivered", (json_int_t)feed->delivered);
	memcpy(unreceived.drops, feed->drops, sizeof(unreceived.drops));
	wb_counters_to_json(&unreceived, result);
	return result;
}
