/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a recording goes. A file is begun with no name, so that a recording that fails to start
 * disturbs nothing.
 */
#ifndef PROFRING_CAPTURE_RECORDER_OUTPUT_FILE_H
#define PROFRING_CAPTURE_RECORDER_OUTPUT_FILE_H

#include "base/parse.h"

struct output_file {
	/* As messages give it, and with links resolved. */
	char *name, *path;
	/* @path from the root, in case the current folder is removed. */
	char *absolute;
	/* Where the file is, if it has been moved or its folder has gone; else NULL. */
	char *elsewhere;
	bool folder_gone;
	/* The file's folder, on which a lock keeps other recorders from the same name; or -1. */
	int folder;
	/* Standard output, a FIFO or a device, which gets the pipe format. */
	bool stream;
	/* For the advice in messages. */
	bool compressed;
	int fd;
	/* Frees the disk blocks of the .old file that was replaced. */
	pthread_t sweeper;
	bool sweeping;
	/* The files that output_file_retire() has made and that are still there, oldest first. */
	struct words retired;
	u64 last_stamp;
};

/* @name may be "-". The caller frees @output after a failure too. */
int output_file_init(struct output_file *output, const char *name, struct error *err);
void output_file_free(struct output_file *output);

/* Opens @output->fd, for a first file or for the next. */
int output_file_open(struct output_file *output, struct error *err);

/* Gives the file its name. What had that name becomes NAME.old. */
int output_file_claim(struct output_file *output, struct error *err);

/*
 * Before the file is finished: finds it if it has been moved, and puts it back if it has been
 * removed, in the nearest folder that is left.
 */
int output_file_find(struct output_file *output, struct warnings *warnings, struct error *err);

/* Fails if the file had to go to another folder. */
int output_file_check_folder(const struct output_file *output, struct error *err);

/* The name that the file has now. */
const char *output_file_last_name(const struct output_file *output);

int output_file_close(struct output_file *output, struct error *err);

/* Renames the file NAME.TIMESTAMP, and keeps the newest @limit of such files, or with 0 all. */
int output_file_retire(struct output_file *output, u64 limit, struct error *err);

/* Fails with what @code means for writing here, and the remedy. */
int output_file_failure(const struct output_file *output, int code, struct error *err);

#endif
