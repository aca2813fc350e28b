/* The tc programs, run on single frames by BPF_PROG_TEST_RUN. Nothing is attached or sent. */
#pragma once

#include "dataplane/tc/path_states.h"
#include "dataplane/tc/programs.h"

#define KERNEL_FRAME 9300

struct kernel {
	struct wb_tc_programs *programs;
	struct wb_tc_generation generation;
	struct wb_tc_path_states path_states;
};

struct kernel_frame {
	uint32_t length;
	uint8_t bytes[KERNEL_FRAME];
};

struct kernel_fate {
	enum {
		KERNEL_FORWARDED,
		KERNEL_LEFT_TO_LOADER,
		KERNEL_LEFT_ALONE,
	} kind;
	unsigned port;
	struct kernel_frame frame;
	uint32_t nanoseconds;
};

/* NULL, with the reason, if this process may not load BPF programs. */
struct kernel *kernel_new(struct wb_error *err);
void kernel_free(struct kernel *kernel);
/* Starts afresh with a table, which must outlive the frames. */
bool kernel_start(struct kernel *kernel, const struct wb_table *table, struct wb_error *err);
/* False if the kernel would not run it, as with a frame that is shorter than its IP header. */
bool kernel_run(struct kernel *kernel, unsigned port, const struct kernel_frame *frame,
		struct kernel_fate *fate);
