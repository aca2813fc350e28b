#include <waybill/trace.h>

static WB_SCHEMA(request_schema, struct wb_trace_request,
		 WB_PROPERTY(struct wb_trace_request, node),
		 WB_PROPERTY(struct wb_trace_request, src, .codec = &wb_address_codec),
		 WB_PROPERTY(struct wb_trace_request, dst, .codec = &wb_address_codec),
		 WB_PROPERTY(struct wb_trace_request, length),
		 WB_LIST_PROPERTY(struct wb_trace_request, source_ports),
		 WB_LIST_PROPERTY(struct wb_trace_request, cuts, .schema = &wb_cut_schema));

static const char *action_of(const struct wb_trace_hop *hop)
{
	if (!hop->out_port.s[0])
		return "drop";
	if (strcmp(hop->in_port.s, "nic") == 0)
		return "encap";
	if (strcmp(hop->out_port.s, "nic") == 0)
		return "decap";
	return strcmp(hop->address.s, hop->out_address.s) != 0 ? "shift" : "route";
}

static char *action_cell(const void *hop)
{
	return wb_format("%s", action_of(hop));
}

WB_SCHEMA(wb_trace_hop_schema, struct wb_trace_hop,
	  WB_PROPERTY(struct wb_trace_hop, node, .heading = "NODE"),
	  WB_PROPERTY(struct wb_trace_hop, in_port, .heading = "DOES", .cell = action_cell),
	  WB_PROPERTY(struct wb_trace_hop, address), WB_PROPERTY(struct wb_trace_hop, hop_limit),
	  WB_PROPERTY(struct wb_trace_hop, out_address, .omit_empty = true,
		      .heading = "LEAVES WITH DESTINATION"),
	  WB_PROPERTY(struct wb_trace_hop, out_port, .omit_empty = true, .heading = "ON PORT"),
	  WB_OPTIONAL_PROPERTY(struct wb_trace_hop, out_hop_limit));

static const char *const drop_names[] = {"none",
#define X(constant, name, help) name,
					 WB_DROP_LIST(X)
#undef X
						 NULL};

WB_SCHEMA(wb_trace_schema, struct wb_trace, WB_PROPERTY(struct wb_trace, delivered),
	  WB_PROPERTY(struct wb_trace, repair, .omit_empty = true),
	  WB_LIST_PROPERTY(struct wb_trace, hops, .schema = &wb_trace_hop_schema),
	  WB_OPTIONAL_PROPERTY(struct wb_trace, ev),
	  WB_OPTIONAL_PROPERTY(struct wb_trace, drop, .names = drop_names));

static WB_SCHEMA(result_schema, struct wb_trace_result,
		 WB_LIST_PROPERTY(struct wb_trace_result, traces, .schema = &wb_trace_schema),
		 WB_PROPERTY(struct wb_trace_result, delivered));

const struct wb_job_type wb_trace_job = {"trace", &request_schema, &result_schema};
