#include "virtual.h"

#include "control/fabric/names.h"
#include "dataplane/base/pages.h"
#include "dataplane/net/craft.h"
#include "dataplane/slow/probe.h"

#define WIRE_DELAY WB_MICROSECOND
#define START (1000 * WB_SECOND)

static bool is_before(const struct flight *a, const struct flight *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static void take_off(struct fabric *fabric, struct flight flight)
{
	size_t at = fabric->flights.count;

	flight.serial = fabric->serial++;
	*WB_APPEND(fabric->flights) = flight;
	for (; at && is_before(&flight, &fabric->flights.at[(at - 1) / 2]); at = (at - 1) / 2)
		fabric->flights.at[at] = fabric->flights.at[(at - 1) / 2];
	fabric->flights.at[at] = flight;
}

static struct flight take_first(struct fabric *fabric)
{
	struct flight *heap = fabric->flights.at, first = heap[0];
	size_t count = --fabric->flights.count, at = 0;

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
		if (!is_before(&heap[child], &heap[count]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[count];
	return first;
}

static struct node *node_of(const struct fabric *fabric, const struct wb_node *running)
{
	struct node *node = fabric->nodes.at;

	while (node->node != running)
		node++;
	return node;
}

static bool is_probe(const struct rte_mbuf *m)
{
	return wb_frame_ip(m)->v6.proto == WB_PROBE_PROTOCOL;
}

static bool happens(struct fabric *fabric, uint32_t chance)
{
	return chance && rig_between(&fabric->seed, 1, 1000) <= chance;
}

static void flip_payload_bit(struct fabric *fabric, struct rte_mbuf *m)
{
	uint32_t at = rig_between(&fabric->seed, WB_ETHER_BYTES + WB_OUTER_BYTES, m->data_len - 1);

	rte_pktmbuf_mtod(m, uint8_t *)[at] ^= 1u << rig_between(&fabric->seed, 0, 7);
}

static unsigned cross(struct wb_tx_port *tx_port, struct wb_worker *worker,
		      struct rte_mbuf **packets, unsigned count)
{
	struct fabric *fabric = worker->context;
	struct fault fault = ((const struct wire *)tx_port->context)->fault;

	for (unsigned i = 0; !fault.no_carrier && i < count; i++) {
		fabric->last_ev =
			rte_be_to_cpu_32(wb_frame_ip(packets[i])->v6.vtc_flow) & UINT16_MAX;
		if (fabric->placing_only || happens(fabric, fault.loss) ||
		    (fault.mtu && packets[i]->pkt_len > WB_ETHER_BYTES + fault.mtu)) {
			rte_pktmbuf_free(packets[i]);
			continue;
		}
		if (happens(fabric, fault.corruption))
			flip_payload_bit(fabric, packets[i]);
		take_off(fabric, (struct flight){fabric->now + WIRE_DELAY + fault.delay,
						 .packet = packets[i], tx_port});
	}
	return fault.no_carrier ? 0 : count;
}

static unsigned deliver(struct wb_tx_port *tx_port, struct wb_worker *worker,
			struct rte_mbuf **packets, unsigned count)
{
	((struct fabric *)worker->context)->delivered += count;
	rte_pktmbuf_free_bulk(packets, count);
	return count;
}

static void count_probe(struct wb_worker *worker, const struct wb_trace_event *trace_event)
{
	if (trace_event->event == WB_SENT && is_probe(trace_event->packet))
		node_of(worker->context, trace_event->at.node)->probes++;
}

static struct wb_node *find_node(void *context, uint64_t name)
{
	WB_EACH(node, ((struct fabric *)context)->nodes)
		if (node->node->table->name_hash == name)
			return node->node;
	return NULL;
}

static void add_node(struct fabric *fabric, struct wb_node_id id)
{
	struct wb_error err;
	struct wb_image *image = wb_config_compile(
		&fabric->config, wb_name_of_node(&fabric->config.fabric, id).s, &err);
	struct wb_table *table = image ? wb_table_load(image, image->length, &err) : NULL;
	struct wb_node *node;

	free(image);
	if (!table) {
		fail_msg("%s", err.text);
		abort();
	}
	node = wb_node_new(table, (struct wb_tx_port){deliver, WB_DROP_LINK_DOWN});
	wb_node_invent_macs(node);
	*WB_APPEND(fabric->nodes) = (struct node){id, node};
}

static void lay_wires(struct fabric *fabric, const struct node *lower, const struct node *upper)
{
	const struct wb_image_view *image = &lower->node->table->image;

	WB_EACH(port, image->ports) {
		struct wb_tx_port *up = &lower->node->tx_ports[port - image->ports.at], *down;

		if (strcmp(port->peer_node, wb_node_name(upper->node)) != 0)
			continue;
		up->peer = upper->node;
		up->peer_port = (uint16_t)wb_image_port(&up->peer->table->image, port->peer_port);
		down = &up->peer->tx_ports[up->peer_port];
		down->peer = lower->node;
		down->peer_port = (uint16_t)(port - image->ports.at);
		up->send = down->send = cross;
		*WB_APPEND(fabric->wires) = (struct wire){lower->id, upper->id, {up, down}};
	}
}

static void build(struct fabric *fabric)
{
	for (uint32_t tier = WB_HOST; tier < WB_TIERS; tier++)
		for (uint32_t plane = 0; plane < (tier ? fabric->clos->planes : 1); plane++)
			for (uint32_t i = 0; i < wb_clos_count(fabric->clos, tier); i++)
				add_node(fabric, (struct wb_node_id){tier, plane, i});
	WB_EACH(lower, fabric->nodes)
		WB_EACH(upper, fabric->nodes)
			if (upper->id.tier == lower->id.tier + 1)
				lay_wires(fabric, lower, upper);
	WB_EACH(wire, fabric->wires)
		wire->ends[0]->context = wire->ends[1]->context = wire;
	assert_int_equal(fabric->wires.count, wb_clos_links(fabric->clos));
}

struct fabric *fabric_new(void **state, const char *keys, uint64_t seed)
{
	struct fabric *fabric = wb_alloc(1, sizeof(*fabric));
	char *text =
		wb_format("fabric: test\nblock: fcbb:bb00::/32\nprobe_interval: 200us\n%s", keys);
	struct wb_error err;

	if (!wb_config_parse("test", text, strlen(text), &fabric->config, &err))
		fail_msg("%s", err.text);
	free(text);
	fabric->clos = &fabric->config.fabric.clos;
	fabric->now = START;
	fabric->seed = seed;
	build(fabric);
	fabric->prober = wb_prober_new((uint64_t[]){rig_random(&seed), 1});
	fabric->prober->is_live = true;
	fabric->worker = wb_worker_new(0, *state, wb_pages_sparse(sizeof(struct wb_flows)), &err);
	fabric->worker->context = fabric;
	wb_prober_start(fabric->prober, fabric->worker, find_node, fabric);
	WB_EACH(node, fabric->nodes)
		wb_prober_set_table(fabric->prober, node->node, fabric->now);
	return fabric;
}

void fabric_free(struct fabric *fabric)
{
	WB_EACH(flight, fabric->flights)
		rte_pktmbuf_free(flight->packet);

	WB_EACH(node, fabric->nodes)
		wb_node_free(node->node);
	wb_pages_free(fabric->worker->burst->node.flows);
	wb_worker_free(fabric->worker);
	wb_pages_free(fabric->prober);
	wb_config_free(&fabric->config);
	free(fabric->flights.at);
	free(fabric->nodes.at);
	free(fabric->wires.at);
	free(fabric);
}

void fabric_inject(struct fabric *fabric, struct wb_tx_port *from, struct rte_mbuf *packet)
{
	fabric->worker->burst->now = fabric->now;
	wb_worker_receive(fabric->worker, (struct wb_arrival){from->peer, from->peer_port}, &packet,
			  1);
}

static void land(struct fabric *fabric, struct flight flight)
{
	const struct node *host =
		flight.from->peer->table->is_placer ? node_of(fabric, flight.from->peer) : NULL;

	if (host && host->stalled_until > fabric->now) {
		flight.time = host->stalled_until;
		take_off(fabric, flight);
	} else if (!host || !fabric->intercept || !is_probe(flight.packet) ||
		   !fabric->intercept(fabric, &flight)) {
		fabric_inject(fabric, flight.from, flight.packet);
	}
}

static void probe(struct fabric *fabric)
{
	fabric->worker->burst->now = fabric->now;
	fabric->worker->observe = count_probe;
	wb_prober_poll(fabric->prober, fabric->worker);
	fabric->worker->observe = NULL;
}

void fabric_run(struct fabric *fabric, uint64_t duration)
{
	uint64_t end = fabric->now + duration;

	for (;;) {
		uint64_t landing = fabric->flights.count ? fabric->flights.at[0].time : UINT64_MAX;
		uint64_t next = WB_MIN(landing, fabric->prober->due);

		/* After a stall both are due, and the prober going first is the harder case. */
		if (wb_prober_is_due(fabric->prober, fabric->now))
			probe(fabric);
		else if (landing <= fabric->now)
			land(fabric, take_first(fabric));
		else if (next <= end)
			fabric->now = next;
		else
			break;
	}
	fabric->now = end;
}

static union wb_ip address_of(const struct fabric *fabric, uint32_t host)
{
	struct wb_host_addresses addresses;

	wb_fabric_addresses(&fabric->config.fabric, host, &addresses);
	return addresses.at[addresses.at[0].address.family != WB_IPV6].address.ip;
}

uint32_t fabric_send(struct fabric *fabric, struct flow flow)
{
	struct rte_mbuf *m = rte_pktmbuf_alloc(fabric->worker->pool);

	assert_non_null(m);
	wb_craft_roce(m, &(struct wb_roce_packet){WB_IPV6, address_of(fabric, flow.src),
						  address_of(fabric, flow.dst),
						  (uint16_t)(49152 + flow.number), 2 + flow.number,
						  128});
	fabric->last_ev = NOT_SENT;
	fabric->worker->burst->now = fabric->now;
	wb_worker_receive(fabric->worker, (struct wb_arrival){fabric->nodes.at[flow.src].node}, &m,
			  1);
	return fabric->last_ev;
}

uint32_t fabric_place(struct fabric *fabric, struct flow flow)
{
	fabric->placing_only = true;
	fabric_send(fabric, flow);
	fabric->placing_only = false;
	return fabric->last_ev;
}

uint32_t fabric_parts(const struct fabric *fabric)
{
	return (uint32_t)(fabric->wires.count + wb_clos_switches(fabric->clos));
}

const struct node *fabric_switch(const struct fabric *fabric, uint32_t part)
{
	if (part < fabric->wires.count)
		return NULL;
	return &fabric->nodes.at[wb_clos_count(fabric->clos, WB_HOST) + part - fabric->wires.count];
}

void fabric_break(struct fabric *fabric, uint32_t part, struct fault fault)
{
	const struct node *node = fabric_switch(fabric, part);

	WB_EACH(wire, fabric->wires) {
		if (node ? !wb_id_equal(wire->lower, node->id) &&
				    !wb_id_equal(wire->upper, node->id)
			 : wire != &fabric->wires.at[part])
			continue;
		wire->fault = fault;
		for (int end = 0; end < 2; end++)
			wire->ends[end]->peer->table->ingress[wire->ends[end]->peer_port].down =
				fault.no_carrier;
	}
}

struct wire *fabric_wire(const struct fabric *fabric, struct wb_node_id a, struct wb_node_id b)
{
	WB_EACH(wire, fabric->wires)
		if (wb_id_equal(wire->lower, a.tier < b.tier ? a : b) &&
		    wb_id_equal(wire->upper, a.tier < b.tier ? b : a))
			return wire;
	return NULL;
}

uint32_t fabric_hop(const struct fabric *fabric, struct flow flow, uint32_t ev, unsigned hop)
{
	struct wb_walk walk = wb_clos_walk(fabric->clos, flow.src, flow.dst, ev);

	return (uint32_t)(fabric_wire(fabric, walk.hops[hop], walk.hops[hop + 1]) -
			  fabric->wires.at);
}

uint32_t fabric_paths(const struct fabric *fabric, struct flow flow)
{
	return wb_clos_paths(fabric->clos, wb_clos_distance(fabric->clos, flow.src, flow.dst));
}

bool fabric_path_is_sound(const struct fabric *fabric, struct flow flow, uint32_t ev)
{
	struct wb_walk walk = wb_clos_walk(fabric->clos, flow.src, flow.dst, ev);

	for (unsigned hop = 0; hop + 1 < walk.count; hop++)
		if (is_faulty(fabric_wire(fabric, walk.hops[hop], walk.hops[hop + 1])))
			return false;
	return true;
}
