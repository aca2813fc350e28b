#include <waybill/run_dir.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/file.h>
#include <waybill/memory.h>

#define PATIENCE_SECONDS 60 /* for an answer; a large table takes a while */
/* Of the requests. A role's lock covers this many bytes, so that its holder can be told by it. */
#define REVISION 2

char *wb_run_dir(void)
{
	const char *chosen = getenv("WAYBILL_RUN_DIR"), *session = getenv("XDG_RUNTIME_DIR");

	if (chosen && chosen[0])
		return wb_absolute(chosen);
	if (geteuid() == 0 || access(WB_SYSTEM_RUN_DIR, W_OK) == 0)
		return wb_format(WB_SYSTEM_RUN_DIR);
	return session ? wb_format("%s/waybill", session)
		       : wb_format("/dev/shm/waybill-%u", geteuid());
}

char *wb_instance_dir(const char *name)
{
	char *root = wb_run_dir(), *path = wb_format("%s/%s", root, name);

	free(root);
	return path;
}

static bool make_private(const char *path, struct wb_error *err)
{
	bool made = mkdir(path, 0770) == 0;
	struct stat status;

	if ((!made && errno != EEXIST) || stat(path, &status) != 0 || access(path, W_OK) != 0)
		return wb_fail_in(err, path,
				  "cannot use it: %s; set WAYBILL_RUN_DIR to a directory of yours",
				  strerror(errno));
	if (!S_ISDIR(status.st_mode) || status.st_mode & S_ISVTX)
		return wb_fail_in(err, path,
				  "this is not a private directory; set WAYBILL_RUN_DIR to one");
	if (made || status.st_mode & S_IRWXO)
		return chmod(path, made ? 0770 | S_ISGID : status.st_mode & ~S_IRWXO) == 0 ||
		       wb_fail_in(err, path, "anyone may enter it; have its owner run: chmod o= %s",
				  path);
	return true;
}

bool wb_instance_make(const char *name, struct wb_error *err)
{
	char *root = wb_run_dir(), *dir = wb_instance_dir(name);
	bool made = make_private(root, err) && make_private(dir, err);

	free(root);
	free(dir);
	return made;
}

int wb_run_dir_lock(struct wb_error *err)
{
	char *root = wb_run_dir();
	bool made = access(root, F_OK) == 0 || make_private(root, err);
	int fd = made ? open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (made && (fd < 0 || flock(fd, LOCK_EX) != 0)) {
		wb_fail_in(err, root, "cannot lock it: %s", strerror(errno));
		close(fd);
		fd = -1;
	}
	free(root);
	return fd;
}

static int open_lock(const char *dir, const char *role, int flags)
{
	char *path = wb_format("%s/%s.lock", dir, role);
	int fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0660);

	free(path);
	return fd;
}

bool wb_role_claim(const char *dir, const char *role, struct wb_error *err)
{
	int fd = open_lock(dir, role, O_RDWR | O_CREAT);

	if (fd < 0)
		return wb_fail_in(err, dir, "cannot lock it: %s", strerror(errno));
	fchmod(fd, 0660);
	if (fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = REVISION}) == 0)
		return true;
	close(fd);
	return wb_fail_in(err, dir, "a %s is running here already, as process %d; stop it first",
			  role, wb_role_holder(dir, role));
}

/* All zeros if nobody holds it. */
static struct flock lock_of(const char *dir, const char *role)
{
	struct flock lock = {.l_type = F_WRLCK};
	int fd = open_lock(dir, role, O_RDONLY);
	bool held = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	return held ? lock : (struct flock){0};
}

pid_t wb_role_holder(const char *dir, const char *role)
{
	return lock_of(dir, role).l_pid;
}

bool wb_role_is_outdated(const char *dir, const char *role)
{
	struct flock lock = lock_of(dir, role);

	return lock.l_pid && lock.l_len < REVISION;
}

/* A socket's path must be short and a run directory's need not be, so go by a descriptor. */
static int open_socket(const char *dir, const char *role, bool listening)
{
	int at = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int fd = at < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), error;
	struct sockaddr_un address = {AF_UNIX};
	bool ready = false;

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/thread-self/fd/%d/%s.sock", at,
		 role);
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

/* A process holds its role for a while before it listens, and after. */
static int reach(const char *dir, const char *role)
{
	uint64_t deadline = wb_now() + PATIENCE_SECONDS * WB_SECOND;

	for (;;) {
		int fd = open_socket(dir, role, false), error = errno;

		if (fd >= 0 || (error != ECONNREFUSED && error != ENOENT) ||
		    !wb_role_holder(dir, role) || wb_now() > deadline) {
			errno = error;
			return fd;
		}
		wb_sleep(5 * WB_MILLISECOND);
	}
}

static void set_patience(int fd, time_t seconds)
{
	const struct timeval limit = {seconds};

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

int wb_role_listen(const char *dir, const char *role, struct wb_error *err)
{
	int fd = open_socket(dir, role, true);

	if (fd < 0)
		wb_fail_in(err, dir, "cannot make %s.sock: %s", role, strerror(errno));
	return fd;
}

json_t *wb_role_accept(int listener, struct wb_channel *channel)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	struct wb_error ignored;
	json_t *request;

	if (fd < 0 || !wb_channel_open(channel, fd, &ignored))
		return NULL;
	/* A client that stalls must not hold up the others for long. */
	set_patience(fd, 2);
	request = wb_channel_receive(channel);
	if (!request)
		wb_channel_close(channel);
	return request;
}

void wb_role_answer(struct wb_channel *channel, json_t *result, const struct wb_error *err)
{
	wb_channel_send(channel,
			result ? json_pack("{so}", "result", result) : wb_error_to_json(err));
}

bool wb_role_send(const char *dir, const char *role, json_t *request, struct wb_channel *channel,
		  struct wb_error *err)
{
	int fd = reach(dir, role), error = errno;
	bool opened =
		fd >= 0 ? wb_channel_open(channel, fd, err)
			: wb_fail_in(err, dir, "cannot reach the %s: %s", role, strerror(error));

	if (opened) {
		set_patience(fd, PATIENCE_SECONDS);
		wb_channel_send(channel, json_incref(request));
	}
	json_decref(request);
	errno = error;
	return opened;
}

json_t *wb_role_ask(const char *dir, const char *role, json_t *request, struct wb_channel *keep,
		    struct wb_error *err)
{
	struct wb_channel channel = {0};
	bool sent = wb_role_send(dir, role, request, &channel, err);
	json_t *result = NULL;
	int error = errno;

	if (sent) {
		/* Unbuffered, so that what follows the answer stays in the socket. */
		if (keep)
			setvbuf(channel.in, NULL, _IONBF, 0);
		errno = 0;
		result = wb_channel_result(&channel, role, err);
		error = errno;
		set_patience(channel.fd, 0);
	}
	if (keep && result)
		*keep = channel;
	else
		wb_channel_close(&channel);
	errno = error;
	return result;
}

/* The protocol of sd_notify(3). */
static void tell_systemd(const char *message)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = {AF_UNIX};
	size_t length = path ? strlen(path) : 0;
	int fd = length && length < sizeof(address.sun_path)
			 ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)
			 : -1;

	if (fd < 0)
		return;
	memcpy(address.sun_path, path, length);
	if (path[0] == '@')
		address.sun_path[0] = '\0';
	sendto(fd, message, strlen(message), 0, (struct sockaddr *)&address,
	       offsetof(struct sockaddr_un, sun_path) + length);
	close(fd);
}

void wb_report_start(const struct wb_error *err)
{
	struct wb_channel channel;

	if (!wb_channel_inherit(&channel)) {
		if (!err)
			tell_systemd("READY=1");
		return;
	}
	wb_role_answer(&channel, err ? NULL : json_object(), err);
	wb_channel_close(&channel);
}

int wb_catch_endings(void)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

__attribute__((format(printf, 2, 0))) static void write_line(uint64_t time, const char *format,
							     va_list args)
{
	struct timespec then = wb_timespec(wb_clock(CLOCK_REALTIME) - (wb_now() - time));
	char line[1200], stamp[32];
	struct tm fields;

	vsnprintf(line, sizeof(line), format, args);
	strftime(stamp, sizeof(stamp), "%FT%T", gmtime_r(&then.tv_sec, &fields));
	fprintf(stderr, "%s.%06ldZ %s\n", stamp, then.tv_nsec / 1000, line);
}

void wb_log_at(uint64_t time, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(time, format, args);
	va_end(args);
}

void wb_log(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(wb_now(), format, args);
	va_end(args);
}
