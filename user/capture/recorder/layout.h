/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a perf.data that are not records, as bytes. */
#ifndef PROFRING_CAPTURE_RECORDER_LAYOUT_H
#define PROFRING_CAPTURE_RECORDER_LAYOUT_H

#include "decode/recording.h"

/* What one file says of itself. */
struct layout {
	const struct recording *recording;
	/* Samples have lost their registers and stacks, and have user call chains instead. */
	bool unwound;
	/* The sections that are this file's own. Where one is empty, the recording's is written. */
	struct buffer features[FEATURE_BITS];
};

void layout_init(struct layout *layout, const struct recording *recording, bool unwound);
void layout_free(struct layout *layout);

/* Appends an entry of FEATURE_BUILD_ID. */
void layout_add_build_id(struct layout *layout, const struct file_id *file);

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

#endif
