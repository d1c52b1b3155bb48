/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of an input's records, a window at a time: from a file, a pipe or a directory. */
#ifndef PROFRING_DECODE_INPUT_SOURCE_H
#define PROFRING_DECODE_INPUT_SOURCE_H

#include <sys/stat.h>

#include "decode/perf/header.h"

/* Holds the largest record, and leaves most room to other things in a core's own cache. */
#define WINDOW_SIZE (96UL << 10)

/* The bytes from @next to @end of @data are still to be taken. */
struct window {
	u8 *data;
	size_t next, end;
};

/* Moves the bytes not yet taken to the front. */
void window_slide(struct window *window);

struct source {
	struct window window;
	/* The offset of the window's first byte, and where the present file's records end. */
	u64 offset, limit;
	/* The present file: part 0 is the one with the header, part N + 1 is data.N. */
	struct header_file file;
	u32 part;

	struct header_file first;
	struct record_bounds bounds;
	bool seekable;
	/* @first can be opened again by its name, and must then still be this file. */
	bool named;
	dev_t device;
	ino_t inode;
};

/*
 * Reads as far as the first record. A pipe is saved to a temporary file when @again, or when its
 * format needs seeking.
 */
int source_open(struct source *source, const char *path, bool again, struct recording *recording,
		struct warnings *warnings, struct error *err);
void source_close(struct source *source);

/* Frees the window until source_resume(). With @close_file, closes what can be opened again. */
void source_suspend(struct source *source, bool close_file);
int source_resume(struct source *source, struct error *err);

/* Slides the window and reads more: 1, or 0 at the end of the present file. */
int source_fill(struct source *source, struct error *err);

/* Takes @size bytes, into @keep unless that is NULL: 1, or 0 when the file ends before them. */
int source_take(struct source *source, u64 size, struct buffer *keep, struct error *err);

/* Goes to the start of @part: 1, or 0 when there is no such part. */
int source_seek_part(struct source *source, u32 part, struct error *err);

/* Reads any bytes of any part again. Several threads may call it at once. */
int source_reread(const struct source *source, u32 part, struct file_section section, void *data,
		  struct error *err);

#endif
