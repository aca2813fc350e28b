#include "etcd_options.h"

static const char *setting(const struct wb_call *call, const char *option, const char *variable)
{
	const char *value = wb_option(call, option) ? wb_option(call, option) : getenv(variable);

	return value && value[0] ? value : NULL;
}

/* --etcd itself has no variable: whether a command reaches every machine is said each time. */
bool wb_option_etcd(struct wb_call *call, struct wb_etcd_access *access)
{
	*access = (struct wb_etcd_access){
		.urls = wb_option(call, "etcd"),
		.ca = setting(call, "etcd-ca", "WAYBILL_ETCD_CA"),
		.cert = setting(call, "etcd-cert", "WAYBILL_ETCD_CERT"),
		.key = setting(call, "etcd-key", "WAYBILL_ETCD_KEY"),
		.user = setting(call, "etcd-user", "WAYBILL_ETCD_USER"),
		.password_file = setting(call, "etcd-password-file", "WAYBILL_ETCD_PASSWORD_FILE"),
		.prefix = setting(call, "etcd-prefix", "WAYBILL_ETCD_PREFIX"),
	};
	WB_EACH(given, call->options)
		if (!access->urls && strncmp(given->name, "etcd-", 5) == 0)
			return wb_fail(call->err, "--%s is for a fleet; give --etcd too",
				       given->name);
	return true;
}
