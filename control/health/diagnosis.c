#include "diagnosis.h"

#include <waybill/channel.h>
#include <waybill/path_state.h>

#include "finding.h"

/*
 * Bad probes may be the doing of an earlier link, whose own loop and its other children were lucky.
 * With two children, the chance that n of them all fall on the same loop is 3^-n.
 */
#define CONVINCING 10
#define CORROBORATED 3 /* will do if the link's own counters show a loss as well */

enum fault {
	DEAD,
	LOSSY,
	CORRUPTING,
	SLOW,
	SMALL_MTU,
	FAULTS,
};
static const char *const fault_names[] = {"dead", "lossy", "corrupting", "slow", "small_mtu"};

/* The loops that end with one link, from all hosts that can reach it. */
struct link {
	struct wb_id lower, upper;
	uint32_t sent, returned;
	uint64_t delay; /* the least that it added to any loop */
	uint32_t mtu;   /* where that is less than the links before it pass; otherwise 0 */
	/* For loss and corruption: only loops whose parents were free of it. */
	struct symptom {
		uint32_t sent, bad;
		bool siblings_too; /* other loops of the same parent have it */
	} symptoms[FAULTS];
	struct wb_walk way; /* of one such loop, one that suffered if any did */
	bool explained;     /* by a finding about its switch */
};

struct diagnosis {
	const struct wb_evidence *evidence;
	json_t *indexes; /* a link's name -> its place in `links` */
	WB_LIST(struct link) links;
	json_t *findings, *bad_links, *bad_switches; /* the last two are sets */
};

struct wb_loop_result wb_loop_result_of(const json_t *path)
{
	return (struct wb_loop_result){(uint32_t)wb_json_number(path, "sent"),
				       (uint32_t)wb_json_number(path, "answered"),
				       (uint32_t)wb_json_number(path, "corrupted"),
				       (uint64_t)wb_json_number(path, "rtt_min_ns"),
				       json_object_get(path, "mtu") != NULL,
				       (uint32_t)wb_json_number(path, "mtu")};
}

static uint32_t returned(const struct wb_loop_result *loop)
{
	return loop->answered + loop->corrupted;
}

static uint32_t bad_probes(const struct wb_loop_result *loop, enum fault fault)
{
	return fault == CORRUPTING ? loop->corrupted
				   : loop->sent - WB_MIN(returned(loop), loop->sent);
}

static struct link *link_of(struct diagnosis *d, const struct wb_walk *walk)
{
	struct wb_id lower = walk->hops[walk->count / 2 - 1], upper = walk->hops[walk->count / 2];
	struct wb_text name = wb_link_text(lower, upper);

	if (!json_object_get(d->indexes, name.s)) {
		wb_json_add(d->indexes, name.s, (json_int_t)d->links.count);
		*WB_APPEND(d->links) =
			(struct link){lower, upper, .delay = UINT64_MAX, .way = *walk};
	}
	return &d->links.at[wb_json_number(d->indexes, name.s)];
}

/* `troubled` is, for each loop, how many of its children that still answer show each fault. */
static void hear_loop(struct diagnosis *d, const struct wb_witness *witness, uint32_t index,
		      uint32_t (*troubled)[FAULTS])
{
	static const struct wb_loop_result perfect = {1, 1};
	const struct wb_clos *clos = d->evidence->clos;
	const struct wb_loop_result *loop = &witness->loops[index], *parent = &perfect;
	struct wb_walk walk = wb_clos_loop(clos, witness->host, index);
	int32_t above = wb_clos_loop_parent(clos, index);
	struct link *link;

	if (above >= 0)
		parent = &witness->loops[above];
	/* Behind a link that loses most of what it gets, silence proves nothing. */
	if (!loop->sent || !returned(parent) ||
	    (!returned(loop) && 4 * returned(parent) < parent->sent))
		return;
	link = link_of(d, &walk);
	link->sent += loop->sent;
	link->returned += returned(loop);
	if (returned(loop))
		link->delay = WB_MIN(link->delay,
				     loop->rtt > 2 * parent->rtt ? loop->rtt - parent->rtt : 0);
	if (loop->mtu && (!parent->has_small_mtu || loop->mtu < parent->mtu))
		link->mtu = WB_MAX(link->mtu, loop->mtu);
	for (enum fault fault = LOSSY; fault <= CORRUPTING; fault++) {
		if (bad_probes(parent, fault))
			continue;
		link->symptoms[fault].sent += loop->sent;
		link->symptoms[fault].bad += bad_probes(loop, fault);
		if (bad_probes(loop, fault)) {
			link->symptoms[fault].siblings_too |=
				above >= 0 && troubled[above][fault] > 1;
			link->way = walk;
		}
	}
}

static void hear_witness(struct diagnosis *d, const struct wb_witness *witness)
{
	const struct wb_clos *clos = d->evidence->clos;
	uint32_t count = wb_clos_loops(clos),
		 (*troubled)[FAULTS] = wb_alloc(count, sizeof(*troubled));

	for (uint32_t i = 0; i < count; i++)
		for (enum fault fault = LOSSY;
		     fault <= CORRUPTING && wb_clos_loop_parent(clos, i) >= 0; fault++)
			troubled[wb_clos_loop_parent(clos, i)][fault] +=
				returned(&witness->loops[i]) &&
				bad_probes(&witness->loops[i], fault);
	for (uint32_t i = 0; i < count; i++)
		hear_loop(d, witness, i, troubled);
	free(troubled);
}

static json_t *add_finding(struct diagnosis *d, enum fault fault, bool certain)
{
	return wb_finding_add(d->findings, fault_names[fault], certain);
}

static void name_link(struct diagnosis *d, json_t *finding, struct wb_id lower, struct wb_id upper)
{
	json_array_append_new(json_object_get(finding, "links"),
			      json_string(wb_link_text(lower, upper).s));
	json_object_set_new(d->bad_links, wb_link_text(lower, upper).s, json_null());
}

static struct wb_link_counts counts_of(const struct diagnosis *d, struct wb_id lower,
				       struct wb_id upper)
{
	return d->evidence->counts ? d->evidence->counts(d->evidence->context, lower, upper)
				   : (struct wb_link_counts){0};
}

static void add_counts(const struct diagnosis *d, json_t *finding, struct wb_id lower,
		       struct wb_id upper)
{
	struct wb_link_counts counts = counts_of(d, lower, upper);

	if (counts.no_carrier)
		wb_finding_explain(finding, "%s has no carrier", wb_link_text(lower, upper).s);
	else if (counts.known)
		wb_finding_explain(finding, "the ends of %s sent %llu packets and received %llu",
				   wb_link_text(lower, upper).s, (unsigned long long)counts.sent,
				   (unsigned long long)counts.received);
}

/* A switch is dead when several of its links have been tried, and none works. */
static void judge_switch(struct diagnosis *d, struct wb_id id)
{
	unsigned dead = 0;
	json_t *finding;

	WB_EACH(link, d->links) {
		if (!wb_id_equal(link->lower, id) && !wb_id_equal(link->upper, id))
			continue;
		if (link->returned || link->explained)
			return;
		dead++;
	}
	if (dead < 2)
		return;
	finding = add_finding(d, DEAD, true);
	json_object_set_new(finding, "switch", json_string(wb_id_text(id).s));
	json_object_set_new(d->bad_switches, wb_id_text(id).s, json_null());
	wb_finding_explain(
		finding, "no probe came back over any of the %u links of it that could be reached",
		dead);
	WB_EACH(link, d->links) {
		if (wb_id_equal(link->upper, id)) {
			name_link(d, finding, link->lower, link->upper);
			link->explained = true;
		}
	}
}

static bool is_seen_working(const struct diagnosis *d, struct wb_id id)
{
	WB_EACH(link, d->links)
		if (link->returned &&
		    (wb_id_equal(link->lower, id) || wb_id_equal(link->upper, id)))
			return true;
	return false;
}

static void report_dead(struct diagnosis *d, const struct link *link)
{
	bool certain = is_seen_working(d, link->upper);
	json_t *finding = add_finding(d, DEAD, certain);

	name_link(d, finding, link->lower, link->upper);
	wb_finding_explain(
		finding, "none of %u probes came back over it%s", link->sent,
		link->lower.tier == WB_HOST ? "" : ", though those that turn just before it did");
	add_counts(d, finding, link->lower, link->upper);
	if (!certain) {
		json_object_set_new(finding, "switch", json_string(wb_id_text(link->upper).s));
		wb_finding_explain(finding, "no other loop reaches %s", wb_id_text(link->upper).s);
	}
}

/* Whether the counters at a link's ends put the missing packets on it. */
static bool shows_loss(const struct diagnosis *d, struct wb_id lower, struct wb_id upper)
{
	struct wb_link_counts counts = counts_of(d, lower, upper);

	return !counts.known || counts.received < counts.sent;
}

static void report_symptom(struct diagnosis *d, const struct link *link, enum fault fault)
{
	const struct symptom *symptom = &link->symptoms[fault];
	unsigned last = link->way.count / 2;
	bool convincing = last == 1 || (symptom->bad >= CONVINCING && !symptom->siblings_too);
	bool blamed[WB_TIERS] = {false};
	unsigned suspects = 0;
	json_t *finding;

	for (unsigned hop = convincing ? last - 1 : 0; hop < last; hop++) {
		blamed[hop] = convincing || fault != LOSSY ||
			      shows_loss(d, link->way.hops[hop], link->way.hops[hop + 1]);
		suspects += blamed[hop];
	}
	/* A stray loss that no link's counters own up to happened in a busy port's queue. */
	if (suspects == 0 || (suspects == 1 && !blamed[last - 1] && symptom->bad < CORROBORATED))
		return;
	finding = add_finding(d, fault,
			      suspects == 1 && (convincing || (blamed[last - 1] &&
							       symptom->bad >= CORROBORATED)));
	wb_finding_explain(finding,
			   "%u of %u probes that turn at %s %s; none that turn before it %s",
			   symptom->bad, symptom->sent, wb_id_text(link->upper).s,
			   fault == LOSSY ? "were lost" : "came back with a bad CRC",
			   fault == LOSSY ? "were" : "did");
	for (unsigned hop = 0; hop < last; hop++) {
		if (blamed[hop]) {
			name_link(d, finding, link->way.hops[hop], link->way.hops[hop + 1]);
			add_counts(d, finding, link->way.hops[hop], link->way.hops[hop + 1]);
		}
	}
}

static void report_mtu(struct diagnosis *d, const struct link *link)
{
	json_t *finding = add_finding(d, SMALL_MTU, true);

	name_link(d, finding, link->lower, link->upper);
	json_object_set_new(finding, "mtu", json_integer(link->mtu));
	wb_finding_summarize(finding, "Link %s passes packets of only %u bytes",
			     wb_link_text(link->lower, link->upper).s, link->mtu);
	wb_finding_explain(finding, "larger probes were lost on it, and small ones were not; "
				    "give both its ends the fabric's MTU");
}

static void judge_link(struct diagnosis *d, const struct link *link, uint64_t best_delay)
{
	if (!link->returned)
		return report_dead(d, link);
	for (enum fault fault = LOSSY; fault <= CORRUPTING; fault++)
		if (link->symptoms[fault].bad)
			report_symptom(d, link, fault);
	if (link->mtu)
		report_mtu(d, link);
	if (link->delay > 2 * best_delay + WB_SLOW_MARGIN) {
		json_t *finding = add_finding(d, SLOW, true);

		name_link(d, finding, link->lower, link->upper);
		wb_finding_explain(
			finding, "it adds %.3f ms to a round trip, and the best link adds %.3f ms",
			(double)link->delay / 1e6, (double)best_delay / 1e6);
	}
}

json_t *wb_diagnose(const struct wb_evidence *evidence)
{
	struct diagnosis d = {evidence, json_object(), .findings = json_array(), json_object(),
			      json_object()};
	uint64_t best_delay = UINT64_MAX / 4;
	json_t *result;

	WB_EACH(witness, evidence->witnesses)
		hear_witness(&d, witness);
	WB_EACH(link, d.links) {
		best_delay = WB_MIN(best_delay, link->delay);
		if (!link->returned && !link->explained)
			judge_switch(&d, link->upper);
	}
	WB_EACH(link, d.links)
		if (!link->explained)
			judge_link(&d, link, best_delay);
	result = json_pack("{so so so sI sI}", "bad_links", wb_json_keys(d.bad_links),
			   "bad_switches", wb_json_keys(d.bad_switches), "findings", d.findings,
			   "links_tested", (json_int_t)d.links.count, "links",
			   (json_int_t)wb_clos_links(evidence->clos));
	json_decref(d.bad_links);
	json_decref(d.bad_switches);
	json_decref(d.indexes);
	free(d.links.at);
	return result;
}
