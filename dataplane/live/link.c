#include "link.h"

#include <waybill/channel.h>

#define CERTAIN (UINT64_C(1) << 32)

unsigned wb_link_send(struct wb_tx_port *tx_port, struct wb_worker *worker,
		      struct rte_mbuf **packets, unsigned count)
{
	struct wb_link *link = tx_port->context;

	if (unlikely(!WB_READ(link->up)))
		return 0;
	if (link->device)
		return link->device->ops->send(link->device, worker->index, packets, count);
	return wb_wire_send(tx_port, worker, packets, count);
}

static void keep_nothing(struct wb_stage *stage, struct wb_burst *burst, unsigned port)
{
}

const struct wb_stage_ops wb_single_queue_stage = {sizeof(struct wb_stage), .pass = keep_nothing};

const json_t *wb_link_fault(const struct wb_link *link, const json_t *faults)
{
	if (json_object_size(faults) == 0)
		return NULL;
	return json_object_get(faults, wb_tx_port_direction(link->tx_port).s);
}

static uint64_t chance(const json_t *fault, const char *key)
{
	return (uint64_t)(json_number_value(json_object_get(fault, key)) * CERTAIN);
}

static void set_fault(struct wb_link *link, const json_t *fault)
{
	WB_WRITE(link->fault.loss, chance(fault, "loss"));
	WB_WRITE(link->fault.corruption, chance(fault, "corrupt"));
	WB_WRITE(link->fault.delay, (uint64_t)wb_json_number(fault, "delay"));
	WB_WRITE(link->fault.mtu, (uint64_t)wb_json_number(fault, "mtu"));
}

bool wb_link_update(struct wb_link *link, const json_t *faults)
{
	const json_t *fault = wb_link_fault(link, faults);
	bool was_up = link->up;
	bool up = (link->device ? link->device->up : link->tx_port->peer != NULL) &&
		  !json_is_true(json_object_get(fault, "carrier"));

	if (link->device)
		WB_WRITE(wb_link_egress(link)->max_frame,
			 WB_ETHER_BYTES + WB_MAX(WB_MIN(link->device->mtu,
							wb_tx_port_config(link->tx_port)->mtu),
						 (uint32_t)WB_MIN_MTU));
	set_fault(link, fault);
	WB_WRITE(link->tx_port->refusal, up ? WB_DROP_QUEUE_FULL : WB_DROP_LINK_DOWN);
	WB_WRITE(link->up, up);
	WB_WRITE(link->tx_port->node->table->ingress[wb_link_port(link)].down, !up);
	return up != was_up;
}
