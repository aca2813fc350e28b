/* Packets that wait at a live port, while table generations change under them. */
#include "dataplane/base/pages.h"
#include "dataplane/live/generation.h"
#include "dataplane/net/craft.h"
#include "rig.h"

#include <waybill/clock.h>

#include <sys/mman.h>
#include <unistd.h>

#define ONE_PORT "node: r\naddress: 2001:db8:ffff::1\nblock: fcbb:bb00::/32\nports:\n- {name: p0}\n"
#define TWO_PORTS ONE_PORT "- {name: p1}\nroutes:\n- {prefix: 198.51.100.0/24, port: p1}\n"

static struct wb_generation *generation_of(const char *text)
{
	struct wb_image *image = rig_image(text, NULL);
	int fd = memfd_create("table", 0);
	char *path = wb_format("/proc/self/fd/%d", fd);
	struct wb_generation *generation;
	struct wb_error err;

	assert_int_equal(write(fd, image, image->length), image->length);
	generation = wb_generation_load(path, &err);
	assert_non_null(generation);
	close(fd);
	free(path);
	free(image);
	return generation;
}

/* Every port has to ask for its neighbour. */
static void install(struct wb_generation *generation, struct wb_stages *stages)
{
	WB_EACH(link, generation->links)
		link->resolves = link->up = true;
	wb_stages_begin(stages);
	wb_generation_add_stages(generation, stages);
	wb_stages_commit(stages, wb_generation_node, generation);
}

/* From p0 to p1, whose neighbour's address is not known. */
static void send_to_stranger(struct wb_worker *worker, struct wb_node *node)
{
	struct rte_mbuf *m = rte_pktmbuf_alloc(worker->pool);

	wb_craft_roce(m, &(struct wb_roce_packet){WB_IPV4,
						  {.bytes = {192, 0, 2, 1}},
						  {.bytes = {198, 51, 100, 1}},
						  .length = 100});
	wb_worker_receive(worker, (struct wb_arrival){node, 0}, &m, 1);
}

static void a_packet_held_for_a_port_that_is_removed_counts_as_link_down(void **state)
{
	struct wb_generation *before = generation_of(TWO_PORTS), *after = generation_of(ONE_PORT);
	const struct wb_counters *old = wb_node_counters(before->nodes.at[0], 0);
	const struct wb_counters *new = wb_node_counters(after->nodes.at[0], 0);
	struct wb_flows *flows = wb_pages_sparse(sizeof(*flows));
	struct wb_error err;
	struct wb_worker *worker = wb_worker_new(0, *state, flows, &err);

	worker->stages = wb_stages_new(1);
	install(before, worker->stages);
	send_to_stranger(worker, before->nodes.at[0]);
	assert_int_equal(old->queued, 1);

	/* A live node adds the old generation's counts to the new one's. */
	install(after, worker->stages);
	wb_worker_advance(worker, WB_MILLISECOND);
	assert_int_equal(old->queued + new->queued, 0);
	assert_int_equal(new->drops[WB_DROP_LINK_DOWN], 1);
	assert_int_equal(rte_mempool_avail_count(*state), RIG_BUFFERS);

	wb_stages_free(worker->stages);
	wb_worker_free(worker);
	wb_pages_free(flows);
	wb_generation_free(before);
	wb_generation_free(after);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_packet_held_for_a_port_that_is_removed_counts_as_link_down),
	};

	return cmocka_run_group_tests(tests, rig_start, rig_stop);
}
