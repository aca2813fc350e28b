#include <waybill/sim.h>

static WB_SCHEMA(host_schema, struct wb_sim_host_spec, WB_PROPERTY(struct wb_sim_host_spec, name),
		 WB_PROPERTY(struct wb_sim_host_spec, address, .codec = &wb_address_codec));

/* As an array, since a million objects would take most of a gigabyte in each program. */
static json_t *write_flow(const void *value)
{
	const struct wb_sim_flow_spec *flow = value;

	return json_pack("[iiiii]", flow->src, flow->dst, flow->after[0], flow->after[1],
			 flow->reverse);
}

static bool read_flow(const json_t *json, void *value)
{
	struct wb_sim_flow_spec *flow = value;

	return json_unpack((json_t *)json, "[iiiii]", &flow->src, &flow->dst, &flow->after[0],
			   &flow->after[1], &flow->reverse) == 0;
}

static const struct wb_codec flow_codec = {write_flow, read_flow};

static WB_SCHEMA(schedule_schema, struct wb_schedule, WB_PROPERTY(struct wb_schedule, chunk),
		 WB_PROPERTY(struct wb_schedule, steps), WB_PROPERTY(struct wb_schedule, lag),
		 WB_PROPERTY(struct wb_schedule, mtu), WB_PROPERTY(struct wb_schedule, delay));

static WB_SCHEMA(request_schema, struct wb_sim_request,
		 WB_LIST_PROPERTY(struct wb_sim_request, hosts, .schema = &host_schema),
		 WB_LIST_PROPERTY(struct wb_sim_request, flows, .codec = &flow_codec),
		 WB_PROPERTY(struct wb_sim_request, schedule, .schema = &schedule_schema,
			     .flatten = true),
		 WB_PROPERTY(struct wb_sim_request, speed),
		 WB_PROPERTY(struct wb_sim_request, seed),
		 WB_PROPERTY(struct wb_sim_request, selective),
		 WB_PROPERTY(struct wb_sim_request, stall_limit),
		 WB_LIST_PROPERTY(struct wb_sim_request, cuts, .schema = &wb_cut_schema));

WB_SCHEMA(wb_sim_counts_schema, struct wb_sim_counts,
	  WB_PROPERTY(struct wb_sim_counts, totals, .schema = &wb_totals_schema, .flatten = true),
	  WB_LIST_PROPERTY(struct wb_sim_counts, links, .schema = &wb_link_totals_schema),
	  WB_PROPERTY(struct wb_sim_counts, marks), WB_PROPERTY(struct wb_sim_counts, pauses),
	  WB_PROPERTY(struct wb_sim_counts, trimmed), WB_PROPERTY(struct wb_sim_counts, delivered),
	  WB_PROPERTY(struct wb_sim_counts, reordered),
	  WB_PROPERTY(struct wb_sim_counts, retransmitted),
	  WB_PROPERTY(struct wb_sim_counts, timeouts), WB_PROPERTY(struct wb_sim_counts, cnps));

static WB_SCHEMA(result_schema, struct wb_sim_result,
		 WB_PROPERTY(struct wb_sim_result, counts, .schema = &wb_sim_counts_schema),
		 WB_LIST_PROPERTY(struct wb_sim_result, times));

const struct wb_job_type wb_sim_job = {"sim", &request_schema, &result_schema};
