// SPDX-License-Identifier: GPL-2.0
#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

/* Signals are blocked for as long as a file has a name from here. */
static char *take_passing_name(const char *path, sigset_t *saved)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, saved);
	return xasprintf("%.*s.profring-%d-%llx", (int)(basename(path) - path), path, gettid(),
			 monotonic_now());
}

static void drop_passing_name(char *name, const sigset_t *saved)
{
	unlink(name);
	free(name);
	pthread_sigmask(SIG_SETMASK, saved, NULL);
}

static int create(const char *name, int flags)
{
	int fd = open(name, flags | O_RDWR | O_CLOEXEC, 0600);

	return fd < 0 ? -errno : fd;
}

int temporary_open(const char *path, mode_t mode)
{
	char *name = xasprintf("%.*s.", (int)(basename(path) - path), path);
	int fd = create(name, O_TMPFILE);
	sigset_t saved;

	free(name);
	/* NFS and FAT, among others, have no unnamed files. */
	if (fd == -EOPNOTSUPP) {
		name = take_passing_name(path, &saved);
		fd = create(name, O_CREAT | O_EXCL);
		drop_passing_name(name, &saved);
	}
	if (fd >= 0)
		fchmod(fd, mode);
	return fd;
}

/* A file that has lost its name cannot get another, so a copy called @name takes over @fd. */
static int replace_by_copy(int fd, const char *name)
{
	int copy = create(name, O_CREAT | O_EXCL), ret = 0;
	struct stat info;
	off_t offset = 0;
	ssize_t done;

	if (copy < 0)
		return copy;
	do
		done = sendfile(copy, fd, &offset, 1 << 30);
	while (done > 0);
	if (done || fstat(fd, &info) || dup3(copy, fd, O_CLOEXEC) < 0)
		ret = -errno;
	else
		fchmod(fd, info.st_mode & ACCESSPERMS);
	close(copy);
	return ret;
}

int temporary_publish(int fd, const char *path)
{
	char source[32], *name;
	sigset_t saved;
	int ret = 0;

	snprintf(source, sizeof(source), "/proc/self/fd/%d", fd);
	if (!linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW))
		return 0;
	name = take_passing_name(path, &saved);
	if (linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		ret = replace_by_copy(fd, name);
	if (!ret && rename(name, path))
		ret = -errno;
	drop_passing_name(name, &saved);
	return ret;
}
