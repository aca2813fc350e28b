/* A DPDK port: a PCI device, a virtual device, or a kernel interface through AF_XDP. */
#include <rte_dev.h>
#include <rte_ethdev.h>

#include <waybill/memory.h>

#include "device.h"
#include "interface.h"
#include "kernel_frame.h"
#include "pool.h"
#include "segv_trap.h"

#define DESCRIPTORS 1024
#define FRAME_OVERHEAD 26 /* an Ethernet header, two tags and a check sequence */
#define XDP_FRAME 3572
#define MEMIF_SLOT RTE_ALIGN_CEIL(WB_MAX_MTU + FRAME_OVERHEAD, 64)
#define RECEIVE_BURST 64

struct ethdev {
	struct wb_device device;
	uint16_t id;
	bool probed, is_veth;
	unsigned workers, receive_queues, send_queues;
	bool is_memif;
	struct rte_mempool *pool;
};

struct transfer {
	uint16_t port, queue, count;
	struct rte_mbuf **packets;
};

static void receive_burst(void *argument)
{
	struct transfer *burst = argument;

	burst->count = rte_eth_rx_burst(burst->port, burst->queue, burst->packets, RECEIVE_BURST);
}

static void send_burst(void *argument)
{
	struct transfer *burst = argument;

	burst->count = rte_eth_tx_burst(burst->port, burst->queue, burst->packets, burst->count);
}

/* Queue 0 is the device's owner's, so that devices with few queues do not all load one worker. */
static unsigned queue_of(const struct ethdev *port, unsigned worker)
{
	return worker >= port->device.owner ? worker - port->device.owner
					    : worker + port->workers - port->device.owner;
}

static void receive_frames(struct wb_device *device, unsigned worker, struct wb_receiver *receiver)
{
	const struct ethdev *port = (struct ethdev *)device;
	unsigned queue = queue_of(port, worker);
	struct transfer burst = {port->id, (uint16_t)queue, 0, receiver->packets};

	if (queue >= port->receive_queues)
		return;
	if (port->is_memif)
		wb_segv_trap_call(receive_burst, &burst);
	else
		receive_burst(&burst);
	receiver->count = burst.count;
	for (unsigned i = 0; port->is_veth && i < receiver->count; i++)
		wb_kernel_finish_unmarked(receiver->packets[i]);
}

static unsigned send_frames(struct wb_device *device, unsigned worker, struct rte_mbuf **packets,
			    unsigned count)
{
	struct ethdev *port = (struct ethdev *)device;
	struct transfer burst = {port->id, (uint16_t)queue_of(port, worker), (uint16_t)count,
				 packets};

	/* An abandoned burst counts as taken, since the driver may have freed any part of it. */
	if (port->is_memif)
		wb_segv_trap_call(send_burst, &burst);
	else
		send_burst(&burst);
	return burst.count;
}

static void refresh(struct wb_device *device)
{
	const struct ethdev *port = (struct ethdev *)device;
	struct wb_interface interface;
	struct rte_eth_stats stats;
	struct rte_eth_link link;

	device->up = rte_eth_link_get_nowait(port->id, &link) == 0 && link.link_status;
	if (rte_eth_stats_get(port->id, &stats) == 0)
		device->missed = stats.imissed + stats.rx_nombuf;
	/* The AF_XDP driver reports neither. */
	if (device->interface[0] && wb_interface_read(device->interface, &interface)) {
		device->up = interface.enabled && interface.has_carrier;
		device->mtu = RTE_MIN(interface.mtu, (uint32_t)WB_XDP_MAX_MTU);
	}
}

/* The pool stays, because its mbufs may still wait in another port's queue. */
static void close_port(struct wb_device *device)
{
	const struct ethdev *port = (struct ethdev *)device;
	struct rte_eth_dev_info info;

	if (!port->probed || rte_eth_dev_info_get(port->id, &info) != 0)
		return;
	rte_eth_dev_stop(port->id);
	rte_eth_dev_close(port->id);
	rte_dev_remove(info.device);
}

static bool is_memif_server(const struct ethdev *port)
{
	return port->is_memif && strstr(port->device.name, "role=server");
}

/*
 * A memif's client sizes the slots of both rings. A frame must fit one: the driver leaves a slot
 * marked as continued, and garbles the short frame that has it next time round.
 */
static char *arguments_of(const struct ethdev *port, const struct wb_device_request *request)
{
	const char *name = port->device.name;

	if (port->device.interface[0])
		return wb_format("net_af_xdp%u,iface=%s,queue_count=%u", request->number, name,
				 request->workers);
	if (port->is_memif && !is_memif_server(port) && !strstr(name, "bsize="))
		return wb_format("%s,bsize=%d", name, MEMIF_SLOT);
	return wb_format("%s", name);
}

static uint32_t buffer_size(const struct ethdev *port)
{
	if (port->device.interface[0])
		return XDP_FRAME;
	/* As a server, the driver copies a whole slot into one buffer without a check. */
	if (is_memif_server(port))
		return MEMIF_SLOT;
	return RTE_MAX(port->device.mtu + FRAME_OVERHEAD, (uint32_t)RTE_MBUF_DEFAULT_DATAROOM);
}

static bool probe(struct ethdev *port, const struct wb_device_request *request,
		  struct wb_error *err)
{
	const char *name = port->device.name;
	char *args = arguments_of(port, request);
	bool known[RTE_MAX_ETHPORTS];

	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		known[id] = rte_eth_dev_is_valid_port(id);
	rte_dev_probe(args);
	free(args);
	for (port->id = 0; port->id < RTE_MAX_ETHPORTS; port->id++)
		if (!known[port->id] && rte_eth_dev_is_valid_port(port->id))
			return port->probed = true;
	if (rte_eth_dev_count_total() == RTE_MAX_ETHPORTS)
		return wb_fail(err, "this DPDK has room for %d ports; use fewer", RTE_MAX_ETHPORTS);
	return wb_fail(err, "DPDK cannot open %s; --verbose shows why%s", name,
		       port->device.interface[0]
			       ? ", and `ip link set IF xdp off` clears what a killed run left"
			       : "");
}

static bool configure(struct ethdev *port, const struct rte_eth_dev_info *info, bool is_pci)
{
	struct rte_eth_conf conf = {.txmode.offloads =
					    info->tx_offload_capa & RTE_ETH_TX_OFFLOAD_MULTI_SEGS};

	/* Virtual devices take their frame size from their arguments, and some reject an MTU. */
	if (is_pci) {
		conf.rxmode.mtu = port->device.mtu;
		conf.rxmode.offloads = info->rx_offload_capa & RTE_ETH_RX_OFFLOAD_SCATTER;
	}
	/* Each path has an outer address of its own, so hashing addresses spreads tunnels too. */
	conf.rx_adv_conf.rss_conf.rss_hf =
		info->flow_type_rss_offloads & (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP);
	if (port->receive_queues > 1 && conf.rx_adv_conf.rss_conf.rss_hf)
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
	else
		conf.rx_adv_conf.rss_conf.rss_hf = 0;
	return rte_eth_dev_configure(port->id, (uint16_t)port->receive_queues,
				     (uint16_t)port->send_queues, &conf) == 0;
}

/* The two ends of a memif must agree on their queues, and only one queue is sure to. */
static void count_queues(struct ethdev *port, const struct rte_eth_dev_info *info,
			 const struct wb_device_request *request)
{
	port->workers = request->workers;
	port->device.owner = request->number % port->workers;
	port->receive_queues = RTE_MIN(port->workers, port->is_memif ? 1u : info->max_rx_queues);
	port->send_queues =
		port->is_memif || info->max_tx_queues < port->workers ? 1 : port->workers;
	port->device.has_single_queue = port->send_queues < port->workers;
}

static bool start(struct ethdev *port, const struct wb_device_request *request,
		  struct wb_error *err)
{
	uint16_t receive = DESCRIPTORS, send = DESCRIPTORS;
	int socket = rte_eth_dev_socket_id(port->id);
	const char *name = port->device.name;
	struct rte_eth_dev_info info = {0};
	bool ready, is_pci = wb_device_kind(request->port) == WB_DEVICE_PCI;

	rte_eth_dev_info_get(port->id, &info);
	if (info.max_tx_queues == 0)
		return wb_fail(err, "%s cannot send; give it a transmit queue in its arguments",
			       name);
	if (is_pci && info.max_mtu < port->device.mtu)
		return wb_fail(err, "%s carries an MTU of %u at most; lower 'mtu'", name,
			       info.max_mtu);
	count_queues(port, &info, request);
	if (port->is_memif)
		wb_segv_trap_install();
	ready = configure(port, &info, is_pci) &&
		rte_eth_dev_adjust_nb_rx_tx_desc(port->id, &receive, &send) == 0;

	/* Enough to fill its own queues and several other ports' transmit queues. */
	port->pool =
		wb_pool_new((struct wb_pool_shape){request->workers * (receive + 6u * send) + 1023,
						   buffer_size(port), .socket = socket,
						   .for_driver = port->device.interface[0]},
			    err);
	if (!port->pool)
		return false;
	for (uint16_t queue = 0; ready && queue < port->send_queues; queue++)
		ready = rte_eth_tx_queue_setup(port->id, queue, send, socket, NULL) == 0;
	for (uint16_t queue = 0; ready && queue < port->receive_queues; queue++)
		ready = rte_eth_rx_queue_setup(port->id, queue, receive, socket, NULL,
					       port->pool) == 0;
	if (!ready || rte_eth_dev_start(port->id) != 0)
		return wb_fail(err, "DPDK cannot start %s; --verbose shows why", name);
	rte_eth_promiscuous_enable(port->id);
	rte_eth_macaddr_get(port->id, (struct rte_ether_addr *)&port->device.mac);
	return true;
}

struct wb_device *wb_ethdev_open(const struct wb_device_request *request, struct wb_error *err)
{
	static const struct wb_device_ops ops = {receive_frames, send_frames, refresh, close_port};
	struct ethdev *port = (struct ethdev *)wb_device_new(sizeof(*port), &ops, request->port);
	struct wb_interface interface;

	port->device.polled = true;
	port->is_memif = strncmp(port->device.name, "net_memif", strlen("net_memif")) == 0;
	port->device.mtu = request->port->mtu;
	if (wb_device_kind(request->port) == WB_DEVICE_XDP)
		snprintf(port->device.interface, sizeof(port->device.interface), "%.15s",
			 port->device.name);
	port->is_veth = wb_interface_read(port->device.interface, &interface) && interface.is_veth;
	if (probe(port, request, err) && start(port, request, err))
		return &port->device;
	wb_device_close(&port->device);
	return NULL;
}
