#include <waybill/user_file.h>

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <waybill/file.h>
#include <waybill/memory.h>

/* Where the path leads, if it exists. The caller frees it. */
static char *resolve(const char *path)
{
	char *target = realpath(path, NULL);

	return target ? target : wb_format("%s", path);
}

static bool copy_attributes(const char *from, const char *to)
{
	char *names = wb_alloc(XATTR_LIST_MAX + XATTR_SIZE_MAX, 1), *value = names + XATTR_LIST_MAX;
	ssize_t length = listxattr(from, names, XATTR_LIST_MAX);
	bool copied = length >= 0 || errno == ENOTSUP;

	/* The draft may have inherited an ACL that the file has not. */
	removexattr(to, "system.posix_acl_access");
	for (const char *name = names; copied && name < names + length; name += strlen(name) + 1) {
		ssize_t size = getxattr(from, name, value, XATTR_SIZE_MAX);

		copied = size >= 0 && setxattr(to, name, value, (size_t)size, 0) == 0;
	}
	free(names);
	return copied;
}

/* False if that would change more than the content. A file that is not writable stays so. */
static bool rename_into_place(const char *draft, const char *path)
{
	char *target = resolve(path);
	struct stat old;
	bool fit = lstat(target, &old) != 0 ? errno == ENOENT
					    : S_ISREG(old.st_mode) && old.st_nlink == 1 &&
						      access(target, W_OK) == 0 &&
						      chown(draft, old.st_uid, old.st_gid) == 0 &&
						      copy_attributes(target, draft) &&
						      chmod(draft, old.st_mode & ALLPERMS) == 0;
	bool renamed = fit && rename(draft, target) == 0;

	free(target);
	return renamed;
}

/* The space is reserved first, so that a full disk leaves the old content. */
static bool write_in_place(const char *path, const void *bytes, size_t size, struct wb_error *err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	struct stat status;
	bool done = fd >= 0 && fstat(fd, &status) == 0;

	if (done && S_ISREG(status.st_mode))
		done = (!size || fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) == 0 ||
			errno == EOPNOTSUPP) &&
		       wb_write_all(fd, bytes, size) && ftruncate(fd, (off_t)size) == 0 &&
		       fsync(fd) == 0;
	else if (done)
		done = wb_write_all(fd, bytes, size);
	if (!done)
		wb_fail_in(err, path, "cannot write it: %s", strerror(errno));
	if (fd >= 0)
		close(fd);
	return done;
}

/* Not mkstemp(), whose mode would have a new file ignore the umask and the default ACL. */
static int open_draft(const char *path, char **draft)
{
	char *target = resolve(path);
	uint64_t name = 0;

	(void)!getrandom(&name, sizeof(name), 0);
	*draft = wb_format("%s/.waybill-%016llx", dirname(target), (unsigned long long)name);
	free(target);
	return open(*draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		    access(path, F_OK) == 0 ? 0600 : 0666);
}

bool wb_user_file_save(const char *path, const void *bytes, size_t size, struct wb_error *err)
{
	struct stat status;
	char *draft = NULL;
	int fd = stat(path, &status) == 0 && !S_ISREG(status.st_mode) ? -1
								      : open_draft(path, &draft);
	bool done;

	if (fd >= 0 && !(wb_write_all(fd, bytes, size) && fsync(fd) == 0))
		done = wb_fail_in(err, path, "cannot write it: %s", strerror(errno));
	else
		done = (fd >= 0 && rename_into_place(draft, path)) ||
		       write_in_place(path, bytes, size, err);
	if (fd >= 0) {
		close(fd);
		unlink(draft);
	}
	free(draft);
	return done;
}

static bool copy_in_place(int fd, const char *path, struct wb_error *err)
{
	off_t size = lseek(fd, 0, SEEK_END);
	void *bytes = size ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
	bool done;

	if (bytes == MAP_FAILED)
		return wb_fail_in(err, path, "cannot write it: %s", strerror(errno));
	done = write_in_place(path, bytes, (size_t)size, err);
	munmap(bytes, (size_t)size);
	return done;
}

bool wb_user_file_install(const char *draft, const char *path, struct wb_error *err)
{
	int fd = open(draft, O_RDONLY | O_CLOEXEC);
	bool done;

	if (fd < 0)
		return wb_fail_in(err, draft, "cannot read it: %s", strerror(errno));
	done = rename_into_place(draft, path) || copy_in_place(fd, path, err);
	close(fd);
	unlink(draft);
	return done;
}

static bool are_one_file(const struct stat *a, const struct stat *b)
{
	return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool wb_same_file(const char *a, const char *b)
{
	struct stat x, y;

	return stat(a, &x) == 0 && stat(b, &y) == 0 && are_one_file(&x, &y);
}

bool wb_output_is_not_input(const char *output, const char *input, const char *advice,
			    struct wb_error *err)
{
	bool piped_out = output && strcmp(output, "-") == 0,
	     piped_in = input && strcmp(input, "-") == 0;
	struct stat x, y;

	if (!output || !input || (piped_out ? fstat(STDOUT_FILENO, &x) : stat(output, &x)) != 0 ||
	    (piped_in ? fstat(STDIN_FILENO, &y) : stat(input, &y)) != 0 || !are_one_file(&x, &y))
		return true;
	return wb_fail_in(err, piped_out ? "standard output" : output,
			  "writing it would overwrite the input %s; %s",
			  piped_in ? "on standard input" : input, advice);
}

int wb_user_file_lock(const char *path)
{
	char *target = resolve(path);
	int fd = open(dirname(target), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	free(target);
	if (fd >= 0)
		(void)TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
	return fd;
}
