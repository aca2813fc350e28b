#include "client.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <waybill/channel.h>
#include <waybill/clock.h>
#include <waybill/file.h>

#include "outcome.h"

#define CONNECT_MILLISECONDS 1500L
#define ANSWER_SECONDS 4L             /* after which the next member is asked */
#define ELECTION_TIME (6 * WB_SECOND) /* for which members that have no leader are asked again */
#define MOST_ANSWER_BYTES (256u << 20)

static size_t take_bytes(char *bytes, size_t size, size_t count, void *context)
{
	struct wb_exchange *exchange = context;

	if (exchange->answer.count + count > MOST_ANSWER_BYTES)
		return 0;
	for (size_t i = 0; i < count; i++)
		*WB_APPEND(exchange->answer) = bytes[i];
	return count;
}

static void open_exchange(struct wb_exchange *exchange, const struct wb_etcd_access *access)
{
	CURL *curl = exchange->curl = curl_easy_init();

	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, exchange->failure);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	/* Over HTTP/2, etcd expects gRPC. */
	curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_MILLISECONDS);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, 10L);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, 3L);
	curl_easy_setopt(curl, CURLOPT_SSLCERT, access->cert);
	curl_easy_setopt(curl, CURLOPT_SSLKEY, access->key);
	if (access->ca) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, access->ca);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
}

static void close_exchange(struct wb_exchange *exchange)
{
	curl_easy_cleanup(exchange->curl);
	curl_slist_free_all(exchange->headers);
	curl_slist_free_all(exchange->connect_to);
	free(exchange->answer.at);
}

void wb_exchange_prepare(struct wb_etcd *etcd, struct wb_exchange *exchange, const char *method,
			 const json_t *request)
{
	const struct wb_endpoint *endpoint = wb_endpoint_current(&etcd->endpoints);
	char *url = wb_format("%s/v3/%s", endpoint->url, method);
	char *connect_to = wb_format("::%s:", endpoint->addresses.at[endpoint->address].s);
	char *body = json_dumps(request, JSON_COMPACT);
	char *token = wb_format("Authorization: %s", etcd->token ? etcd->token : "");
	/* The second makes a member that is cut off from the others say so, and end its watches. */
	const char *headers[] = {"Content-Type: application/json", "Grpc-Metadata-Hasleader: true",
				 "Expect:", token};

	curl_slist_free_all(exchange->headers);
	exchange->headers = NULL;
	for (size_t i = 0; i < WB_COUNT(headers) - !etcd->token; i++)
		exchange->headers = curl_slist_append(exchange->headers, headers[i]);
	curl_easy_setopt(exchange->curl, CURLOPT_HTTPHEADER, exchange->headers);
	curl_slist_free_all(exchange->connect_to);
	exchange->connect_to = curl_slist_append(NULL, connect_to);
	curl_easy_setopt(exchange->curl, CURLOPT_CONNECT_TO, exchange->connect_to);
	curl_easy_setopt(exchange->curl, CURLOPT_URL, url);
	curl_easy_setopt(exchange->curl, CURLOPT_COPYPOSTFIELDS, body);
	exchange->answer.count = 0;
	exchange->failure[0] = '\0';
	free(token);
	free(body);
	free(connect_to);
	free(url);
}

static enum wb_outcome post(struct wb_etcd *etcd, const char *method, const json_t *request,
			    json_t **answer, struct wb_error *err)
{
	const struct wb_endpoint *endpoint = wb_endpoint_current(&etcd->endpoints);
	struct wb_exchange *call = &etcd->call;
	enum wb_outcome outcome;
	CURLcode code;

	wb_exchange_prepare(etcd, call, method, request);
	code = curl_easy_perform(call->curl);
	if (code != CURLE_OK)
		return wb_outcome_of_failure(endpoint, call, code, err);
	*answer = json_loadb(call->answer.at, call->answer.count, JSON_DISABLE_EOF_CHECK, NULL);
	if (json_object_get(*answer, "header") || json_object_get(*answer, "result"))
		return WB_ETCD_ANSWERED;
	outcome = wb_outcome_of_error(endpoint, call, *answer, err);
	json_decref(*answer);
	*answer = NULL;
	return outcome;
}

/* Read at each use, so that it can be changed under a running daemon. */
static json_t *read_password(const struct wb_etcd_access *access, struct wb_error *err)
{
	size_t size;
	char *text = wb_file_read(access->password_file, 1u << 20, &size, err);
	json_t *password = text ? json_stringn(text, strcspn(text, "\r\n")) : NULL;

	if (text && !password)
		wb_fail_in(err, access->password_file, "the password is not UTF-8; choose another");
	free(text);
	return password;
}

static void sign_out(struct wb_etcd *etcd)
{
	free(etcd->token);
	etcd->token = NULL;
	etcd->is_signed_in = false;
}

/* Like etcd's own client, it goes on without a token while etcd has no users enabled. */
static enum wb_outcome sign_in(struct wb_etcd *etcd, struct wb_error *err)
{
	json_t *password = read_password(&etcd->access, err), *answer = NULL;
	json_t *request = json_pack("{ss so*}", "name", etcd->access.user, "password", password);
	enum wb_outcome outcome;

	sign_out(etcd);
	outcome =
		password ? post(etcd, "auth/authenticate", request, &answer, err) : WB_ETCD_REFUSED;
	if (answer)
		etcd->token = wb_format("%s", wb_json_text(answer, "token"));
	etcd->is_signed_in = answer || outcome == WB_ETCD_AUTH_IS_OFF;
	json_decref(answer);
	json_decref(request);
	return etcd->is_signed_in ? WB_ETCD_ANSWERED : outcome;
}

/* A token that has expired is replaced once. */
static enum wb_outcome ask_member(struct wb_etcd *etcd, const char *method, const json_t *request,
				  json_t **answer, struct wb_error *err)
{
	enum wb_outcome outcome = WB_ETCD_SIGNED_OUT;

	if (etcd->is_signed_in || !etcd->access.user)
		outcome = post(etcd, method, request, answer, err);
	if (outcome != WB_ETCD_SIGNED_OUT || !etcd->access.user)
		return outcome;
	outcome = sign_in(etcd, err);
	return outcome == WB_ETCD_ANSWERED ? post(etcd, method, request, answer, err) : outcome;
}

/* One call, and the most telling of its failures in this round of the members. */
struct attempt {
	const char *method;
	const json_t *request;
	json_t *answer;
	enum wb_outcome outcome;
	struct wb_error err;
};

/* True if there is no point in asking further. */
static bool record_outcome(struct attempt *attempt, enum wb_outcome outcome,
			   const struct wb_error *err)
{
	if (outcome >= attempt->outcome) {
		attempt->outcome = outcome;
		attempt->err = *err;
	}
	return !wb_calls_for_failover(outcome);
}

/* Asks each address of the current endpoint. If all fail, the name is resolved afresh next time. */
static bool ask_endpoint(struct wb_etcd *etcd, struct attempt *attempt)
{
	struct wb_endpoint *endpoint = wb_endpoint_current(&etcd->endpoints);
	struct wb_error err = {""};

	if (!wb_endpoint_resolve(&etcd->endpoints, endpoint, &err))
		return record_outcome(attempt, WB_ETCD_UNREACHABLE, &err);
	for (size_t i = 0; i < endpoint->addresses.count; i++) {
		enum wb_outcome outcome =
			ask_member(etcd, attempt->method, attempt->request, &attempt->answer, &err);

		if (record_outcome(attempt, outcome, &err))
			return true;
		/*
		 * The token may be the cause. A simple token ends in a raft index, for which a
		 * member waits, and a cluster restored from a snapshot starts far below it.
		 */
		sign_out(etcd);
		etcd->has_failed_over = true;
		endpoint->address = (endpoint->address + 1) % endpoint->addresses.count;
	}
	endpoint->addresses.count = 0;
	return false;
}

static bool ask_every_endpoint(struct wb_etcd *etcd, struct attempt *attempt)
{
	struct wb_endpoints *endpoints = &etcd->endpoints;

	attempt->outcome = WB_ETCD_UNREACHABLE;
	for (size_t i = 0; i < endpoints->list.count; i++) {
		if (ask_endpoint(etcd, attempt))
			return true;
		endpoints->current = (endpoints->current + 1) % endpoints->list.count;
	}
	return false;
}

json_t *wb_etcd_call(struct wb_etcd *etcd, const char *method, json_t *request,
		     struct wb_error *err)
{
	uint64_t deadline = wb_now() + ELECTION_TIME;
	struct attempt attempt = {method, request};
	/* The member that was shown an old token gets a second chance, without it. */
	bool had_token = etcd->token != NULL;

	while (!ask_every_endpoint(etcd, &attempt) && wb_now() < deadline &&
	       (had_token || attempt.outcome == WB_ETCD_UNAVAILABLE)) {
		had_token = false;
		wb_sleep(100 * WB_MILLISECOND);
	}
	if (!attempt.answer)
		*err = attempt.err;
	json_decref(request);
	return attempt.answer;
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
	open_exchange(&etcd->call, access);
	open_exchange(&etcd->watch, access);
	curl_easy_setopt(etcd->call.curl, CURLOPT_TIMEOUT, ANSWER_SECONDS);
	return etcd;
}

void wb_etcd_close(struct wb_etcd *etcd)
{
	if (!etcd)
		return;
	if (etcd->watched_revision)
		curl_multi_remove_handle(etcd->watcher, etcd->watch.curl);
	curl_multi_cleanup(etcd->watcher);
	close_exchange(&etcd->watch);
	close_exchange(&etcd->call);
	wb_endpoints_free(&etcd->endpoints);
	free(etcd->prefix);
	free(etcd->token);
	free(etcd);
}
