#include "policies.h"

static void add_policy(struct wb_live_policies *policies, const struct wb_image_view *image,
		       struct wb_prefix prefix, struct wb_target target)
{
	const struct wb_path_set *set;

	if (!(target.next & WB_NEXT_POLICY))
		return;
	set = &image->sets.at[target.next & WB_NEXT_INDEX];
	*WB_APPEND(policies->list) = (struct wb_live_policy){prefix, target, set};
	policies->paths += set->paths.count;
}

static void add_health(struct wb_live_policies *policies, const json_t *sessions, const char *node)
{
	for (size_t i = 0; policies->list.count && i < json_array_size(sessions); i++) {
		const json_t *session = json_array_get(sessions, i);
		struct wb_live_policy *policy;
		struct wb_prefix dst;

		if (strcmp(wb_json_text(session, "node"), node) != 0 ||
		    !wb_prefix_parse(wb_json_text(session, "destination"), &dst))
			continue;
		policy = wb_live_policy_find(
			policies, &(struct wb_flow_record){.dst = dst.ip, .family = dst.family});
		if (policy)
			policy->health = json_object_get(session, "paths");
	}
}

struct wb_live_policies wb_live_policies_of(const struct wb_snapshot *snapshot,
					    const struct wb_image_view *image)
{
	struct wb_live_policies policies = {0};

	WB_EACH(route, image->routes6)
		add_policy(&policies, image,
			   (struct wb_prefix){wb_ip_load(route->address, WB_IPV6), WB_IPV6,
					      route->length},
			   route->target);
	WB_EACH(route, image->routes4)
		add_policy(&policies, image,
			   (struct wb_prefix){wb_ip_load(route->address, WB_IPV4), WB_IPV4,
					      route->length},
			   route->target);
	if (policies.list.count)
		qsort(policies.list.at, policies.list.count, sizeof(*policies.list.at),
		      wb_prefix_compare);
	add_health(&policies, snapshot->sessions, image->header->node);
	return policies;
}

struct wb_live_policy *wb_live_policy_find(const struct wb_live_policies *policies,
					   const struct wb_flow_record *flow)
{
	struct wb_prefix prefix =
		wb_host_prefix(flow->dst, flow->family == WB_IPV4 ? WB_IPV4 : WB_IPV6);
	struct wb_live_policy *found = NULL;

	for (int length = (int)prefix.length; policies->list.count && !found && length >= 0;
	     length--) {
		prefix.length = length;
		prefix.ip = wb_ip_and(prefix.ip, wb_ip_mask(length));
		found = bsearch(&prefix, policies->list.at, policies->list.count, sizeof(*found),
				wb_prefix_compare);
	}
	return found;
}
