#include "spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <waybill/channel.h>
#include <waybill/memory.h>

static const int termination_signals[] = {SIGINT, SIGTERM, SIGHUP};

/* Global, because a signal handler takes no context. */
static volatile sig_atomic_t current_child;

static void forward_signal(int signal)
{
	if (current_child > 0)
		kill(current_child, signal);
}

static void handle_termination(void (*handler)(int))
{
	for (size_t i = 0; i < WB_COUNT(termination_signals); i++) {
		struct sigaction old;

		/* A signal that the parent ignores, as nohup does, stays ignored. */
		if (sigaction(termination_signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(
				termination_signals[i],
				&(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART},
				NULL);
	}
}

char *wb_program_path(const char *name, struct wb_error *err)
{
	char *self = realpath("/proc/self/exe", NULL);
	char *path = wb_format("%s/%s", self ? dirname(self) : ".", name);

	free(self);
	if (access(path, X_OK) == 0)
		return path;
	wb_fail_in(err, path, "cannot run it: %s; it belongs beside waybill", strerror(errno));
	free(path);
	return NULL;
}

static _Noreturn void execute(const char *path, char *const argv[], int channel)
{
	fcntl(channel, F_SETFD, 0);
	setenv(WB_CHANNEL_VARIABLE, wb_format("%d", channel), true);
	execv(path, argv);
	_exit(127);
}

pid_t wb_spawn(char *const argv[], int channel, struct wb_error *err)
{
	char *path = wb_program_path(argv[0], err);
	pid_t child = path ? fork() : -1;

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/*
		 * No descriptor is renumbered: an input such as <(zcat x) may be one of them.
		 */
		execute(path, argv, channel);
	}
	if (child < 0 && path)
		wb_fail(err, "cannot start %s: %s", argv[0], strerror(errno));
	if (child > 0) {
		current_child = child;
		handle_termination(forward_signal);
	}
	free(path);
	return child;
}

bool wb_reap(pid_t child, const char *what, struct wb_error *err)
{
	int status = 0;

	waitpid(child, &status, 0);
	current_child = 0;
	handle_termination(SIG_DFL);
	if (WIFSIGNALED(status))
		return wb_fail(err, "%s was stopped by a signal (%s)", what,
			       strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status) == 0 ||
	       wb_fail(err, "%s ended with status %d", what, WEXITSTATUS(status));
}

/* A double fork into a new session, with none of the caller's descriptors. */
static _Noreturn void daemonize(const char *path, char *const argv[], const char *log_path,
				int channel)
{
	int input = open("/dev/null", O_RDONLY);
	int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0660);

	if (setsid() < 0 || fork() != 0 || log < 0)
		_exit(0);
	dup2(input, STDIN_FILENO);
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	dup2(channel, STDERR_FILENO + 1);
	closefrom(STDERR_FILENO + 2);
	execute(path, argv, STDERR_FILENO + 1);
}

bool wb_start_detached(char *const argv[], const char *dir, const char *program,
		       struct wb_error *err)
{
	char *path = wb_program_path(argv[0], err), *log = wb_format("%s/%s.log", dir, program);
	struct wb_channel channel = {0};
	json_t *ready = NULL;
	int far_end = path ? wb_channel_pair(&channel, err) : -1;
	pid_t child = far_end >= 0 ? fork() : -1;

	if (child == 0)
		daemonize(path, argv, log, far_end);
	if (child > 0)
		waitpid(child, NULL, 0);
	if (far_end >= 0) {
		close(far_end);
		ready = wb_channel_result(&channel, program, err);
	}
	wb_channel_close(&channel);
	json_decref(ready);
	free(log);
	free(path);
	return ready != NULL;
}

void wb_stop(pid_t process)
{
	struct pollfd ended = {process > 0 ? pidfd_open(process, 0) : -1, POLLIN};

	if (ended.fd < 0)
		return;
	if (pidfd_send_signal(ended.fd, SIGTERM, NULL, 0) == 0 && poll(&ended, 1, 3000) == 0 &&
	    pidfd_send_signal(ended.fd, SIGKILL, NULL, 0) == 0)
		poll(&ended, 1, 3000);
	close(ended.fd);
}
