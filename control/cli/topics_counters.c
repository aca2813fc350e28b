/* The topics that come straight from the counters. */
#include "topics.h"

static void add_ports(const struct wb_snapshot *snapshot, const struct wb_node_state *node,
		      struct wb_counters *counters, json_t *rows)
{
	for (uint32_t i = 0; i < node->ports; i++) {
		const struct wb_port_state *port = &wb_state_ports(snapshot->state, node)[i];
		const struct wb_port_counters *count = &counters->ports[i];

		json_array_append_new(
			rows,
			json_pack("{ss ss so ss sb ss so si ss ss sI sI sI sI sI}", "node",
				  node->name, "name", port->name, "device",
				  wb_json_bytes(port->device), "peer_node", port->peer_node, "up",
				  port->up, "state", port->up ? "up" : "down", "fault",
				  wb_json_bytes(port->fault), "mtu", port->mtu, "mac",
				  wb_mac_text(port->mac).s, "peer_mac",
				  wb_mac_is_zero(port->peer_mac) ? "unresolved"
								 : wb_mac_text(port->peer_mac).s,
				  "rx_packets", (json_int_t)count->rx_packets, "rx_bytes",
				  (json_int_t)count->rx_bytes, "tx_packets",
				  (json_int_t)count->tx_packets, "tx_bytes",
				  (json_int_t)count->tx_bytes, "missed", (json_int_t)port->missed));
	}
}

const struct wb_topic wb_ports_topic = {
	"ports",
	"ports",
	"No ports.",
	(const struct wb_column[]){
		{"node", "NODE"},
		{"name", "PORT"},
		{"device", "DEVICE"},
		{"state", "STATE"},
		{"peer_mac", "NEIGHBOUR"},
		{"rx_packets", "IN", WB_AS_COUNT},
		{"rx_bytes", "BYTES", WB_AS_BYTES},
		{"tx_packets", "OUT", WB_AS_COUNT},
		{"tx_bytes", "BYTES", WB_AS_BYTES},
		{"missed", "MISSED", WB_AS_COUNT},
		{"fault", "FAULT"},
		{0},
	},
	add_ports,
};

static void add_queues(const struct wb_snapshot *snapshot, const struct wb_node_state *node,
		       struct wb_counters *counters, json_t *rows)
{
	for (uint32_t i = 0; i < node->ports; i++) {
		const struct wb_port_state *port = &wb_state_ports(snapshot->state, node)[i];
		const struct wb_port_counters *count = &counters->ports[i];

		if (port->has_queues)
			json_array_append_new(
				rows,
				json_pack("{ss ss sI sI sI sI sI sI}", "node", node->name, "port",
					  port->name, "backlog", (json_int_t)count->backlog,
					  "marked", (json_int_t)count->marked, "trimmed",
					  (json_int_t)count->trimmed, "pauses_sent",
					  (json_int_t)count->pauses_sent, "pauses_received",
					  (json_int_t)count->pauses_received, "pauses_ignored",
					  (json_int_t)count->pauses_ignored));
	}
}

const struct wb_topic wb_queues_topic = {
	"queues",
	"queues",
	"No port has queues. The key 'queues' gives them some.",
	(const struct wb_column[]){
		{"node", "NODE"},
		{"port", "PORT"},
		{"backlog", "WAITING", WB_AS_BYTES},
		{"marked", "MARKED", WB_AS_COUNT},
		{"trimmed", "TRIMMED", WB_AS_COUNT},
		{"pauses_sent", "PAUSES SENT", WB_AS_COUNT},
		{"pauses_received", "RECEIVED", WB_AS_COUNT},
		{"pauses_ignored", "IGNORED BY WATCHDOG", WB_AS_COUNT},
		{0},
	},
	add_queues,
};

static void add_sids(const struct wb_snapshot *snapshot, const struct wb_node_state *node,
		     struct wb_counters *counters, json_t *rows)
{
	for (uint32_t i = 0; i < node->sids; i++) {
		const struct wb_sid *sid = &wb_state_sids(snapshot->state, node)[i];

		json_array_append_new(
			rows,
			json_pack("{ss ss ss ss* sI}", "node", node->name, "sid",
				  wb_prefix_text(&sid->prefix).s, "action",
				  wb_action_names[sid->action], "port",
				  wb_action_has_port(sid->action)
					  ? wb_state_ports(snapshot->state, node)[sid->port].name
					  : NULL,
				  "packets",
				  (json_int_t)wb_sid_counters(counters, node->ports)[i]));
	}
}

const struct wb_topic wb_sids_topic = {
	"sids",
	"sids",
	"No SIDs.",
	(const struct wb_column[]){
		{"node", "NODE"},
		{"sid", "SID"},
		{"action", "ACTION"},
		{"port", "PORT"},
		{"packets", "PACKETS", WB_AS_COUNT},
		{0},
	},
	add_sids,
};

static void add_drops(const struct wb_snapshot *snapshot, const struct wb_node_state *node,
		      struct wb_counters *counters, json_t *rows)
{
	for (enum wb_drop reason = WB_DROP_NONE + 1; reason < WB_DROP_END; reason++) {
		const struct wb_loss *loss = wb_state_loss(snapshot->state, node, reason);
		json_t *row;

		if (!counters->drops[reason])
			continue;
		row = json_pack("{ss ss sI ss}", "node", node->name, "reason", wb_drop_name(reason),
				"packets", (json_int_t)counters->drops[reason], "meaning",
				wb_drop_help(reason));
		if (loss)
			wb_loss_to_json(snapshot->state, node, loss, row);
		json_array_append_new(rows, row);
	}
}

const struct wb_topic wb_drops_topic = {
	"drops",
	"drops_by_node",
	"No drops.",
	(const struct wb_column[]){
		{"node", "NODE"},
		{"reason", "DROP"},
		{"packets", "PACKETS", WB_AS_COUNT},
		{"source", "LATEST FROM"},
		{"destination", "TO"},
		{"meaning", "MEANING"},
		{0},
	},
	add_drops,
};
