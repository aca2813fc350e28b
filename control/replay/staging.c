#include "staging.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <waybill/file.h>
#include <waybill/memory.h>
#include <waybill/user_file.h>

bool wb_staging_open(struct wb_staging *staging, const char *target, struct wb_error *err)
{
	char *path = wb_format("%s/.waybill-XXXXXX", target);

	*staging = (struct wb_staging){.target = target};
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, 0777) == 0 && !staging->created_length)
			staging->created_length = strlen(path);
		*slash = '/';
	}
	if (mkdtemp(path)) {
		staging->directory = path;
		return true;
	}
	wb_fail_in(err, target, "cannot write there: %s; give --out a directory", strerror(errno));
	free(path);
	return false;
}

bool wb_staging_commit(struct wb_staging *staging, struct wb_error *err)
{
	DIR *directory = opendir(staging->directory);
	bool moved = directory || wb_fail_in(err, staging->directory, "%s", strerror(errno));
	const struct dirent *entry;

	while (directory && moved && (entry = readdir(directory))) {
		char *path = wb_format("%s/%s", staging->target, entry->d_name);
		char *draft = wb_format("%s/%s", staging->directory, entry->d_name);

		moved = entry->d_name[0] == '.' || wb_user_file_install(draft, path, err);
		free(draft);
		free(path);
	}
	if (directory)
		closedir(directory);
	return moved;
}

void wb_staging_close(struct wb_staging *staging)
{
	char *slash;

	if (!staging->directory)
		return;
	wb_tree_remove(staging->directory);
	/* Directories made for this run go too, unless they now hold its output. */
	while (staging->created_length && (slash = strrchr(staging->directory, '/')) &&
	       (size_t)(slash - staging->directory) >= staging->created_length) {
		*slash = '\0';
		rmdir(staging->directory);
	}
	free(staging->directory);
}
