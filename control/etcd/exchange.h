/* One HTTP request to etcd, and as much of its response as has come. */
#pragma once

#include <curl/curl.h>

#include "endpoints.h"

struct wb_exchange {
	CURL *curl;
	struct curl_slist *headers, *connect_to;
	WB_LIST(char) received;
	char failure[CURL_ERROR_SIZE];
};

void wb_exchange_open(struct wb_exchange *exchange, const struct wb_etcd_access *access);
void wb_exchange_close(struct wb_exchange *exchange);

/* Sets up a POST to the endpoint's current address, for libcurl to perform. `token` may be NULL. */
void wb_exchange_prepare(struct wb_exchange *exchange, const struct wb_endpoint *endpoint,
			 const char *token, const char *method, const char *body);
/* Whether the text is in what has been received. */
bool wb_exchange_has(const struct wb_exchange *exchange, const char *text);
