// SPDX-License-Identifier: GPL-2.0
#include "capture/recorder/output-file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/table.h"
#include "base/temporary.h"
#include "base/thread.h"

int output_file_failure(const struct output_file *output, int code, struct error *err)
{
	const char *remedy = "choose another place with -o";

	if (code == ENOSPC || code == EDQUOT)
		remedy = "free some space, or record less with -z or a lower -F";
	else if (code == EFBIG)
		remedy = "raise 'ulimit -f', or record less with -z or --switch-output";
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
	struct flock lock = {
		.l_type = F_RDLCK,
		.l_start = (off_t)(hash_bytes(base, strlen(base)) >> 2),
		.l_len = 1,
	};

	output->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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

int output_file_claim(struct output_file *output, struct error *err)
{
	struct stat status;
	int ret;

	if (output->stream)
		return 0;
	if (!stat(output->path, &status) && status.st_size && keep_as_old(output, err))
		return -err->code;
	ret = temporary_publish(output->fd, output->path);
	return ret ? output_file_failure(output, -ret, err) : 0;
}

int output_file_close(struct output_file *output, struct error *err)
{
	int ret = close(output->fd) ? output_file_failure(output, errno, err) : 0;

	output->fd = -1;
	return ret;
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
