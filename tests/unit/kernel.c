#include "kernel.h"

#include <linux/pkt_cls.h>

#include <bpf/bpf.h>

#include <waybill/memory.h>

#define LOOPBACK 1     /* the interface on which a test run seems to happen */
#define NOWHERE 100000 /* the first of the others */

struct kernel *kernel_new(struct wb_error *err)
{
	struct wb_tc_programs *programs = wb_tc_programs_open(0, err);
	struct kernel *kernel = programs ? wb_alloc(1, sizeof(*kernel)) : NULL;

	if (kernel)
		kernel->programs = programs;
	return kernel;
}

void kernel_free(struct kernel *kernel)
{
	if (!kernel)
		return;
	wb_tc_generation_free(&kernel->generation);
	wb_tc_programs_release(kernel->programs);
	free(kernel);
}

bool kernel_start(struct kernel *kernel, const struct wb_table *table, struct wb_error *err)
{
	wb_tc_generation_free(&kernel->generation);
	memset(kernel->programs->memory, 0, sizeof(*kernel->programs->memory));
	wb_tc_path_states_open(&kernel->path_states, table, &kernel->generation,
			       kernel->programs->memory);
	return wb_tc_generation_build(&kernel->generation, table, err) &&
	       wb_tc_programs_use(kernel->programs, kernel->generation.fd,
				  kernel->generation.page_count, err);
}

/* The ports have no punt taps, so what is meant for the loader is counted as lost. */
bool kernel_run(struct kernel *kernel, unsigned port, const struct kernel_frame *frame,
		struct kernel_fate *fate)
{
	const struct wb_tc_header *header = &kernel->generation.pages->header;
	const uint64_t *unheard = &kernel->programs->memory->lost[port][WB_TC_NO_LOADER];
	const struct wb_tc_counters before = wb_tc_generation_count(&kernel->generation);
	struct bpf_test_run_opts run = {sizeof(run), frame->bytes, fate->frame.bytes, frame->length,
					sizeof(fate->frame.bytes)};
	struct wb_tc_counters after;
	uint64_t unheard_before = *unheard;

	for (unsigned i = 0; i < header->port_count; i++)
		wb_tc_generation_set_port(
			&kernel->generation, kernel->path_states.table, i,
			i == port && i != header->nic ? LOOPBACK : NOWHERE + (int)i, 0);
	if (bpf_prog_test_run_opts(
		    wb_tc_program_fd(kernel->programs, port == header->nic ? WB_TC_ENCAP_PROGRAM
									   : WB_TC_DECAP_PROGRAM),
		    &run) != 0)
		return false;
	after = wb_tc_generation_count(&kernel->generation);
	fate->kind = run.retval == TC_ACT_REDIRECT ? KERNEL_FORWARDED
		     : *unheard != unheard_before  ? KERNEL_LEFT_TO_LOADER
						   : KERNEL_LEFT_ALONE;
	fate->frame.length = run.data_size_out;
	fate->nanoseconds = run.duration;
	fate->port = WB_TC_PORTS;
	for (unsigned i = 0; i < WB_TC_PORTS; i++)
		if (after.tx[i].bytes - before.tx[i].bytes == run.data_size_out)
			fate->port = i;
	return fate->kind != KERNEL_LEFT_ALONE || (int)run.retval == TC_ACT_UNSPEC;
}
