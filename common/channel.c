#include <waybill/channel.h>

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <waybill/memory.h>

bool wb_channel_open(struct wb_channel *channel, int fd, struct wb_error *err)
{
	channel->fd = fd;
	channel->in = fdopen(fd, "r");
	if (channel->in)
		return true;
	wb_fail(err, "cannot open the control channel: %s", strerror(errno));
	close(fd);
	return false;
}

int wb_channel_pair(struct wb_channel *channel, struct wb_error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
		wb_fail(err, "cannot make a socket: %s", strerror(errno));
		return -1;
	}
	if (wb_channel_open(channel, ends[0], err))
		return ends[1];
	close(ends[1]);
	return -1;
}

bool wb_channel_inherit(struct wb_channel *channel)
{
	const char *text = getenv(WB_CHANNEL_VARIABLE);
	int fd = text ? (int)strtol(text, NULL, 10) : -1;
	struct wb_error ignored;

	unsetenv(WB_CHANNEL_VARIABLE);
	return fd >= 0 && wb_channel_open(channel, fd, &ignored);
}

void wb_channel_close(struct wb_channel *channel)
{
	if (channel->in)
		fclose(channel->in);
	channel->in = NULL;
}

bool wb_channel_send(struct wb_channel *channel, json_t *message)
{
	char *text = json_dumps(message, JSON_COMPACT);
	size_t length, sent = 0;

	json_decref(message);
	if (!text)
		return false;
	length = strlen(text);
	text[length++] = '\n';
	while (sent < length) {
		ssize_t n = send(channel->fd, text + sent, length - sent, MSG_NOSIGNAL);

		if (n < 0 && errno != EINTR)
			break;
		sent += n < 0 ? 0 : (size_t)n;
	}
	free(text);
	return sent == length;
}

json_t *wb_channel_receive(struct wb_channel *channel)
{
	char *line = NULL;
	size_t size = 0;
	json_t *message = getline(&line, &size, channel->in) > 0
				  ? json_loads(line, JSON_ALLOW_NUL, NULL)
				  : NULL;

	free(line);
	return message;
}

/* If the message is an error, fills `err` and returns true. */
static bool read_error(const json_t *message, struct wb_error *err)
{
	json_t *error = json_object_get(message, "error");
	char *text;

	if (!error)
		return false;
	text = wb_json_to_bytes(error);
	wb_fail(err, "%s", text);
	err->placed = json_is_true(json_object_get(message, "placed"));
	free(text);
	return true;
}

json_t *wb_channel_result(struct wb_channel *channel, const char *who, struct wb_error *err)
{
	json_t *message = wb_channel_receive(channel);
	json_t *result = json_incref(json_object_get(message, "result"));

	if (!result && !read_error(message, err))
		wb_fail(err, "the %s did not answer; its log in the run directory may say why",
			who);
	json_decref(message);
	return result;
}

void wb_channel_reply(struct wb_channel *channel, json_t *result, const struct wb_error *err)
{
	wb_channel_send(channel, result ? json_pack("{so}", "result", result)
					: json_pack("{so sb}", "error", wb_json_bytes(err->text),
						    "placed", err->placed));
}

/* Each byte travels as the code point of the same number. */
json_t *wb_json_blob(const char *bytes, size_t size)
{
	char *text = wb_alloc(2 * size, 1), *out = text;
	json_t *string;

	for (size_t i = 0; i < size; i++) {
		unsigned char byte = (unsigned char)bytes[i];

		if (byte >= 0x80)
			*out++ = (char)(0xc0 | byte >> 6);
		*out++ = (char)(byte >= 0x80 ? 0x80 | (byte & 0x3f) : byte);
	}
	string = json_stringn(text, (size_t)(out - text));
	free(text);
	return string;
}

json_t *wb_json_bytes(const char *bytes)
{
	return wb_json_blob(bytes, strlen(bytes));
}

char *wb_json_to_blob(const json_t *string, size_t *size)
{
	const char *text = json_string_value(string);
	size_t length = json_string_length(string);
	char *bytes = wb_alloc(length + 1, 1);

	*size = 0;
	for (size_t i = 0; i < length; i++) {
		unsigned lead = (unsigned char)text[i];

		bytes[(*size)++] = (char)(lead >= 0x80 ? lead << 6 | (text[++i] & 0x3f) : lead);
	}
	return bytes;
}

char *wb_json_to_bytes(const json_t *string)
{
	size_t size;

	return wb_json_to_blob(string, &size);
}

const char *wb_json_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}
