#include "client.h"

int64_t wb_lease_grant(struct wb_etcd *etcd, unsigned seconds, struct wb_error *err)
{
	const struct wb_etcd_lease request = {.ttl = {seconds, true}};
	struct wb_etcd_response response;
	bool answered =
		wb_etcd_call(etcd, "lease/grant", &wb_etcd_lease_schema, &request, &response, err);
	int64_t lease = response.lease.id.value;

	if (answered && !lease)
		wb_fail(err, "etcd gave no lease; see its log");
	wb_etcd_response_free(&response);
	return lease;
}

bool wb_lease_renew(struct wb_etcd *etcd, int64_t *lease, struct wb_error *err)
{
	const struct wb_etcd_lease request = {.id = {*lease, true}};
	struct wb_etcd_response response;
	bool answered = wb_etcd_call(etcd, "lease/keepalive", &wb_etcd_lease_schema, &request,
				     &response, err);

	if (answered && response.result.value.ttl.value <= 0)
		*lease = 0;
	wb_etcd_response_free(&response);
	return answered;
}

void wb_lease_revoke(struct wb_etcd *etcd, int64_t lease)
{
	const struct wb_etcd_lease request = {.id = {lease, true}};
	struct wb_etcd_response response;
	struct wb_error ignored;

	if (lease && wb_etcd_call(etcd, "lease/revoke", &wb_etcd_lease_schema, &request, &response,
				  &ignored))
		wb_etcd_response_free(&response);
}
