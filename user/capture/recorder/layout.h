/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a perf.data that are not records, as bytes. */
#ifndef PROFRING_CAPTURE_RECORDER_LAYOUT_H
#define PROFRING_CAPTURE_RECORDER_LAYOUT_H

#include "capture/archive/archive.h"

/* What one file says of itself. */
struct layout {
	const struct recording *recording;
	/* Samples have lost their registers and stacks, and have user call chains instead. */
	bool unwound;
	/* How many of the recording's events the file has declared. */
	size_t declared;
	u32 declared_formats;
	/* The sections that are this file's own. Where one is empty, the recording's is written. */
	struct buffer features[FEATURE_BITS];
};

void layout_init(struct layout *layout, const struct recording *recording, bool unwound);
void layout_free(struct layout *layout);

/* Takes over @archived, as the sections of build ids and of symbols. */
void layout_add_archived(struct layout *layout, struct archived archived);

/* Appends the ids and the attrs, and points @header at them. @out begins at @offset in the file. */
void layout_attrs(const struct layout *layout, u64 offset, struct file_header *header,
		  struct buffer *out);

/* Starts a file: room for @header, which it fills in, then the ids and the attrs. */
void layout_file_start(const struct layout *layout, struct file_header *header, struct buffer *out);

/**
 * layout_features() - append the table of perf's feature sections, and then the sections
 * @offset: where in the file @out begins
 * @header: gets their bits
 *
 * Return: the table's size.
 */
size_t layout_features(const struct layout *layout, u64 offset, struct file_header *header,
		       struct buffer *out);

/* Appends the sections from FEATURE_PROFRING_INFO on, for the header's event_types. */
void layout_own_sections(const struct layout *layout, struct buffer *out);

/* All that a pipe has before its first record from the kernel. */
int layout_pipe_start(const struct layout *layout, struct buffer *out, struct error *err);

/* Declares the events that the recording has gained, with the records that a pipe uses. */
int layout_late_events(struct layout *layout, struct buffer *out, struct error *err);

/* Appends @size bytes of records that every reader skips. */
void layout_filler(size_t size, struct buffer *out);

#endif
