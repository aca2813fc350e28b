#include "outcome.h"

#include <string.h>

#define HTTP_NOT_FOUND 404

/* Status codes of gRPC, which etcd's HTTP gateway passes on. */
enum {
	ANY_CODE = 0,
	GRPC_INVALID_ARGUMENT = 3,
	GRPC_DEADLINE_EXCEEDED = 4,
	GRPC_NOT_FOUND = 5,
	GRPC_PERMISSION_DENIED = 7,
	GRPC_RESOURCE_EXHAUSTED = 8,
	GRPC_OUT_OF_RANGE = 11,
	GRPC_UNAVAILABLE = 14,
	GRPC_UNAUTHENTICATED = 16,
};

#define CHECK_USER "check --etcd-user and --etcd-password-file"
#define CHECK_LIMITS "see etcd's --max-request-bytes and --quota-backend-bytes"
#define CHECK_QUORUM "most of etcd's members must be running"

/*
 * The first match counts. etcd has changed codes between releases, and kept the messages: a learner
 * answers 14 in 3.4 and 9 in 3.6 (api/v3rpc/rpctypes/error.go).
 */
static const struct rule {
	int code;
	enum wb_outcome outcome;
	const char *words; /* in the message */
	const char *advice;
} rules[] = {
	{ANY_CODE, WB_ETCD_AUTH_IS_OFF, "authentication is not enabled", CHECK_USER},
	{ANY_CODE, WB_ETCD_UNAUTHENTICATED, "user name is empty", CHECK_USER},
	{ANY_CODE, WB_ETCD_UNAUTHENTICATED, "revision of auth store", CHECK_USER},
	{GRPC_UNAUTHENTICATED, WB_ETCD_UNAUTHENTICATED, "", CHECK_USER},
	{ANY_CODE, WB_ETCD_REFUSED, "authentication failed", CHECK_USER},
	{GRPC_PERMISSION_DENIED, WB_ETCD_REFUSED, "",
	 "give the user a role that covers --etcd-prefix"},
	{ANY_CODE, WB_ETCD_REFUSED, "too large", CHECK_LIMITS},
	{ANY_CODE, WB_ETCD_DECLINED, "for learner", "list a voting member that is running"},
	{ANY_CODE, WB_ETCD_UNAVAILABLE, "too many requests", "etcd is overloaded, so try later"},
	{GRPC_RESOURCE_EXHAUSTED, WB_ETCD_DECLINED, "", CHECK_LIMITS},
	/* These are the gateway's own, about its connection to the member that it is part of. */
	{GRPC_UNAVAILABLE, WB_ETCD_DECLINED, "connection error"},
	{GRPC_UNAVAILABLE, WB_ETCD_DECLINED, "connection closed"},
	{GRPC_UNAVAILABLE, WB_ETCD_UNAVAILABLE, "etcdserver", CHECK_QUORUM},
	{GRPC_UNAVAILABLE, WB_ETCD_DECLINED, "tcp "},
	{GRPC_UNAVAILABLE, WB_ETCD_UNAVAILABLE, "", CHECK_QUORUM},
	{GRPC_DEADLINE_EXCEEDED, WB_ETCD_UNAVAILABLE, "", CHECK_QUORUM},
	{GRPC_INVALID_ARGUMENT, WB_ETCD_REFUSED, "", "see etcd's log"},
	{GRPC_NOT_FOUND, WB_ETCD_REFUSED, "", "see etcd's log"},
	{GRPC_OUT_OF_RANGE, WB_ETCD_REFUSED, "", "see etcd's log"},
	{ANY_CODE, WB_ETCD_DECLINED, "", "see etcd's log"},
};

enum wb_outcome wb_outcome_of_status(const struct wb_endpoint *endpoint,
				     const struct wb_etcd_status *status, struct wb_error *err)
{
	const char *message = status->message;
	int32_t code = WB_MAX(status->code, status->grpc_code);
	const struct rule *rule = rules;

	while ((rule->code != ANY_CODE && rule->code != code) || !strstr(message, rule->words))
		rule++;
	if (rule->advice)
		wb_fail_in(err, endpoint->url, "%.300s; %s", message, rule->advice);
	else
		wb_fail_in(
			err, endpoint->url,
			"etcd's HTTP gateway cannot reach its own member: %.300s; %s", message,
			endpoint->is_tls
				? "it presents the server's certificate as a client's, so that "
				  "needs the usage clientAuth, and an issuer in --trusted-ca-file"
				: "see etcd's log");
	return rule->outcome;
}

/* etcd's HTTP server refuses some requests before the gateway, in text (server/embed/serve.go). */
enum wb_outcome wb_outcome_of_http(const struct wb_endpoint *endpoint,
				   const struct wb_exchange *call, struct wb_error *err)
{
	long status = 0;

	curl_easy_getinfo(call->curl, CURLINFO_RESPONSE_CODE, &status);
	if (wb_exchange_has(call, "CommonName of client"))
		wb_fail_in(
			err, endpoint->url,
			"with users enabled, etcd's HTTP gateway refuses a client certificate that "
			"has a common name; give --etcd-cert one with no CN, and authenticate with "
			"--etcd-user");
	else if (wb_exchange_has(call, "Host header was unrecognized"))
		wb_fail_in(err, endpoint->url,
			   "etcd does not answer to that name; add it to --host-whitelist");
	else if (status == HTTP_NOT_FOUND)
		wb_fail_in(
			err, endpoint->url,
			"there is no etcd HTTP gateway at this URL (404); set "
			"'enable-grpc-gateway: true', which 3.4 leaves off under --config-file, or "
			"check that the port is etcd's for clients");
	else
		wb_fail_in(err, endpoint->url,
			   "the answer is not etcd's: %.*s; give a client URL of etcd 3.4 or later",
			   (int)WB_MIN(call->received.count, 120),
			   call->received.at ? call->received.at : "");
	return WB_ETCD_DECLINED;
}

enum wb_outcome wb_outcome_of_transport(const struct wb_endpoint *endpoint,
					const struct wb_exchange *call, CURLcode code,
					struct wb_error *err)
{
	const char *failure = call->failure[0] ? call->failure : curl_easy_strerror(code);

	wb_fail_in(err, endpoint->url, "cannot reach etcd: %s; %s", failure,
		   code == CURLE_PEER_FAILED_VERIFICATION
			   ? "name its authority with --etcd-ca, and use a name that its "
			     "certificate has"
		   : code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT
			   ? "check that it is running there"
			   : "check http or https, and whether it wants --etcd-cert");
	return WB_ETCD_UNREACHABLE;
}
