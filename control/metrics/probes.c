/* The metrics of paths, destinations and links. */
#include <waybill/clock.h>
#include <waybill/path_state.h>

#include "control/health/verdict.h"
#include "scrape.h"

#define MOST_NAMED 100 /* of an instance's bad paths; likewise of its bad links */

static void count_unreachable(struct wb_scrape *scrape, const char *node, bool is_unreachable)
{
	WB_SAMPLE(scrape, "unreachable_destinations",
		  "Destinations in use that traffic cannot reach", WB_LABELS("node", node),
		  is_unreachable);
}

static void name_bad_path(struct wb_scrape *scrape, const json_t *session, const json_t *path)
{
	struct wb_text ev;

	snprintf(ev.s, sizeof(ev.s), "%u", (unsigned)wb_json_number(path, "ev"));
	if (scrape->bad_paths++ < MOST_NAMED)
		WB_SAMPLE(scrape, "bad_path_info", "A path that probes have found bad",
			  WB_LABELS("node", wb_json_text(session, "node"), "destination",
				    wb_json_text(session, "destination"), "ev", ev.s, "cause",
				    wb_json_text(path, "cause")),
			  1);
}

/* `times` has a list of the round trips of good paths for each node. */
static void add_session(struct wb_scrape *scrape, const json_t *session, json_t *times)
{
	const char *node = wb_node_label(scrape, wb_json_text(session, "node"));
	size_t counts[WB_DENIED + 1] = {0}, i;
	json_t *path;

	if (!json_object_get(times, node))
		json_object_set_new(times, node, json_array());
	json_array_foreach(json_object_get(session, "paths"), i, path) {
		enum wb_path_state state = WB_GOOD;

		while (state < WB_DENIED &&
		       strcmp(wb_json_text(path, "state"), wb_state_name(state)) != 0)
			state++;
		counts[state]++;
		if (state == WB_GOOD)
			json_array_append(json_object_get(times, node),
					  json_object_get(path, "rtt_ns"));
		else if (state != WB_DENIED)
			name_bad_path(scrape, session, path);
	}
	for (enum wb_path_state state = WB_GOOD; state <= WB_DENIED; state++)
		WB_SAMPLE(scrape, "paths", "Paths to the destinations in use, by state",
			  WB_LABELS("node", node, "state", wb_state_name(state)), counts[state]);
	count_unreachable(scrape, node,
			  json_object_get(session, "unreachable") ||
				  (!counts[WB_GOOD] && !counts[WB_SKIPPED]));
}

static int in_order(const void *a, const void *b)
{
	return (*(const json_int_t *)a > *(const json_int_t *)b) -
	       (*(const json_int_t *)a < *(const json_int_t *)b);
}

static void add_round_trips(struct wb_scrape *scrape, const char *node, const json_t *list)
{
	static const char *const ranks[] = {"min", "median", "max"};
	size_t count = json_array_size(list);
	json_int_t *times = wb_alloc(count, sizeof(*times));

	for (size_t i = 0; i < count; i++)
		times[i] = json_integer_value(json_array_get(list, i));
	qsort(times, count, sizeof(*times), in_order);
	for (size_t i = 0; count && i < WB_COUNT(ranks); i++) {
		json_int_t time = times[(count - 1) * i / 2];

		WB_SAMPLE(scrape, "path_rtt_seconds", "Round-trip time among the node's good paths",
			  WB_LABELS("node", node, "rank", ranks[i]), (double)time / WB_SECOND);
	}
	free(times);
}

/* The same verdict as `doctor`'s, from the loops' last few seconds. */
static void add_links(struct wb_scrape *scrape, json_t *loops)
{
	json_t *surveys = json_pack("[{sO}]", "loops", loops), *finding, *link;
	struct wb_error ignored;
	json_t *verdict = wb_verdict(surveys, scrape->fabric, &ignored);
	size_t i, at, named = 0;

	if (verdict)
		WB_SAMPLE(scrape, "bad_links", "Links in service that loops have found bad",
			  WB_LABELS("name", scrape->name),
			  json_array_size(json_object_get(verdict, "bad_links")));
	json_array_foreach(json_object_get(verdict, "findings"), i, finding)
		json_array_foreach(json_object_get(finding, "links"), at, link)
			if (!wb_link_is_known(scrape->fabric, json_string_value(link)) &&
			    named++ < MOST_NAMED)
				WB_SAMPLE(scrape, "bad_link_info",
					  "A link that loops have found bad",
					  WB_LABELS("name", scrape->name, "link",
						    json_string_value(link), "fault",
						    wb_json_text(finding, "fault")),
					  1);
	json_decref(verdict);
	json_decref(surveys);
}

void wb_scrape_probes(struct wb_scrape *scrape, json_t *health)
{
	json_t *times = json_object(), *loops = json_object_get(health, "loops"), *item;
	const char *const *labels = WB_LABELS("name", scrape->name), *node;
	size_t i;

	json_array_foreach(loops, i, item)
		count_unreachable(scrape, wb_node_label(scrape, wb_json_text(item, "node")), false);
	json_array_foreach(json_object_get(health, "watches"), i, item)
		add_session(scrape, item, times);
	json_object_foreach(times, node, item)
		add_round_trips(scrape, node, item);
	json_decref(times);
	if (scrape->fabric && loops)
		add_links(scrape, loops);
	WB_SAMPLE(scrape, "path_marks_total", "Congestion marks that far placers reported", labels,
		  wb_json_number(health, "marks"));
	WB_SAMPLE(scrape, "traffic_unwatched", "1 if more paths are in use than can be probed",
		  labels, json_is_true(json_object_get(health, "unwatched")));
}
