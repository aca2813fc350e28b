#include "rebalance.h"

#include "query.h"

/* A node that does not know this query replies with a health report, which has no such count. */
#define NO_COUNT UINT64_MAX

WB_SCHEMA(wb_fleet_rebalance_schema, struct wb_fleet_rebalance,
	  WB_PROPERTY(struct wb_fleet_rebalance, total, .schema = &wb_rebalance_result_schema,
		      .flatten = true),
	  WB_LIST_PROPERTY(struct wb_fleet_rebalance, unresponsive, .key = "unheard"));

static void add_reply(struct wb_fleet_rebalance *result, const struct wb_replies *replies,
		      const struct wb_node_status *node)
{
	struct wb_rebalance_result reply = {.queue_pairs = NO_COUNT};
	struct wb_error ignored;

	if (wb_reply_read(replies, node, &wb_rebalance_result_schema, &reply, &ignored) &&
	    reply.queue_pairs != NO_COUNT)
		result->total.queue_pairs += reply.queue_pairs;
	else if (node->state == WB_NODE_ABSENT ? !node->stopped.value : wb_node_is_forwarding(node))
		wb_strings_add(&result->unresponsive, node->node);
	WB_EACH(qp, reply.moved)
		*WB_APPEND(result->total.moved) = *qp;
	WB_EACH(qp, reply.stayed)
		*WB_APPEND(result->total.stayed) = *qp;
	wb_schema_free(&wb_rebalance_result_schema, &reply);
}

static bool add_replies(struct wb_fleet_rebalance *result, const struct wb_query *query,
			const struct wb_replies *replies, struct wb_error *err)
{
	size_t addressed = 0;

	WB_EACH(node, replies->status.nodes) {
		if (wb_query_addresses(query, node->node)) {
			add_reply(result, replies, node);
			addressed++;
		}
	}
	return addressed ||
	       wb_fail(err,
		       "the fleet has no %s; `waybill show nodes` lists those that have joined",
		       query->nodes.present ? "such node" : "nodes");
}

bool wb_fleet_rebalance(struct wb_fleet *fleet, const struct wb_rebalance_options *options,
			struct wb_fleet_rebalance *result, struct wb_error *err)
{
	struct wb_query query = {.nodes.present = options->node != NULL,
				 .rebalance = {*options, true}};
	struct wb_replies replies;
	bool done;

	*result = (struct wb_fleet_rebalance){0};
	if (options->node)
		wb_strings_add(&query.nodes.value, options->node);
	fleet->timeout += options->within;
	done = wb_query_run(fleet, &query, &replies, err) &&
	       add_replies(result, &query, &replies, err);
	wb_replies_free(&replies);
	wb_strings_free(&query.nodes.value);
	return done;
}
