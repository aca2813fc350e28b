#include "client.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/file.h>

#include "outcome.h"

#define RESPONSE_SECONDS 4L           /* after which the next member is asked */
#define ELECTION_TIME (6 * WB_SECOND) /* for which members that have no leader are asked again */

struct rpc {
	const char *method;
	char *body;
	struct wb_etcd_response response;

	/* The most informative failure in this round of the members. */
	enum wb_outcome outcome;
	struct wb_error err;
};

/* To the current member. There is a response only with WB_ETCD_ANSWERED. */
static enum wb_outcome post(struct wb_etcd *etcd, struct rpc *rpc, struct wb_error *err)
{
	const struct wb_endpoint *endpoint = wb_endpoint_current(&etcd->endpoints);
	struct wb_exchange *call = &etcd->call;
	enum wb_outcome outcome;
	CURLcode code;

	wb_exchange_prepare(call, endpoint, etcd->token, rpc->method, rpc->body);
	code = curl_easy_perform(call->curl);
	if (code != CURLE_OK)
		return wb_outcome_of_transport(endpoint, call, code, err);
	wb_etcd_unmarshal(call->received.at, call->received.count, &rpc->response);
	if (rpc->response.header.present || rpc->response.result.present)
		return WB_ETCD_ANSWERED;
	outcome = rpc->response.error.message
			  ? wb_outcome_of_status(endpoint, &rpc->response.error, err)
			  : wb_outcome_of_http(endpoint, call, err);
	wb_etcd_response_free(&rpc->response);
	return outcome;
}

/* Read at each use, so that it can be changed under a running daemon. */
static char *read_password(const struct wb_etcd_access *access, struct wb_error *err)
{
	size_t size;
	char *password = wb_file_read(access->password_file, 1u << 20, &size, err);

	if (!password)
		return NULL;
	password[strcspn(password, "\r\n")] = '\0';
	if (wb_etcd_is_utf8(password))
		return password;
	wb_fail_in(err, access->password_file, "the password is not UTF-8; choose another");
	free(password);
	return NULL;
}

static void drop_token(struct wb_etcd *etcd)
{
	free(etcd->token);
	etcd->token = NULL;
	etcd->is_authenticated = false;
}

/* Like etcd's own client, it goes on without a token while etcd has no users enabled. */
static enum wb_outcome authenticate(struct wb_etcd *etcd, struct wb_error *err)
{
	char *password = read_password(&etcd->access, err);
	const struct wb_etcd_credentials credentials = {etcd->access.user, password};
	struct rpc rpc = {"auth/authenticate",
			  wb_etcd_marshal(&wb_etcd_credentials_schema, &credentials)};
	enum wb_outcome outcome;

	drop_token(etcd);
	outcome = password ? post(etcd, &rpc, err) : WB_ETCD_REFUSED;
	if (outcome == WB_ETCD_ANSWERED)
		etcd->token = wb_format("%s", rpc.response.token ?: "");
	etcd->is_authenticated = outcome == WB_ETCD_ANSWERED || outcome == WB_ETCD_AUTH_IS_OFF;
	wb_etcd_response_free(&rpc.response);
	free(rpc.body);
	free(password);
	return etcd->is_authenticated ? WB_ETCD_ANSWERED : outcome;
}

/* A token that has expired is replaced once. */
static enum wb_outcome try_member(struct wb_etcd *etcd, struct rpc *rpc, struct wb_error *err)
{
	enum wb_outcome outcome = WB_ETCD_UNAUTHENTICATED;

	if (etcd->is_authenticated || !etcd->access.user)
		outcome = post(etcd, rpc, err);
	if (outcome != WB_ETCD_UNAUTHENTICATED || !etcd->access.user)
		return outcome;
	outcome = authenticate(etcd, err);
	return outcome == WB_ETCD_ANSWERED ? post(etcd, rpc, err) : outcome;
}

/* True if the outcome is final, so that no other member need be tried. */
static bool record_outcome(struct rpc *rpc, enum wb_outcome outcome, const struct wb_error *err)
{
	if (outcome >= rpc->outcome) {
		rpc->outcome = outcome;
		rpc->err = *err;
	}
	return !wb_calls_for_failover(outcome);
}

/* Tries each address of the current endpoint. If all fail, the name is resolved again next time. */
static bool try_endpoint(struct wb_etcd *etcd, struct rpc *rpc)
{
	struct wb_endpoint *endpoint = wb_endpoint_current(&etcd->endpoints);
	struct wb_error err = {""};

	if (!wb_endpoint_resolve(&etcd->endpoints, endpoint, &err))
		return record_outcome(rpc, WB_ETCD_UNREACHABLE, &err);
	for (size_t i = 0; i < endpoint->addresses.count; i++) {
		if (record_outcome(rpc, try_member(etcd, rpc, &err), &err))
			return true;
		/*
		 * The token may be the cause. A simple token ends in a raft index, and a member
		 * waits until it has reached that index. A cluster restored from a snapshot starts
		 * far below it.
		 */
		drop_token(etcd);
		etcd->has_failed_over = true;
		endpoint->address = (endpoint->address + 1) % endpoint->addresses.count;
	}
	endpoint->addresses.count = 0;
	return false;
}

static bool try_every_endpoint(struct wb_etcd *etcd, struct rpc *rpc)
{
	struct wb_endpoints *endpoints = &etcd->endpoints;

	rpc->outcome = WB_ETCD_UNREACHABLE;
	for (size_t i = 0; i < endpoints->list.count; i++) {
		if (try_endpoint(etcd, rpc))
			return true;
		endpoints->current = (endpoints->current + 1) % endpoints->list.count;
	}
	return false;
}

bool wb_etcd_call(struct wb_etcd *etcd, const char *method, const struct wb_schema *schema,
		  const void *request, struct wb_etcd_response *response, struct wb_error *err)
{
	uint64_t deadline = wb_now() + ELECTION_TIME;
	struct rpc rpc = {method, wb_etcd_marshal(schema, request)};
	/* The member that was sent a stale token is tried a second time, without it. */
	bool had_token = etcd->token != NULL;

	while (!try_every_endpoint(etcd, &rpc) && wb_now() < deadline &&
	       (had_token || rpc.outcome == WB_ETCD_UNAVAILABLE)) {
		had_token = false;
		wb_sleep(100 * WB_MILLISECOND);
	}
	free(rpc.body);
	*response = rpc.response;
	if (rpc.outcome != WB_ETCD_ANSWERED)
		*err = rpc.err;
	return rpc.outcome == WB_ETCD_ANSWERED;
}

static bool check_credentials(const struct wb_etcd_access *given, struct wb_error *err)
{
	const char *files[] = {given->ca, given->cert, given->key, given->password_file};

	for (size_t i = 0; i < WB_COUNT(files); i++)
		if (files[i] && access(files[i], R_OK) != 0)
			return wb_fail_in(err, files[i], "cannot read it: %s", strerror(errno));
	if (!given->cert != !given->key)
		return wb_fail(err, "--etcd-cert and --etcd-key go together; give both");
	return !given->user == !given->password_file ||
	       wb_fail(err, "--etcd-user and --etcd-password-file go together; give both");
}

struct wb_etcd *wb_etcd_open(const struct wb_etcd_access *access, struct wb_error *err)
{
	const char *prefix = access->prefix ? access->prefix : WB_ETCD_PREFIX;
	struct wb_etcd *etcd = wb_alloc(1, sizeof(*etcd));

	etcd->access = *access;
	etcd->prefix = wb_format("%s%s", prefix,
				 prefix[0] && prefix[strlen(prefix) - 1] == '/' ? "" : "/");
	if (!check_credentials(access, err) || !wb_endpoints_parse(&etcd->endpoints, access, err)) {
		wb_etcd_close(etcd);
		return NULL;
	}
	wb_exchange_open(&etcd->call, access);
	wb_exchange_open(&etcd->watch, access);
	curl_easy_setopt(etcd->call.curl, CURLOPT_TIMEOUT, RESPONSE_SECONDS);
	return etcd;
}

void wb_etcd_close(struct wb_etcd *etcd)
{
	if (!etcd)
		return;
	if (etcd->watched_revision)
		curl_multi_remove_handle(etcd->watcher, etcd->watch.curl);
	curl_multi_cleanup(etcd->watcher);
	wb_exchange_close(&etcd->watch);
	wb_exchange_close(&etcd->call);
	wb_endpoints_free(&etcd->endpoints);
	free(etcd->prefix);
	free(etcd->token);
	free(etcd);
}
