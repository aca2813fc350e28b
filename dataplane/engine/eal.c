#include "eal.h"

#include <glob.h>
#include <sched.h>
#include <string.h>

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_log.h>

#include <waybill/file.h>
#include <waybill/memory.h>

#include "dataplane/burst/mbuf_fields.h"

#define ENOUGH_HUGE_KB (256u << 10)

typedef WB_LIST(char *) flag_list;

/* Workers are pinned from the last processor down, and the main lcore may go anywhere. */
static char *lcore_map(const struct wb_eal_options *options)
{
	char *map = NULL, separator = '(';
	size_t size;
	FILE *out = open_memstream(&map, &size);
	cpu_set_t allowed;
	unsigned worker = 0;
	bool pin;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	pin = (options->pin || options->pci) && (unsigned)CPU_COUNT(&allowed) >= options->workers;
	fprintf(out, "(0-%u)@", pin ? 0 : options->workers);
	for (int cpu = 0; cpu < RTE_MAX_LCORE; cpu++) {
		if (CPU_ISSET(cpu, &allowed)) {
			fprintf(out, "%c%d", separator, cpu);
			separator = ',';
		}
	}
	fputc(')', out);
	for (int cpu = RTE_MAX_LCORE - 1; pin && cpu >= 0 && worker < options->workers; cpu--)
		if (CPU_ISSET(cpu, &allowed))
			fprintf(out, ",%u@%d", ++worker, cpu);
	fclose(out);
	return map;
}

static bool has_hugepages(void)
{
	static const char start[] = "/sys/kernel/mm/hugepages/hugepages-";
	unsigned long free_kb = 0;
	struct wb_error ignored;
	glob_t found = {0};

	glob("/sys/kernel/mm/hugepages/hugepages-*kB/free_hugepages", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		size_t size;
		char *count = wb_file_read(found.gl_pathv[i], 1 << 20, &size, &ignored);

		free_kb += strtoul(count ? count : "", NULL, 10) *
			   strtoul(found.gl_pathv[i] + strlen(start), NULL, 10);
		free(count);
	}
	globfree(&found);
	return free_kb >= ENOUGH_HUGE_KB;
}

/* Whether the user gave a flag that starts with one of the space-separated `names`. */
static bool user_gave(const struct wb_eal_options *options, const char *names)
{
	for (const char *name = names; *name; name += strcspn(name, " "), name += *name == ' ')
		for (char **flag = options->extra; flag && *flag; flag++)
			if (strncmp(*flag, name, strcspn(name, " ")) == 0)
				return true;
	return false;
}

static bool choose_flags(const struct wb_eal_options *options, char *lcores, flag_list *flags,
			 struct wb_error *err)
{
	bool huge = !user_gave(options, "--no-huge") &&
		    (user_gave(options, "--huge --socket-mem --in-memory") ||
		     (options->live && has_hugepages()));
	const struct {
		bool wanted;
		const char *unless;
		char *flag, *value;
	} ours[] = {
		{true, "-l -c --lcores", "--lcores", lcores},
		{true, "--telemetry --no-telemetry", "--no-telemetry"},
		{huge, "--in-memory --file-prefix --huge --legacy-mem", "--in-memory"},
		{!huge, "--no-huge", "--no-huge"},
		{!huge, "--no-shconf --file-prefix", "--no-shconf"},
		{!huge, "-m", "-m", "512"},
		{!options->pci, "--no-pci -a --allow", "--no-pci"},
		/* Allowing one absent device keeps DPDK off the rest. Ours are probed by name. */
		{options->pci, "-b --block", "-a", "ffff:ff:1f.7"},
	};

	if (options->pci && !huge && !user_gave(options, "--no-huge"))
		return wb_fail(err,
			       "a PCI device needs hugepages; run: dpdk-hugepages.py --setup 2G");
	*WB_APPEND(*flags) = "waybill-dp";
	for (size_t i = 0; i < WB_COUNT(ours); i++) {
		if (!ours[i].wanted || user_gave(options, ours[i].unless))
			continue;
		*WB_APPEND(*flags) = ours[i].flag;
		if (ours[i].value)
			*WB_APPEND(*flags) = ours[i].value;
	}
	for (char **flag = options->extra; flag && *flag; flag++)
		*WB_APPEND(*flags) = *flag;
	*WB_APPEND(*flags) = NULL;
	return true;
}

bool wb_eal_start(const struct wb_eal_options *options, struct wb_error *err)
{
	char *lcores = lcore_map(options);
	flag_list flags = {0};
	bool started;

	rte_openlog_stream(options->verbose || user_gave(options, "--log-level")
				   ? stderr
				   : fopen("/dev/null", "we"));
	started = choose_flags(options, lcores, &flags, err) &&
		  (rte_eal_init((int)flags.count - 1, flags.at) >= 0 ||
		   wb_fail(err, "DPDK did not start: %s; --verbose shows its log",
			   rte_strerror(rte_errno)));
	free(flags.at);
	free(lcores);
	return started && wb_mbuf_fields_register(err);
}

void wb_eal_stop(void)
{
	rte_eal_cleanup();
}
