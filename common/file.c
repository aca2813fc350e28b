#include <waybill/file.h>

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <waybill/memory.h>

/* Reads to the end, or to just past the limit: a pipe does not tell its size. */
static char *read_all(int fd, size_t expected, size_t limit, size_t *size)
{
	size_t capacity = expected + 4096;
	char *bytes = wb_alloc(capacity, 1);
	ssize_t n = 1;

	for (*size = 0; n != 0 && *size <= limit; *size += n > 0 ? (size_t)n : 0) {
		bytes = wb_grow(bytes, *size, &capacity, 1);
		n = read(fd, bytes + *size, capacity - *size);
		if (n < 0 && errno != EINTR) {
			free(bytes);
			return NULL;
		}
	}
	return bytes;
}

void *wb_file_read(const char *path, size_t limit, size_t *size, struct wb_error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *bytes = NULL;
	struct stat status;

	*size = 0;
	if (fd >= 0 && fstat(fd, &status) == 0) {
		*size = (size_t)status.st_size;
		if (*size <= limit)
			bytes = read_all(fd, *size, limit, size);
	}
	if (*size > limit) {
		wb_fail_in(err, path, "the file is larger than the limit of %zu MiB", limit >> 20);
		free(bytes);
		bytes = NULL;
	} else if (!bytes) {
		wb_fail_in(err, path, "cannot read it: %s", strerror(errno));
	}
	if (fd >= 0)
		close(fd);
	return bytes;
}

bool wb_write_all(int fd, const char *bytes, size_t size)
{
	while (size > 0) {
		ssize_t n = write(fd, bytes, size);

		if (n < 0 && errno != EINTR)
			return false;
		bytes += n < 0 ? 0 : n;
		size -= n < 0 ? 0 : (size_t)n;
	}
	return true;
}

static bool replace(const char *path, bool durable, const void *bytes, size_t size,
		    struct wb_error *err)
{
	const mode_t mode = 0660;
	/* A fixed name, so that killed writers leave one stray file at most. */
	char *draft = wb_format("%s.new", path);
	int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
	bool done = fd >= 0 && fchmod(fd, mode) == 0 && wb_write_all(fd, bytes, size) &&
		    (!durable || fsync(fd) == 0) && rename(draft, path) == 0;

	if (!done) {
		wb_fail_in(err, path, "cannot write it: %s", strerror(errno));
		unlink(draft);
	}
	if (fd >= 0)
		close(fd);
	free(draft);
	return done;
}

bool wb_file_replace(const char *path, const void *bytes, size_t size, struct wb_error *err)
{
	return replace(path, false, bytes, size, err);
}

bool wb_file_keep(const char *path, const void *bytes, size_t size, struct wb_error *err)
{
	return replace(path, true, bytes, size, err);
}

bool wb_file_holds(const char *path, const void *bytes, size_t size)
{
	struct wb_error ignored;
	size_t found_size;
	void *found = wb_file_read(path, size, &found_size, &ignored);
	bool same = found && found_size == size && memcmp(found, bytes, size) == 0;

	free(found);
	return same;
}

char *wb_absolute(const char *path)
{
	char *here = path[0] == '/' ? NULL : get_current_dir_name();
	char *absolute = wb_format("%s%s%s", here ? here : "", here ? "/" : "", path);

	free(here);
	return absolute;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

void wb_tree_remove(const char *path)
{
	nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
