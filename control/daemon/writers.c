#include "writers.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

void wb_writers_open(struct wb_writers *writers)
{
	*writers = (struct wb_writers){inotify_init1(IN_NONBLOCK | IN_CLOEXEC), -1};
}

void wb_writers_close(struct wb_writers *writers)
{
	if (writers->inotify >= 0)
		close(writers->inotify);
}

static void read_events(struct wb_writers *writers, const char *name)
{
	_Alignas(struct inotify_event) char buffer[4096];
	const struct inotify_event *event;
	ssize_t size;

	while ((size = read(writers->inotify, buffer, sizeof(buffer))) > 0) {
		for (char *at = buffer; at < buffer + size; at += sizeof(*event) + event->len) {
			event = (const struct inotify_event *)at;
			if (event->wd == writers->descriptor && event->len &&
			    strcmp(event->name, name) == 0)
				writers->is_writing = event->mask & IN_MODIFY;
		}
	}
}

/* Watches the directory, so as to see a writer that creates the file anew. */
static void follow_writes(struct wb_writers *writers, const char *file)
{
	char *target = realpath(file, NULL), *slash = target ? strrchr(target, '/') : NULL;
	int descriptor;

	if (!slash)
		return;
	*slash = '\0';
	descriptor = inotify_add_watch(writers->inotify, slash == target ? "/" : target,
				       IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO | IN_DELETE |
					       IN_EXCL_UNLINK);
	if (descriptor != writers->descriptor) {
		inotify_rm_watch(writers->inotify, writers->descriptor);
		*writers = (struct wb_writers){writers->inotify, descriptor};
	}
	read_events(writers, slash + 1);
	free(target);
}

/* These refuse a lease whenever their server has not delegated the file. */
static bool is_remote(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) == 0 &&
	       (status.f_type == NFS_SUPER_MAGIC || status.f_type == CIFS_SUPER_MAGIC ||
		status.f_type == SMB2_SUPER_MAGIC);
}

bool wb_has_writer(struct wb_writers *writers, const char *file)
{
	int fd = open(file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool has_writer;

	follow_writes(writers, file);
	if (fd < 0)
		return false;
	/* A writer that breaks the lease sends a signal, and SIGIO would be fatal. */
	fcntl(fd, F_SETSIG, SIGURG);
	if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
		has_writer = false;
	else
		has_writer = (errno == EAGAIN && !is_remote(fd)) || writers->is_writing;
	close(fd);
	return has_writer;
}
