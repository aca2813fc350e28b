#include "exchange.h"

#include <string.h>

#define CONNECT_MILLISECONDS 1500L
#define MAX_RESPONSE_BYTES (256u << 20)

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
	struct wb_exchange *exchange = context;

	if (exchange->received.count + count > MAX_RESPONSE_BYTES)
		return 0;
	for (size_t i = 0; i < count; i++)
		*WB_APPEND(exchange->received) = bytes[i];
	return count;
}

void wb_exchange_open(struct wb_exchange *exchange, const struct wb_etcd_access *access)
{
	CURL *curl = exchange->curl = curl_easy_init();

	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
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

void wb_exchange_close(struct wb_exchange *exchange)
{
	curl_easy_cleanup(exchange->curl);
	curl_slist_free_all(exchange->headers);
	curl_slist_free_all(exchange->connect_to);
	free(exchange->received.at);
}

void wb_exchange_prepare(struct wb_exchange *exchange, const struct wb_endpoint *endpoint,
			 const char *token, const char *method, const char *body)
{
	char *url = wb_format("%s/v3/%s", endpoint->url, method);
	char *connect_to = wb_format("::%s:", endpoint->addresses.at[endpoint->address].s);
	char *authorization = wb_format("Authorization: %s", token ? token : "");
	/* With Hasleader, a member that has no leader fails the request, and ends its watches. */
	const char *headers[] = {"Content-Type: application/json", "Grpc-Metadata-Hasleader: true",
				 "Expect:", authorization};

	curl_slist_free_all(exchange->headers);
	exchange->headers = NULL;
	for (size_t i = 0; i < WB_COUNT(headers) - !token; i++)
		exchange->headers = curl_slist_append(exchange->headers, headers[i]);
	curl_easy_setopt(exchange->curl, CURLOPT_HTTPHEADER, exchange->headers);
	curl_slist_free_all(exchange->connect_to);
	exchange->connect_to = curl_slist_append(NULL, connect_to);
	curl_easy_setopt(exchange->curl, CURLOPT_CONNECT_TO, exchange->connect_to);
	curl_easy_setopt(exchange->curl, CURLOPT_URL, url);
	curl_easy_setopt(exchange->curl, CURLOPT_COPYPOSTFIELDS, body);
	exchange->received.count = 0;
	exchange->failure[0] = '\0';
	free(authorization);
	free(connect_to);
	free(url);
}

bool wb_exchange_has(const struct wb_exchange *exchange, const char *text)
{
	return exchange->received.count &&
	       memmem(exchange->received.at, exchange->received.count, text, strlen(text));
}
