#include "programs.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <waybill/memory.h>

#include "dataplane/path/flow_v1.h"
#include "placer.skel.h"

#define PRIORITY 0x5742 /* "WB"; ahead of the 49152 that tc gives a filter unasked */
#define PREFIX "wb_"    /* of our programs' names, in every release */
#define EVENTS 256
#define MAPS 8
#define MEMORY "wb_memory2"
#define MEMORY_V1 "wb_memory1"
#define LOG_BYTES (1u << 20)

static const struct {
	const char *name;
	enum bpf_tc_attach_point point;
} filters[] = {
	[WB_TC_ENCAP_PROGRAM] = {"wb_encap", BPF_TC_EGRESS},
	[WB_TC_DECAP_PROGRAM] = {"wb_decap", BPF_TC_INGRESS},
	[WB_TC_INJECT_PROGRAM] = {"wb_inject", BPF_TC_INGRESS},
};

static struct bpf_tc_hook hook_of(enum wb_tc_program which, int interface)
{
	/* libbpf would report each question that has no for an answer. */
	libbpf_set_print(NULL);
	return (struct bpf_tc_hook){sizeof(struct bpf_tc_hook), interface, filters[which].point};
}

static struct bpf_tc_opts filter_of(enum wb_tc_program which)
{
	return (struct bpf_tc_opts){sizeof(struct bpf_tc_opts), .handle = 1 + which,
				    .priority = PRIORITY};
}

struct filter_info {
	bool present, ours;
	uint32_t maps[MAPS];
};

/* Who has the filter's place on a hook. */
static struct filter_info filter_info_of(struct bpf_tc_hook hook, enum wb_tc_program which)
{
	struct bpf_tc_opts filter = filter_of(which);
	struct filter_info filter_info = {bpf_tc_query(&hook, &filter) == 0};
	struct bpf_prog_info info = {.nr_map_ids = MAPS, .map_ids = (uintptr_t)filter_info.maps};
	int fd = filter_info.present ? bpf_prog_get_fd_by_id(filter.prog_id) : -1;

	if (fd >= 0) {
		filter_info.ours =
			bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){sizeof(info)}) == 0 &&
			strncmp(info.name, PREFIX, strlen(PREFIX)) == 0;
		close(fd);
	}
	return filter_info;
}

/* The memory of the placer that is attached to the NIC's interface, or -1. */
static int find_memory(int nic, const char *name, size_t size)
{
	struct filter_info earlier =
		filter_info_of(hook_of(WB_TC_ENCAP_PROGRAM, nic), WB_TC_ENCAP_PROGRAM);

	for (unsigned i = 0; earlier.ours && i < MAPS && earlier.maps[i]; i++) {
		int fd = bpf_map_get_fd_by_id(earlier.maps[i]);
		struct bpf_map_info info = {0};

		if (fd >= 0 && bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){sizeof(info)}) == 0 &&
		    strcmp(info.name, name) == 0 && info.value_size == size)
			return fd;
		if (fd >= 0)
			close(fd);
	}
	return -1;
}

struct memory_v1 {
	uint64_t pairs[WB_TC_FLOWS], turns[WB_TC_FLOWS];
	uint32_t beside[WB_TC_FLOWS];
	uint8_t path_states[WB_PROBED_PATHS];
	uint64_t overflow, lost[WB_TC_PORTS][WB_TC_LOSSES];
};

/* Takes up the queue pairs of programs that have the first form of the memory, if such run. */
static void migrate_memory(struct wb_tc_memory *memory, int nic)
{
	int fd = find_memory(nic, MEMORY_V1, sizeof(struct memory_v1));
	struct memory_v1 *old;

	if (fd < 0)
		return;
	old = wb_alloc(1, sizeof(*old));
	bpf_map_lookup_elem(fd, &(uint32_t){0}, old);
	for (size_t i = 0; i < WB_TC_FLOWS; i++)
		memory->flows[WB_TC_PAIRS][i] =
			wb_flow_from_v1(old->pairs[i], old->beside[i], &memory->states[i]);
	memory->overflow = old->overflow;
	memcpy(memory->lost, old->lost, sizeof(memory->lost));
	free(old);
	close(fd);
}

static const char *missing_feature(void)
{
	if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_SCHED_CLS, NULL) != 1)
		return "BPF programs for tc (CONFIG_NET_CLS_BPF)";
	if (libbpf_probe_bpf_map_type(BPF_MAP_TYPE_RINGBUF, NULL) != 1)
		return "BPF ring buffers (Linux 5.8)";
	if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_SCHED_CLS, BPF_FUNC_loop, NULL) != 1)
		return "bpf_loop() (Linux 5.17)";
	return NULL;
}

/* The verifier's reason is the line before its summary. */
static const char *verifier_reason(char *log)
{
	char *summary = strstr(log, "\nprocessed ");

	if (!summary)
		return "its reason comes after more log than there is room for";
	*summary = '\0';
	return strrchr(log, '\n') ? strrchr(log, '\n') + 1 : log;
}

static void explain(int error, char *log, struct wb_error *err)
{
	const char *feature = error == EPERM || error == ENOSYS ? NULL : missing_feature();

	if (error == EPERM)
		wb_fail(err, "the kernel does not let this process load BPF programs; run the tc "
			     "placer as root, outside any user namespace");
	else if (error == ENOSYS || feature)
		wb_fail(err, "this kernel lacks %s; use the DPDK placer",
			feature ? feature : "the bpf() system call (CONFIG_BPF_SYSCALL)");
	else
		wb_fail(err,
			"the kernel refused the tc placer, which is made for Linux 6.1 and later: "
			"%.500s",
			log[0] ? verifier_reason(log) : strerror(error));
}

static int on_event(void *context, void *event, size_t size)
{
	struct wb_tc_programs *programs = context;

	programs->listener(programs->context, event);
	return --programs->events_left ? 0 : -EAGAIN;
}

static bool open_maps(struct wb_tc_programs *programs, int nic)
{
	const struct bpf_map_create_opts mappable = {sizeof(mappable), .map_flags = BPF_F_MMAPABLE};
	void *memory;

	programs->memory_fd = find_memory(nic, MEMORY, sizeof(*programs->memory));
	programs->adopted = programs->memory_fd >= 0;
	if (!programs->adopted)
		programs->memory_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, MEMORY, sizeof(uint32_t),
						     sizeof(*programs->memory), 1, &mappable);
	if (programs->memory_fd < 0)
		return false;
	memory = mmap(NULL, sizeof(*programs->memory), PROT_READ | PROT_WRITE, MAP_SHARED,
		      programs->memory_fd, 0);
	if (memory == MAP_FAILED)
		return false;
	programs->memory = memory;
	migrate_memory(programs->memory, nic);
	programs->events_fd =
		bpf_map_create(BPF_MAP_TYPE_RINGBUF, "wb_events", 0, 0, WB_TC_EVENT_BYTES, NULL);
	if (programs->events_fd >= 0)
		programs->events = ring_buffer__new(programs->events_fd, on_event, programs, NULL);
	return programs->events != NULL;
}

struct wb_tc_programs *wb_tc_programs_open(int nic, struct wb_error *err)
{
	struct wb_tc_programs *programs = wb_tc_programs_hold(wb_alloc(1, sizeof(*programs)));

	programs->events_fd = -1;
	if (open_maps(programs, nic))
		return programs;
	explain(errno, (char[]){""}, err);
	wb_tc_programs_release(programs);
	return NULL;
}

struct wb_tc_programs *wb_tc_programs_hold(struct wb_tc_programs *programs)
{
	programs->holders++;
	return programs;
}

void wb_tc_programs_release(struct wb_tc_programs *programs)
{
	if (!programs || --programs->holders)
		return;
	ring_buffer__free(programs->events);
	if (programs->memory)
		munmap(programs->memory, sizeof(*programs->memory));
	wb_placer_skeleton__destroy(programs->skeleton);
	close(programs->memory_fd);
	close(programs->events_fd);
	free(programs);
}

/* The kernel inlines a lookup only in an array whose size the program has been told. */
static struct wb_placer_skeleton *load(const struct wb_tc_programs *programs, int generation,
				       struct wb_error *err)
{
	char *log = wb_alloc(1, LOG_BYTES);
	const struct bpf_object_open_opts options = {sizeof(options), .kernel_log_buf = log,
						     .kernel_log_size = LOG_BYTES};
	struct wb_placer_skeleton *skeleton = wb_placer_skeleton__open_opts(&options);

	if (!skeleton || bpf_map__set_inner_map_fd(skeleton->maps.wb_generation, generation) != 0 ||
	    bpf_map__reuse_fd(skeleton->maps.wb_memory2, programs->memory_fd) != 0 ||
	    bpf_map__reuse_fd(skeleton->maps.wb_events, programs->events_fd) != 0 ||
	    wb_placer_skeleton__load(skeleton) != 0) {
		explain(errno, log, err);
		wb_placer_skeleton__destroy(skeleton);
		skeleton = NULL;
	}
	free(log);
	return skeleton;
}

bool wb_tc_programs_use(struct wb_tc_programs *programs, int generation, uint32_t pages,
			struct wb_error *err)
{
	if (pages != programs->pages) {
		struct wb_placer_skeleton *skeleton = load(programs, generation, err);

		if (!skeleton)
			return false;
		wb_placer_skeleton__destroy(programs->skeleton);
		programs->skeleton = skeleton;
		programs->pages = pages;
		programs->loads++;
	}
	return bpf_map_update_elem(bpf_map__fd(programs->skeleton->maps.wb_generation),
				   &(uint32_t){0}, &generation, BPF_ANY) == 0 ||
	       wb_fail(err, "the kernel refused the table: %s", strerror(errno));
}

void wb_tc_programs_listen(struct wb_tc_programs *programs, wb_tc_listener *listener, void *context)
{
	programs->listener = listener;
	programs->context = context;
	programs->events_left = EVENTS;
	ring_buffer__consume(programs->events);
}

int wb_tc_program_fd(const struct wb_tc_programs *programs, enum wb_tc_program which)
{
	return bpf_program__fd(
		bpf_object__find_program_by_name(programs->skeleton->obj, filters[which].name));
}

/* Under an `ingress` qdisc, the kernel takes an egress filter without a word, for ingress. */
static bool is_on_wrong_hook(enum wb_tc_program which, int interface)
{
	return which == WB_TC_ENCAP_PROGRAM &&
	       filter_info_of(hook_of(WB_TC_DECAP_PROGRAM, interface), which).ours;
}

bool wb_tc_attach(const struct wb_tc_programs *programs, enum wb_tc_program which, int interface,
		  struct wb_error *err)
{
	struct bpf_tc_hook hook = hook_of(which, interface);
	struct bpf_tc_opts filter = filter_of(which);
	struct filter_info earlier = filter_info_of(hook, which);
	int error = -bpf_tc_hook_create(&hook);

	if (error && error != EEXIST)
		return wb_fail(err, "cannot add a clsact qdisc: %s%s", strerror(error),
			       error == ENOENT ? "; this kernel lacks CONFIG_NET_SCH_INGRESS" : "");
	filter.prog_fd = wb_tc_program_fd(programs, which);
	filter.flags = earlier.ours ? BPF_TC_F_REPLACE : 0;
	error = -bpf_tc_attach(&hook, &filter);
	if (error == ENOENT)
		return wb_fail(err, "this kernel lacks BPF filters for tc (CONFIG_NET_CLS_BPF)");
	if (error)
		return wb_fail(err,
			       "cannot add a filter: %s; if another has the priority %d, move it",
			       strerror(error), PRIORITY);
	if (!is_on_wrong_hook(which, interface))
		return true;
	wb_tc_detach(which, interface);
	return wb_fail(err, "its `ingress` qdisc has no egress hook; replace that with `clsact`");
}

void wb_tc_detach(enum wb_tc_program which, int interface)
{
	struct bpf_tc_hook hook = hook_of(which, interface);
	struct bpf_tc_opts filter = filter_of(which);

	if (filter_info_of(hook, which).ours)
		bpf_tc_detach(&hook, &filter);
}
