#include "node.h"

#include <waybill/memory.h>

struct wb_station *wb_station_new(struct wb_table *table, struct wb_outlet outlet)
{
	struct wb_station *station = wb_alloc(1, sizeof(*station));
	size_t ports = table->image.ports.count;

	station->table = table;
	station->counters_size = wb_counters_size(ports, table->image.sids.count);
	station->counters = station->private_counters = wb_alloc(1, station->counters_size);
	station->outlets = wb_alloc(ports, sizeof(outlet));
	outlet.station = station;
	for (size_t i = 0; i < ports; i++)
		station->outlets[i] = outlet;
	return station;
}

void wb_station_free(struct wb_station *station)
{
	if (!station)
		return;
	wb_table_free(station->table);
	free(station->outlets);
	free(station->shapers);
	free(station->private_counters);
	free(station);
}

void wb_station_set_shaper(struct wb_station *station, unsigned port, struct wb_shaper *shaper)
{
	if (!station->shapers)
		station->shapers = wb_alloc(station->table->image.ports.count, sizeof(shaper));
	station->shapers[port] = shaper;
}

void wb_station_invent_macs(struct wb_station *station)
{
	for (size_t i = 0; i < station->table->image.ports.count; i++) {
		struct wb_egress *egress = &station->table->egress[i];

		if (wb_mac_is_zero(egress->macs.own))
			egress->macs.own =
				(struct wb_mac){{0x02, 0xff, 0, 0, (uint8_t)(i >> 8), (uint8_t)i}};
		if (wb_mac_is_zero(egress->macs.peer))
			egress->macs.peer =
				(struct wb_mac){{0x02, 0xff, 0, 1, (uint8_t)(i >> 8), (uint8_t)i}};
	}
}

struct wb_direction wb_outlet_direction(const struct wb_outlet *outlet)
{
	struct wb_direction name;

	snprintf(name.s, sizeof(name.s), "%s>%s", wb_station_name(outlet->station),
		 wb_outlet_port(outlet)->peer_node);
	return name;
}
