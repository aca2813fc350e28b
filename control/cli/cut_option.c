#include "cut_option.h"

#include <waybill/clock.h>

#define LATEST_CUT (3600 * WB_SECOND)

/* A unit is needed, except for 0. */
static bool parse_time(const char *text, uint64_t *time)
{
	return wb_time_parse(text, time) && *time <= LATEST_CUT && (strchr(text, 's') || !*time);
}

static bool parse_cut(const struct wb_clos *clos, const char *text, bool timed, struct wb_cut *cut,
		      struct wb_error *err)
{
	char *link = wb_format("%s", text), *time = timed ? strchr(link, '@') : NULL;
	struct wb_id ends[2];
	bool parsed;

	if (time)
		*time++ = '\0';
	parsed = wb_clos_find_link(clos, link, ends, err) &&
		 (!time || parse_time(time, &cut->time) ||
		  wb_fail(err, "'%.64s' is not a time; write it like %.64s@100us", time, link));
	for (int i = 0; parsed && i < 2; i++)
		cut->ends[i] = wb_id_text(ends[i]);
	free(link);
	return parsed;
}

bool wb_option_cuts(struct wb_call *call, const struct wb_clos *clos, bool timed, wb_cuts *cuts)
{
	WB_EACH(given, call->options)
		if (strcmp(given->name, "cut") == 0 &&
		    !parse_cut(clos, given->value, timed, WB_APPEND(*cuts), call->err))
			return false;
	return true;
}
