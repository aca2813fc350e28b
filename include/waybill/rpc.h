/*
 * The Unix socket of a daemon or a dataplane (process.h). A connection carries one request and its
 * reply. control/deploy/request.h and requests.h give the messages their types.
 */
#pragma once

#include <waybill/channel.h>

/* A listening socket, or -1. */
int wb_rpc_listen(const char *dir, const char *program, struct wb_error *err);
/* Accepts a connection and reads its request. On NULL there is no channel to close. */
json_t *wb_rpc_accept(int listener, struct wb_channel *channel);

/* Connects and sends a request, which it takes over. On success, close the channel afterwards. */
bool wb_rpc_send(const char *dir, const char *program, json_t *request, struct wb_channel *channel,
		 struct wb_error *err);
/*
 * Sends a request, which it takes over, and returns the result; on NULL, errno tells a failure to
 * connect from a refusal. `keep`, if given, gets the channel, for a stream that follows the reply.
 */
json_t *wb_rpc_call(const char *dir, const char *program, json_t *request, struct wb_channel *keep,
		    struct wb_error *err);
