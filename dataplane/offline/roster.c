#include "roster.h"

#define OWNERS (1u << 16)
#define NOBODY (-1)

struct wb_owner {
	struct wb_prefix address; /* length 0 in an empty slot */
	int32_t member;
	int32_t epoch;
};

void wb_roster_open(struct wb_roster *roster, struct wb_job *job, wb_send_fn *link, wb_send_fn *nic)
{
	*roster = (struct wb_roster){.job = job,
				     .link = {link, WB_DROP_LINK_DOWN},
				     .nic = {nic, WB_DROP_QUEUE_FULL},
				     .indexes = json_object(),
				     .owners = wb_alloc(OWNERS, sizeof(*roster->owners))};
}

void wb_roster_close(struct wb_roster *roster)
{
	WB_EACH(member, roster->members)
		wb_station_free(member->station);
	free(roster->members.at);
	free(roster->owners);
	json_decref(roster->indexes);
}

static int32_t find_member(struct wb_roster *roster, const char *name)
{
	json_t *index = json_object_get(roster->indexes, name);
	struct wb_member member;
	struct wb_table *table;

	if (index)
		return (int32_t)json_integer_value(index);
	table = wb_job_table(roster->job, name, &member.epoch);
	if (!table)
		return NOBODY;
	member.station = wb_station_new(table, roster->link);
	wb_station_invent_macs(member.station);
	for (size_t i = 0; i < table->image.ports.count; i++) {
		if (table->image.ports.at[i].role == WB_ROLE_NIC) {
			member.station->outlets[i] = roster->nic;
			member.station->outlets[i].station = member.station;
		}
	}
	wb_job_unplug(member.station);
	json_object_set_new(roster->indexes, name, json_integer((json_int_t)roster->members.count));
	*WB_APPEND(roster->members) = member;
	return (int32_t)roster->members.count - 1;
}

struct wb_station *wb_roster_get(struct wb_roster *roster, const char *name)
{
	int32_t index = find_member(roster, name);

	return index == NOBODY ? NULL : roster->members.at[index].station;
}

struct wb_station *wb_roster_find(void *roster, uint64_t name)
{
	WB_EACH(member, ((struct wb_roster *)roster)->members)
		if (member->station->table->name_hash == name)
			return member->station;
	return NULL;
}

bool wb_roster_wire(struct wb_roster *roster, struct wb_outlet *outlet)
{
	const struct wb_port *port = wb_outlet_port(outlet);
	const json_t *cuts = json_object_get(roster->job->request, "cuts");

	if (outlet->peer)
		return true;
	if (json_object_get(cuts, wb_outlet_direction(outlet).s))
		return false;
	outlet->peer = wb_roster_get(roster, port->peer_node);
	if (outlet->peer)
		outlet->peer_port =
			(uint16_t)wb_image_port(&outlet->peer->table->image, port->peer_port);
	return outlet->peer != NULL;
}

static struct wb_owner find_owner(struct wb_roster *roster, struct wb_prefix address,
				  struct wb_prefix peer)
{
	struct wb_owner *cached = &roster->owners[wb_hash_ip(address.ip) % OWNERS];
	json_t *answer;

	if (wb_prefix_compare(&cached->address, &address) == 0)
		return *cached;
	answer = wb_job_ask(roster->job, json_pack("{ss ss}", "owner", wb_prefix_text(&address).s,
						   "peer", wb_prefix_text(&peer).s));
	*cached = (struct wb_owner){address, NOBODY, (int32_t)wb_json_number(answer, "epoch")};
	if (json_object_get(answer, "node"))
		cached->member = find_member(roster, wb_json_text(answer, "node"));
	json_decref(answer);
	return *cached;
}

/* A new table differs in its addresses alone, so the station keeps its wires and counters. */
static void refresh(struct wb_roster *roster, int32_t index, int32_t epoch)
{
	struct wb_member *member = index == NOBODY ? NULL : &roster->members.at[index];
	struct wb_table *table;

	if (!member || member->epoch >= epoch)
		return;
	table = wb_job_table(roster->job, wb_station_name(member->station), &member->epoch);
	if (!table)
		return;
	wb_table_free(member->station->table);
	member->station->table = table;
	wb_station_invent_macs(member->station);
	wb_job_unplug(member->station);
}

struct wb_station *wb_roster_sender(struct wb_roster *roster, struct wb_prefix src,
				    struct wb_prefix dst)
{
	struct wb_owner from = find_owner(roster, src, dst), to = find_owner(roster, dst, src);
	int32_t epoch = WB_MAX(from.epoch, to.epoch);

	refresh(roster, from.member, epoch);
	refresh(roster, to.member, epoch);
	return from.member == NOBODY || roster->job->failed
		       ? NULL
		       : roster->members.at[from.member].station;
}
