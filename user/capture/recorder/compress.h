/* SPDX-License-Identifier: GPL-2.0 */
/* -z: records as one zstd stream, cut into COMPRESSED records. */
#ifndef PROFRING_CAPTURE_RECORDER_COMPRESS_H
#define PROFRING_CAPTURE_RECORDER_COMPRESS_H

#include "base/buffer.h"

struct deflater;

struct deflater *deflater_new(int level);
void deflater_free(struct deflater *deflater);

/* Appends COMPRESSED records that hold all of @data, and need nothing later to be read. */
void deflater_put(struct deflater *deflater, const void *data, size_t size, struct buffer *out);

/* zstd has run out of memory, and what was appended is not to be written. */
bool deflater_failed(const struct deflater *deflater);

/* Puts FEATURE_COMPRESSED, with the ratio so far, in place of @section's contents. */
void deflater_describe(const struct deflater *deflater, struct buffer *section);

#endif
