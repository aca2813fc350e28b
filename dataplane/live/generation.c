#include "generation.h"

#include <waybill/file.h>

#include "fault.h"
#include "link.h"
#include "waiting.h"

static uint64_t link_key(const char *node, const char *port)
{
	return wb_hash_pair(wb_hash_text(node), wb_hash_text(port));
}

static int by_key(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

struct wb_link *wb_world_link(const struct wb_world *world, uint64_t key)
{
	return bsearch(&key, world->links.at, world->links.count, sizeof(*world->links.at), by_key);
}

struct wb_station *wb_world_station(void *world, uint64_t name)
{
	const struct wb_world *searched = world;
	const struct wb_named *found = bsearch(&name, searched->by_name.at, searched->by_name.count,
					       sizeof(*found), by_key);

	return found ? found->station : NULL;
}

void wb_world_discard(const struct wb_world *world, uint64_t node, const struct wb_worker *worker,
		      struct rte_mbuf *m)
{
	const struct wb_station *station = wb_world_station((void *)world, node);

	if (station) {
		struct wb_counters *counters = wb_station_counters(station, worker->index);

		counters->queued--;
		counters->drops[WB_DROP_LINK_DOWN]++;
	}
	rte_pktmbuf_free(m);
}

static void add_station(struct wb_world *world, struct wb_table *table)
{
	struct wb_station *station =
		wb_station_new(table, (struct wb_outlet){.send = wb_link_send});

	*WB_APPEND(world->stations) = station;
	*WB_APPEND(world->by_name) = (struct wb_named){table->name_hash, station};
	world->generation = table->image.header->generation;
	world->layout =
		wb_hash_bytes(table->image.sids.at, table->image.sids.count * sizeof(struct wb_sid),
			      world->layout);
	for (size_t i = 0; i < table->image.ports.count; i++) {
		uint64_t key = link_key(wb_station_name(station), table->image.ports.at[i].name);

		*WB_APPEND(world->links) = (struct wb_link){key, &station->outlets[i]};
		world->layout = wb_hash_pair(world->layout, key);
	}
}

static bool load_images(struct wb_world *world, const char *bytes, size_t size,
			struct wb_error *err)
{
	size_t at = 0, images = 1;

	while (world->stations.count < images) {
		struct wb_table *table = wb_table_load(bytes + at, size - at, err);

		if (!table)
			return false;
		add_station(world, table);
		at += table->image.header->length;
		images = world->stations.count + table->image.header->followers;
	}
	return at == size || wb_fail(err, "the table is damaged: something follows its last image");
}

struct wb_world *wb_world_load(const char *path, struct wb_error *err)
{
	struct wb_world *world = wb_alloc(1, sizeof(*world));
	size_t size;
	char *bytes = wb_file_read(path, WB_MAX_IMAGE_BYTES, &size, err);
	bool loaded = bytes && (load_images(world, bytes, size, err) ||
				wb_fail_in(err, path, "%s", err->text));

	free(bytes);
	if (!loaded) {
		wb_world_free(world);
		return NULL;
	}
	qsort(world->by_name.at, world->by_name.count, sizeof(*world->by_name.at), by_key);
	qsort(world->links.at, world->links.count, sizeof(*world->links.at), by_key);
	WB_EACH(link, world->links)
		link->outlet->context = link;
	return world;
}

static bool plug_device(struct wb_world *world, struct wb_link *link, struct wb_devices *devices,
			struct wb_error *err)
{
	const struct wb_port *port = wb_outlet_port(link->outlet);
	struct wb_egress *egress = wb_link_egress(link);
	int number = wb_devices_get(devices, port, err);
	uint32_t mtu = number < 0 ? 0 : wb_device_mtu_for(devices->open.at[number], port, err);

	if (!mtu)
		return false;
	while (world->by_device.count <= (size_t)number)
		*WB_APPEND(world->by_device) = NULL;
	if (world->by_device.at[number])
		return wb_fail(err, "the port %s has the device %s too; give each its own",
			       wb_outlet_port(world->by_device.at[number]->outlet)->name,
			       port->device);
	world->by_device.at[number] = link;
	link->device = devices->open.at[number];
	if (link->device->polled)
		*WB_APPEND(world->polled) = link;
	else
		world->waits_on_descriptors = true;

	egress->max_frame = mtu + WB_ETHER_BYTES;
	if (wb_mac_is_zero(port->mac))
		egress->macs.own = link->device->mac;
	link->resolves = wb_mac_is_zero(port->peer_mac) &&
			 link->device->driver != WB_DRIVER_TC_NIC &&
			 (port->peer.length || port->addresses.count || port->role == WB_ROLE_NIC);
	link->outlet->hold = link->resolves ? wb_link_hold : NULL;
	return true;
}

static bool plug(struct wb_world *world, struct wb_link *link, struct wb_devices *devices,
		 struct wb_error *err)
{
	const struct wb_port *port = wb_outlet_port(link->outlet);
	const struct wb_link *far =
		wb_world_link(world, link_key(port->peer_node, port->peer_port));

	if (strcmp(port->device, WB_NO_DEVICE) == 0)
		return true;
	if (port->device[0] && !plug_device(world, link, devices, err))
		return false;
	if (!far)
		return link->device ||
		       wb_fail(err, "it has no device, and its peer is not in this process");
	if (!port->tc)
		link->outlet->hold = wb_link_degrade;
	if (wb_outlet_port(far->outlet)->tc)
		link->sender = far;
	link->outlet->peer = far->outlet->station;
	link->outlet->peer_port = wb_link_port(far);
	return true;
}

bool wb_world_connect(struct wb_world *world, struct wb_devices *devices, struct wb_error *err)
{
	WB_EACH(station, world->stations) {
		for (size_t i = 0; i < (*station)->table->image.ports.count; i++) {
			struct wb_outlet *outlet = &(*station)->outlets[i];

			if (!plug(world, outlet->context, devices, err))
				return wb_fail(err, "port %s of %s: %s",
					       wb_outlet_port(outlet)->name,
					       wb_station_name(*station), err->text);
		}
		wb_station_invent_macs(*station);
	}
	WB_EACH(link, world->links)
		if (link->resolves)
			wb_link_egress(link)->macs.peer = (struct wb_mac){0};
	/* In a lab, a tc placer's uplink has no carrier until its leaf has opened the far end. */
	WB_EACH(link, world->links)
		if (link->sender && link->sender->device)
			link->sender->device->ops->refresh(link->sender->device);
	return true;
}

bool wb_world_mirror(struct wb_world *world, struct wb_health *health, struct wb_error *err)
{
	WB_EACH(station, world->stations) {
		const struct wb_image_view *image = &(*station)->table->image;
		struct wb_device **devices = wb_alloc(image->ports.count, sizeof(*devices));
		struct wb_tc_mirror *mirror;
		bool wanted = false;

		for (size_t i = 0; i < image->ports.count; i++) {
			devices[i] =
				((const struct wb_link *)(*station)->outlets[i].context)->device;
			wanted |= image->ports.at[i].tc;
		}
		mirror = wanted ? wb_tc_mirror_new(*station, devices, health, err) : NULL;
		free(devices);
		if (mirror)
			*WB_APPEND(world->mirrors) = mirror;
		else if (wanted)
			return false;
	}
	return true;
}

void wb_world_inherit(struct wb_world *world, const struct wb_world *old)
{
	WB_EACH(link, world->links) {
		const struct wb_port *port = wb_outlet_port(link->outlet), *was;
		const struct wb_link *before = wb_world_link(old, link->key);

		if (!before)
			continue;
		was = wb_outlet_port(before->outlet);
		if (link->device && link->device == before->device &&
		    wb_mac_is_zero(port->peer_mac) && link->resolves == before->resolves &&
		    wb_prefix_compare(&port->peer, &was->peer) == 0)
			wb_egress_set_peer(wb_link_egress(link),
					   wb_egress_peer(wb_link_egress(before)));
		if (wb_link_port(link) == 0)
			memcpy(link->outlet->station->icmp_due, before->outlet->station->icmp_due,
			       sizeof(link->outlet->station->icmp_due));
	}
}

void wb_world_free(struct wb_world *world)
{
	if (!world)
		return;
	WB_EACH(mirror, world->mirrors)
		wb_tc_mirror_free(*mirror);
	free(world->mirrors.at);
	WB_EACH(station, world->stations)
		wb_station_free(*station);
	free(world->stations.at);
	free(world->by_name.at);
	free(world->links.at);
	free(world->by_device.at);
	free(world->polled.at);
	free(world);
}
