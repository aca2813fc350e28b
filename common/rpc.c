#include <waybill/rpc.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/process.h>

#define TIMEOUT_SECONDS 60 /* for a reply; a large table takes a while */

/* sun_path is too short for some run directories, so address the socket through /proc. */
static int open_socket(const char *dir, const char *program, bool listening)
{
	int at = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int fd = at < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), error;
	struct sockaddr_un address = {AF_UNIX};
	bool ready = false;

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/thread-self/fd/%d/%s.sock", at,
		 program);
	if (fd >= 0 && listening) {
		unlink(address.sun_path);
		ready = bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
			chmod(address.sun_path, 0660) == 0 && listen(fd, SOMAXCONN) == 0;
	} else if (fd >= 0) {
		ready = connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0;
	}
	error = errno;
	if (at >= 0)
		close(at);
	if (!ready && fd >= 0)
		close(fd);
	errno = error;
	return ready ? fd : -1;
}

/* A process takes its lock before it listens, so retry while the lock is held. */
static int connect_with_retry(const char *dir, const char *program)
{
	uint64_t deadline = wb_now() + TIMEOUT_SECONDS * WB_SECOND;

	for (;;) {
		int fd = open_socket(dir, program, false), error = errno;

		if (fd >= 0 || (error != ECONNREFUSED && error != ENOENT) ||
		    !wb_process_id(dir, program) || wb_now() > deadline) {
			errno = error;
			return fd;
		}
		wb_sleep(5 * WB_MILLISECOND);
	}
}

static void set_timeout(int fd, time_t seconds)
{
	const struct timeval limit = {seconds};

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

int wb_rpc_listen(const char *dir, const char *program, struct wb_error *err)
{
	int fd = open_socket(dir, program, true);

	if (fd < 0)
		wb_fail_in(err, dir, "cannot make %s.sock: %s", program, strerror(errno));
	return fd;
}

json_t *wb_rpc_accept(int listener, struct wb_channel *channel)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	struct wb_error ignored;
	json_t *request;

	if (fd < 0 || !wb_channel_open(channel, fd, &ignored))
		return NULL;
	/* A client that stalls must not hold up the others for long. */
	set_timeout(fd, 2);
	request = wb_channel_receive(channel);
	if (!request)
		wb_channel_close(channel);
	return request;
}

bool wb_rpc_send(const char *dir, const char *program, json_t *request, struct wb_channel *channel,
		 struct wb_error *err)
{
	int fd = connect_with_retry(dir, program), error = errno;
	bool opened =
		fd >= 0 ? wb_channel_open(channel, fd, err)
			: wb_fail_in(err, dir, "cannot reach the %s: %s", program, strerror(error));

	if (opened) {
		set_timeout(fd, TIMEOUT_SECONDS);
		wb_channel_send(channel, json_incref(request));
	}
	json_decref(request);
	errno = error;
	return opened;
}

json_t *wb_rpc_call(const char *dir, const char *program, json_t *request, struct wb_channel *keep,
		    struct wb_error *err)
{
	struct wb_channel channel = {0};
	bool sent = wb_rpc_send(dir, program, request, &channel, err);
	json_t *result = NULL;
	int error = errno;

	if (sent) {
		/* Unbuffered, so that what follows the reply stays in the socket. */
		if (keep)
			setvbuf(channel.in, NULL, _IONBF, 0);
		errno = 0;
		result = wb_channel_result(&channel, program, err);
		error = errno;
		set_timeout(channel.fd, 0);
	}
	if (keep && result)
		*keep = channel;
	else
		wb_channel_close(&channel);
	errno = error;
	return result;
}
