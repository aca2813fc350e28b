#include "topology.h"

void wb_roster_open(struct wb_roster *roster, struct wb_job *job, wb_send_fn *link, wb_send_fn *nic)
{
	*roster = (struct wb_roster){
		.job = job, .link = {link, WB_DROP_LINK_DOWN}, .nic = {nic, WB_DROP_QUEUE_FULL}};
}

void wb_roster_close(struct wb_roster *roster)
{
	WB_EACH(member, roster->members)
		wb_station_free(member->station);
	free(roster->members.at);
	wb_intern_free(&roster->indexes);
}

struct wb_station *wb_roster_find(void *roster, uint64_t name)
{
	const struct wb_roster *own = roster;
	uint32_t index;

	return wb_intern_find(&own->indexes, &name, sizeof(name), &index)
		       ? own->members.at[index].station
		       : NULL;
}

struct wb_station *wb_roster_get(struct wb_roster *roster, const char *name)
{
	uint64_t hash = wb_hash_text(name);
	struct wb_station *station = wb_roster_find(roster, hash);
	struct wb_table *table;

	if (station)
		return station;
	table = wb_job_table(roster->job, name,
			     roster->hosts ? wb_hosts_peers(roster->hosts, name) : NULL);
	if (!table)
		return NULL;
	station = wb_station_new(table, roster->link);
	wb_station_invent_macs(station);
	for (size_t i = 0; i < table->image.ports.count; i++) {
		if (table->image.ports.at[i].role == WB_ROLE_NIC) {
			station->outlets[i] = roster->nic;
			station->outlets[i].station = station;
		}
	}
	wb_job_unplug(station);
	wb_intern(&roster->indexes, &hash, sizeof(hash), roster->members.count);
	WB_APPEND(roster->members)->station = station;
	return station;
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
