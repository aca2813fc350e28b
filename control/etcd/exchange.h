/* One HTTP request to etcd, and as much of its answer as has come. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include <curl/curl.h>

#include <waybill/memory.h>

struct wb_exchange {
	CURL *curl;
	struct curl_slist *headers, *connect_to;
	WB_LIST(char) answer;
	char failure[CURL_ERROR_SIZE];
};

static inline bool wb_exchange_has(const struct wb_exchange *exchange, const char *text)
{
	return exchange->answer.count &&
	       memmem(exchange->answer.at, exchange->answer.count, text, strlen(text));
}
