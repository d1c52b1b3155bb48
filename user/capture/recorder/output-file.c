// SPDX-License-Identifier: GPL-2.0
#include "capture/recorder/output-file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int place_failure(const struct place *place, int code, struct error *err)
{
	const char *remedy = "choose another place with -o";

	if (code == ENOSPC || code == EDQUOT)
		remedy = "free some space, or record less with -z or a lower -F";
	else if (code == EFBIG)
		remedy = "raise 'ulimit -f', or record less with -z or --switch-output";
	return error_set(err, code, "cannot write %s: %m; %s", place->name, remedy);
}

int place_init(struct place *place, const char *name, struct error *err)
{
	struct stat status;
	bool exists;

	*place = (struct place){ .fd = -1, .stream = !strcmp(name, "-") };
	place->name = xstrdup(place->stream ? "standard output" : name);
	if (!*name)
		return error_set(err, EUSAGE, "-o takes a file's name, or - for standard output");
	if (place->stream)
		return 0;
	exists = !stat(name, &status);
	if (exists && S_ISDIR(status.st_mode))
		return place_failure(place, EISDIR, err);
	place->stream = exists && !S_ISREG(status.st_mode);
	place->path = (place->stream ? NULL : realpath(name, NULL)) ?: xstrdup(name);
	return 0;
}

void place_free(struct place *place)
{
	if (place->fd >= 0)
		close(place->fd);
	if (place->temporary)
		unlink(place->temporary);
	if (place->sweeping)
		pthread_join(place->sweeper, NULL);
	free(place->temporary);
	free(place->name);
	free(place->path);
	words_free(&place->retired);
}

static int open_stream(struct place *place, struct error *err)
{
	place->fd = place->path ? open(place->path, O_WRONLY | O_CLOEXEC | O_NOCTTY) :
				  fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (place->fd < 0)
		return place_failure(place, errno, err);
	if (isatty(place->fd))
		return error_set(err, EUSAGE,
				 "%s is a terminal: send the recording to a pipe or a file",
				 place->name);
	return 0;
}

int place_open(struct place *place, struct error *err)
{
	const char *base;
	char *name;

	if (place->stream)
		return open_stream(place, err);
	base = basename(place->path);
	name = xasprintf("%.*s.profring-XXXXXX", (int)(base - place->path), place->path);
	/*
	 * This gives the mode 0600: a recording holds addresses, and perhaps the stack's secrets.
	 */
	place->fd = mkostemp(name, O_CLOEXEC);
	if (place->fd >= 0) {
		place->temporary = name;
		return 0;
	}
	place_failure(place, errno, err);
	free(name);
	return -err->code;
}

static void *sweep(void *fd)
{
	close((int)(intptr_t)fd);
	return NULL;
}

/*
 * A large file takes longer to delete than a ring takes to fill, so its last reference goes in a
 * thread.
 */
static int keep_as_old(struct place *place, struct error *err)
{
	char *old = xasprintf("%s.old", place->path);
	intptr_t held = place->sweeping ? -1 : open(old, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	int ret = 0;

	if (rename(place->path, old))
		ret = error_set(err, errno, "cannot keep %s as %s: %m; move it, or use -o",
				place->name, old);
	if (held >= 0) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): a descriptor as the thread's argument */
		place->sweeping = !pthread_create(&place->sweeper, NULL, sweep, (void *)held);
		if (!place->sweeping)
			close((int)held);
	}
	free(old);
	return ret;
}

int place_claim(struct place *place, struct error *err)
{
	struct stat status;

	if (place->stream)
		return 0;
	if (!stat(place->path, &status) && status.st_size && keep_as_old(place, err))
		return -err->code;
	if (rename(place->temporary, place->path))
		return place_failure(place, errno, err);
	free(place->temporary);
	place->temporary = NULL;
	return 0;
}

int place_close(struct place *place, struct error *err)
{
	int ret = close(place->fd) ? place_failure(place, errno, err) : 0;

	place->fd = -1;
	return ret;
}

/* perf's suffix: the local time, to a hundredth of a second. No two are alike. */
static char *stamped_name(struct place *place)
{
	struct timespec now;
	struct tm local;
	char date[32];

	clock_gettime(CLOCK_REALTIME, &now);
	place->last_stamp =
		max(place->last_stamp + 1, now.tv_sec * 100ULL + now.tv_nsec / 10000000);
	now.tv_sec = (time_t)(place->last_stamp / 100);
	strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&now.tv_sec, &local));
	return xasprintf("%s.%s%02llu", place->path, date, place->last_stamp % 100);
}

int place_retire(struct place *place, u64 limit, struct error *err)
{
	struct words *retired = &place->retired;

	vec_push(retired, stamped_name(place));
	if (rename(place->path, *vec_last(retired)))
		return error_set(err, errno, "cannot rename %s to %s: %m", place->name,
				 *vec_last(retired));
	if (retired->len > (limit ?: 1)) {
		if (limit)
			unlink(retired->items[0]);
		free(retired->items[0]);
		memmove(retired->items, retired->items + 1, --retired->len * sizeof(char *));
	}
	return 0;
}
