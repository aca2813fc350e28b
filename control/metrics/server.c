#include "server.h"

#include <microhttpd.h>
#include <string.h>

#include <waybill/clock.h>
#include <waybill/log.h>
#include <waybill/memory.h>

#include "control/instance/isolated_thread.h"
#include "metrics.h"

#define MAX_CONNECTIONS 32
#define IDLE_SECONDS 10
#define RETRY_MILLISECONDS 1000

static enum MHD_Result respond(void *context, struct MHD_Connection *connection, const char *url,
			       const char *method, const char *version, const char *body,
			       size_t *body_size, void **state)
{
	unsigned status = strcmp(url, "/metrics") != 0 ? MHD_HTTP_NOT_FOUND
			  : strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0
				  ? MHD_HTTP_METHOD_NOT_ALLOWED
				  : MHD_HTTP_OK;
	char *text = status == MHD_HTTP_OK ? wb_metrics_text() : wb_format("Try GET /metrics.\n");
	struct MHD_Response *response =
		MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result queued;

	free(text);
	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "Content-Type",
				"text/plain; version=0.0.4; charset=utf-8");
	queued = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return queued;
}

static bool is_chosen(const char *dir, const char *address)
{
	char *chosen = wb_metrics_chosen(dir);
	bool same = strcmp(chosen, address) == 0;

	free(chosen);
	return same;
}

static struct MHD_Daemon *open_server(const char *address, struct wb_error *err)
{
	int fd = wb_metrics_listen(address, err);
	struct MHD_Daemon *server =
		fd < 0 ? NULL
		       : MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, respond, NULL,
					  MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
					  MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
					  IDLE_SECONDS, MHD_OPTION_END);

	if (fd >= 0 && !server)
		wb_fail(err, "cannot start the metrics server");
	return server;
}

/* Returns when another address is chosen. */
static void serve_at(const char *dir, const char *address)
{
	bool wanted = strcmp(address, WB_METRICS_OFF) != 0, has_logged_failure = false;
	struct MHD_Daemon *server = NULL;
	struct wb_error err;

	while (is_chosen(dir, address)) {
		if (wanted && !server) {
			server = open_server(address, &err);
			if (server)
				wb_log("serving http://%s/metrics", address);
			else if (!has_logged_failure)
				wb_log("%s, unless another waybilld has this one", err.text);
			has_logged_failure = true;
		}
		if (server)
			MHD_run_wait(server, RETRY_MILLISECONDS);
		else
			wb_sleep(RETRY_MILLISECONDS * WB_MILLISECOND);
	}
	if (server)
		MHD_stop_daemon(server);
}

static void serve(void *dir)
{
	for (;;) {
		char *address = wb_metrics_chosen(dir);

		serve_at(dir, address);
		free(address);
	}
}

void wb_metrics_start(const char *dir)
{
	wb_isolated_thread("metrics", serve, wb_format("%s", dir));
}
