/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a recording goes. A file is begun under a name of its own beside the one asked for, so that
 * a recording that fails to start disturbs nothing.
 */
#ifndef PROFRING_CAPTURE_RECORDER_OUTPUT_FILE_H
#define PROFRING_CAPTURE_RECORDER_OUTPUT_FILE_H

#include "base/parse.h"

struct place {
	/* As messages give it, and with links resolved. */
	char *name, *path;
	/* The file's name until place_claim(), else NULL. */
	char *temporary;
	/* Standard output, a FIFO or a device, which gets the pipe format. */
	bool stream;
	int fd;
	/* Frees the disk blocks of the .old file that was replaced. */
	pthread_t sweeper;
	bool sweeping;
	/* The files that place_retire() has made and that are still there, oldest first. */
	struct words retired;
	u64 last_stamp;
};

/* @name may be "-". The caller frees @place after a failure too. */
int place_init(struct place *place, const char *name, struct error *err);
void place_free(struct place *place);

/* Opens @place->fd, for a first file or for the next. */
int place_open(struct place *place, struct error *err);

/* Gives the file its name. What had that name becomes NAME.old. */
int place_claim(struct place *place, struct error *err);

int place_close(struct place *place, struct error *err);

/*
 * Renames the file NAME.TIMESTAMP, the last of @place->retired, and keeps @limit of those; 0 keeps
 * all.
 */
int place_retire(struct place *place, u64 limit, struct error *err);

/* Fails with what @code means for writing here, and the remedy. */
int place_failure(const struct place *place, int code, struct error *err);

#endif
