/* SPDX-License-Identifier: GPL-2.0 */
/* -z: records as one zstd stream, cut into COMPRESSED records. */
#ifndef PROFRING_CAPTURE_RECORDER_COMPRESS_H
#define PROFRING_CAPTURE_RECORDER_COMPRESS_H

#include "base/buffer.h"

struct compressor;

struct compressor *compressor_new(int level);
void compressor_free(struct compressor *compressor);

/* Appends COMPRESSED records that hold all of @data, and need nothing later to be read. */
void compressor_put(struct compressor *compressor, const void *data, size_t size,
		    struct buffer *out);

/* zstd has run out of memory, and what was appended is not to be written. */
bool compressor_failed(const struct compressor *compressor);

/* Puts FEATURE_COMPRESSED, with the ratio so far, in place of @section's contents. */
void compressor_describe(const struct compressor *compressor, struct buffer *section);

#endif
