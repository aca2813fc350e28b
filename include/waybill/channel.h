/*
 * How the programs talk to each other: one JSON object a line, over a stream socket. A request is
 * answered with {"result": {...}}, or with {"error": TEXT, "placed": BOOL}.
 */
#pragma once

#include <stdio.h>

#include <jansson.h>

#include <waybill/error.h>

#define WB_CHANNEL_VARIABLE "WAYBILL_CHANNEL_FD"

struct wb_channel {
	int fd;
	FILE *in;
};

/* Takes the descriptor over. */
bool wb_channel_open(struct wb_channel *channel, int fd, struct wb_error *err);
/* Makes a channel, and returns its far end for a child process; or -1. */
int wb_channel_pair(struct wb_channel *channel, struct wb_error *err);
/* Opens the one that the parent process left, once. False if there is none. */
bool wb_channel_inherit(struct wb_channel *channel);
void wb_channel_close(struct wb_channel *channel);

/* Takes the reference to `message`. False if the other end has gone. */
bool wb_channel_send(struct wb_channel *channel, json_t *message);
/* Sends the result, which it takes over, or if that is NULL the error. */
void wb_channel_reply(struct wb_channel *channel, json_t *result, const struct wb_error *err);
/* Waits for a message. NULL if the other end has gone, or sent invalid JSON. */
json_t *wb_channel_receive(struct wb_channel *channel);
/* Waits for a result or an error from `who`. */
json_t *wb_channel_result(struct wb_channel *channel, const char *who, struct wb_error *err);

/* A file's name need not be UTF-8, which JSON demands; these carry any bytes. */
json_t *wb_json_bytes(const char *bytes);
json_t *wb_json_blob(const char *bytes, size_t size);
char *wb_json_to_bytes(const json_t *string);
char *wb_json_to_blob(const json_t *string, size_t *size);

/* A member of an object, or "" if it is not a string. */
const char *wb_json_text(const json_t *object, const char *key);
