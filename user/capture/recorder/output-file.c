// SPDX-License-Identifier: GPL-2.0
#include "capture/recorder/output-file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/same-file.h"
#include "base/table.h"
#include "base/temporary.h"
#include "base/thread.h"

int output_file_failure(const struct output_file *output, int code, struct error *err)
{
	const char *remedy = "choose another place with -o";

	if (code == ENOSPC || code == EDQUOT)
		remedy = output->compressed ? "free some space, or record less" :
					      "free some space, or compress with -z";
	else if (code == EFBIG)
		remedy = "raise 'ulimit -f', or give --switch-output a smaller size";
	return error_set(err, code, "cannot write %s: %m; %s", output->name, remedy);
}

/*
 * The name passes from file to file, so the lock is on one byte of the folder, which the name
 * picks. A folder takes only shared locks: each recorder takes one, and then looks for another's.
 * A folder that cannot be read or locked goes without.
 */
static int lock_name(struct output_file *output, struct error *err)
{
	const char *base = basename(output->path);
	char *folder = xasprintf("%.*s.", (int)(base - output->path), output->path);
	char *real = realpath(folder, NULL);
	struct flock lock = {
		.l_type = F_RDLCK,
		.l_start = (off_t)(hash_bytes(base, strlen(base)) >> 2),
		.l_len = 1,
	};

	output->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	output->absolute = real ? xasprintf("%s/%s", real, base) : xstrdup(output->path);
	free(real);
	free(folder);
	if (output->folder < 0 || fcntl(output->folder, F_OFD_SETLK, &lock))
		return 0;
	lock.l_type = F_WRLCK;
	if (fcntl(output->folder, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK)
		return 0;
	return error_set(err, EBUSY,
			 "another recorder is writing %s: stop it, or choose another name with -o",
			 output->name);
}

int output_file_init(struct output_file *output, const char *name, struct error *err)
{
	struct stat status;
	bool exists;

	*output = (struct output_file){ .fd = -1, .folder = -1, .stream = !strcmp(name, "-") };
	output->name = xstrdup(output->stream ? "standard output" : name);
	if (!*name)
		return error_set(err, EUSAGE, "-o takes a file's name, or - for standard output");
	if (output->stream)
		return 0;
	exists = !stat(name, &status);
	if (exists && S_ISDIR(status.st_mode))
		return output_file_failure(output, EISDIR, err);
	output->stream = exists && !S_ISREG(status.st_mode);
	output->path = (output->stream ? NULL : realpath(name, NULL)) ?: xstrdup(name);
	return output->stream ? 0 : lock_name(output, err);
}

void output_file_free(struct output_file *output)
{
	if (output->fd >= 0)
		close(output->fd);
	if (output->folder >= 0)
		close(output->folder);
	if (output->sweeping)
		pthread_join(output->sweeper, NULL);
	free(output->name);
	free(output->path);
	free(output->absolute);
	free(output->elsewhere);
	words_free(&output->retired);
}

static int open_stream(struct output_file *output, struct error *err)
{
	output->fd = output->path ? open(output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY) :
				    fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (output->fd < 0)
		return output_file_failure(output, errno, err);
	if (isatty(output->fd))
		return error_set(err, EUSAGE,
				 "%s is a terminal: send the recording to a pipe or a file",
				 output->name);
	return 0;
}

int output_file_open(struct output_file *output, struct error *err)
{
	if (output->stream)
		return open_stream(output, err);
	free(output->elsewhere);
	output->elsewhere = NULL;
	/* A recording holds addresses and command lines, and perhaps the stack's secrets. */
	output->fd = temporary_open(output->path, 0600);
	return output->fd < 0 ? output_file_failure(output, -output->fd, err) : 0;
}

static void *sweep(void *fd)
{
	close((int)(intptr_t)fd);
	return NULL;
}

/* A large file is slow to delete, so a thread of its own drops the last reference. */
static int keep_as_old(struct output_file *output, struct error *err)
{
	char *old = xasprintf("%s.old", output->path);
	intptr_t held = output->sweeping ? -1 : open(old, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	int ret = 0;

	if (rename(output->path, old))
		ret = error_set(err, errno, "cannot keep %s as %s: %m; move it, or use -o",
				output->name, old);
	if (held >= 0) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): a descriptor as the thread's argument */
		output->sweeping = !thread_start(&output->sweeper, sweep, (void *)held);
		if (!output->sweeping)
			close((int)held);
	}
	free(old);
	return ret;
}

static bool is_at(const char *path, const struct stat *file)
{
	struct stat there;

	return path && !stat(path, &there) && is_same_file(&there, file);
}

/* A descriptor that was opened with no name never learns one, nor that its file has been moved. */
static void reopen_by_name(struct output_file *output)
{
	int fd = open(output->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	struct stat ours, named;

	if (fd < 0)
		return;
	if (!fstat(fd, &named) && !fstat(output->fd, &ours) && is_same_file(&ours, &named))
		dup3(fd, output->fd, O_CLOEXEC);
	close(fd);
}

int output_file_claim(struct output_file *output, struct error *err)
{
	struct stat status;
	int ret;

	if (output->stream)
		return 0;
	if (!stat(output->path, &status) && status.st_size && keep_as_old(output, err))
		return -err->code;
	ret = temporary_publish(output->fd, output->path);
	if (ret)
		return output_file_failure(output, -ret, err);
	reopen_by_name(output);
	return 0;
}

int output_file_close(struct output_file *output, struct error *err)
{
	int ret = close(output->fd) ? output_file_failure(output, errno, err) : 0;

	output->fd = -1;
	return ret;
}

const char *output_file_last_name(const struct output_file *output)
{
	return output->elsewhere	   ?:
		       output->retired.len ? *vec_last(&output->retired) :
					     output->name;
}

/* perf's suffix: the local time, to a hundredth of a second. No two are alike. */
static char *stamped_name(struct output_file *output)
{
	struct timespec now;
	struct tm local;
	char date[32];

	clock_gettime(CLOCK_REALTIME, &now);
	output->last_stamp =
		max(output->last_stamp + 1, now.tv_sec * 100ULL + now.tv_nsec / 10000000);
	now.tv_sec = (time_t)(output->last_stamp / 100);
	strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&now.tv_sec, &local));
	return xasprintf("%s.%s%02llu", output->path, date, output->last_stamp % 100);
}

/* Gives the file a name that nothing else has, in the nearest folder above the one that has gone. */
static int rescue(struct output_file *output, struct error *err)
{
	char *stamped = stamped_name(output), *folder = xstrdup(output->absolute), *slash;
	int ret = -ENOENT;

	while ((ret == -ENOENT || ret == -ENOTDIR) && (slash = strrchr(folder, '/'))) {
		*slash = 0;
		replace_text(&output->elsewhere, xasprintf("%s/%s", folder, basename(stamped)));
		ret = temporary_publish(output->fd, output->elsewhere);
	}
	output->folder_gone = true;
	free(folder);
	free(stamped);
	return ret ? error_set(
			     err, -ret,
			     "%s was removed with its folder while it was being recorded, and cannot be saved as %s: %m",
			     output->name, output->elsewhere) :
		     0;
}

int output_file_find(struct output_file *output, struct warnings *warnings, struct error *err)
{
	char link[32], *moved;
	struct stat file;

	if (output->stream || fstat(output->fd, &file) || is_at(output->path, &file))
		return 0;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", output->fd);
	moved = realpath(link, NULL);
	/* NFS keeps a removed file under such a name for as long as it is open. */
	if (is_at(moved, &file) && strncmp(basename(moved), ".nfs", strlen(".nfs")) != 0) {
		warnings_add(warnings, "%s was moved to %s", output->name, moved);
		output->elsewhere = moved;
		return 0;
	}
	free(moved);
	replace_text(&output->path, xstrdup(output->absolute));
	if (output_file_claim(output, err))
		return err->code == ENOENT || err->code == ENOTDIR ? rescue(output, err) :
								     -err->code;
	warnings_add(warnings, "%s was removed, and has been put back", output->name);
	return 0;
}

int output_file_check_folder(const struct output_file *output, struct error *err)
{
	if (!output->folder_gone)
		return 0;
	return error_set(err, ENOENT, "the folder of %s was removed, so the recording is in %s",
			 output->name, output->elsewhere);
}

int output_file_retire(struct output_file *output, u64 limit, struct error *err)
{
	struct words *retired = &output->retired;

	vec_push(retired, stamped_name(output));
	if (rename(output->path, *vec_last(retired)))
		return error_set(err, errno, "cannot rename %s to %s: %m", output->name,
				 *vec_last(retired));
	if (retired->len > (limit ?: 1)) {
		if (limit)
			unlink(retired->items[0]);
		free(retired->items[0]);
		memmove(retired->items, retired->items + 1, --retired->len * sizeof(char *));
	}
	return 0;
}
