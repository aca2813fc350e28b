#include "link.h"

#include "fault.h"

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
	wb_link_set_fault(link, fault);
	WB_WRITE(link->tx_port->refusal, up ? WB_DROP_QUEUE_FULL : WB_DROP_LINK_DOWN);
	WB_WRITE(link->up, up);
	WB_WRITE(link->tx_port->node->table->ingress[wb_link_port(link)].down, !up);
	return up != was_up;
}
