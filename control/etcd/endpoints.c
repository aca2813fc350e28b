#include "endpoints.h"

#include <netdb.h>
#include <string.h>

#include <curl/curl.h>

static bool is_loopback(const struct sockaddr *address)
{
	const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;

	if (address->sa_family == AF_INET)
		return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
		       IN_LOOPBACKNET;
	return IN6_IS_ADDR_LOOPBACK(six) ||
	       (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET);
}

static struct wb_text address_text(const struct addrinfo *info)
{
	char bare[INET6_ADDRSTRLEN] = "";
	struct wb_text text;

	getnameinfo(info->ai_addr, info->ai_addrlen, bare, sizeof(bare), NULL, 0, NI_NUMERICHOST);
	snprintf(text.s, sizeof(text.s), info->ai_family == AF_INET6 ? "[%s]" : "%s", bare);
	return text;
}

static bool must_be_loopback(const struct wb_endpoints *endpoints,
			     const struct wb_endpoint *endpoint)
{
	return endpoints->has_password && !endpoint->is_tls;
}

bool wb_endpoint_resolve(const struct wb_endpoints *endpoints, struct wb_endpoint *endpoint,
			 struct wb_error *err)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
	struct addrinfo *found = NULL;
	bool is_local;
	int failure;

	if (endpoint->addresses.count)
		return true;
	failure = getaddrinfo(endpoint->host, NULL, &hints, &found);
	is_local = !failure;
	for (const struct addrinfo *info = found; info; info = info->ai_next) {
		*WB_APPEND(endpoint->addresses) = address_text(info);
		is_local &= is_loopback(info->ai_addr);
	}
	if (found)
		freeaddrinfo(found);
	endpoint->address = 0;
	if (must_be_loopback(endpoints, endpoint) && !is_local) {
		endpoint->addresses.count = 0;
		return wb_fail(
			err,
			"%.100s is not on loopback, so the password of --etcd-user would cross "
			"the network in clear; give etcd a certificate, and write https://",
			endpoint->url);
	}
	return !failure ||
	       wb_fail_in(err, endpoint->url,
			  "cannot reach etcd: %s; check the name, and this machine's DNS",
			  gai_strerror(failure));
}

/* NULL unless libcurl takes the URL. */
static char *host_of(const char *url)
{
	CURLU *parsed = curl_url();
	char *part = NULL, *host = NULL;

	if (curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
	    curl_url_get(parsed, CURLUPART_HOST, &part, 0) == CURLUE_OK) {
		const char *bare = part + (part[0] == '[');

		host = wb_format("%.*s", (int)strcspn(bare, "]"), bare);
	}
	curl_free(part);
	curl_url_cleanup(parsed);
	return host;
}

static bool add_url(struct wb_endpoints *endpoints, const struct wb_etcd_access *access,
		    const char *url, struct wb_error *err)
{
	bool is_tls = strncmp(url, "https://", 8) == 0;
	const char *authority = is_tls ? url + 8 : strncmp(url, "http://", 7) == 0 ? url + 7 : "";
	size_t length = strcspn(authority, "/?# ");
	struct wb_endpoint *endpoint = WB_APPEND(endpoints->list);

	if (strchr(url, '@'))
		return wb_fail(err, "--etcd takes no password; use --etcd-user and "
				    "--etcd-password-file");
	endpoint->host = host_of(url);
	if (!length || authority[length + strspn(authority + length, "/")] || !endpoint->host)
		return wb_fail(err,
			       "--etcd cannot have '%.100s'; write URLs as in "
			       "https://etcd1:2379,https://etcd2:2379",
			       url);
	if (!is_tls && (access->ca || access->cert))
		return wb_fail(err, "%.100s would not use the certificates; write https://", url);
	endpoint->url = wb_format("%.*s", (int)(authority + length - url), url);
	endpoint->is_tls = is_tls;
	return !must_be_loopback(endpoints, endpoint) ||
	       wb_endpoint_resolve(endpoints, endpoint, err);
}

bool wb_endpoints_parse(struct wb_endpoints *endpoints, const struct wb_etcd_access *access,
			struct wb_error *err)
{
	char *list = wb_format("%s", access->urls), *rest = list;
	bool is_valid = true;

	*endpoints = (struct wb_endpoints){.has_password = access->user != NULL};
	while (is_valid && rest)
		is_valid = add_url(endpoints, access, strsep(&rest, ","), err);
	free(list);
	return is_valid;
}

void wb_endpoints_free(struct wb_endpoints *endpoints)
{
	WB_EACH(endpoint, endpoints->list) {
		free(endpoint->url);
		free(endpoint->host);
		free(endpoint->addresses.at);
	}
	free(endpoints->list.at);
}
