#include "operands.h"

#include "control/fabric/names.h"

bool wb_need_fabric(struct wb_call *call, const struct wb_config *config)
{
	return config->is_fabric ||
	       wb_fail_in(call->err, call->operands.at[0],
			  "this is a node file; give %s a fabric file", call->verb->name);
}

bool wb_find_hosts(const struct wb_fabric *fabric, const char *const names[2], uint32_t *src,
		   uint32_t *dst, struct wb_error *err)
{
	return wb_fabric_find_host(fabric, names[0], src, err) &&
	       wb_fabric_find_host(fabric, names[1], dst, err) &&
	       (*src != *dst || wb_fail(err, "%s is both source and destination; name two hosts",
					wb_name_of_host(fabric, *src).s));
}

bool wb_find_pair(struct wb_call *call, const struct wb_config *config, uint32_t *src,
		  uint32_t *dst)
{
	return wb_need_fabric(call, config) &&
	       wb_find_hosts(&config->fabric, call->operands.at + 1, src, dst, call->err);
}
