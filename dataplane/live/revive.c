#include "revive.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <waybill/log.h>
#include <waybill/process.h>
#include <waybill/undo.h>

static pid_t start_daemon(const char *dir)
{
	char *self = realpath("/proc/self/exe", NULL), *log = wb_format("%s/daemon.log", dir);
	char *program = wb_format("%s/waybilld", self ? dirname(self) : ".");
	posix_spawn_file_actions_t files;
	pid_t daemon = 0;
	int error;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log,
					 O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0660);
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
	error = posix_spawn(&daemon, program, &files, NULL,
			    (char *[]){"waybilld", "--lab", "--once", NULL}, environ);
	if (error)
		wb_log("cannot start %s to restore the lab's hosts: %s", program, strerror(error));
	posix_spawn_file_actions_destroy(&files);
	free(program);
	free(log);
	free(self);
	return daemon;
}

void wb_revive_daemon(struct wb_live *live)
{
	const char *dir = live->options.dir;

	if (live->revived && waitpid(live->revived, NULL, WNOHANG) != 0)
		live->revived = 0;
	if (live->revived_for != live->tried && !live->revived &&
	    live->generation->nodes.count > 1 && wb_undo_is_due(dir) &&
	    !wb_process_id(dir, WB_DAEMON)) {
		live->revived = start_daemon(dir);
		live->revived_for = live->tried;
	}
}
