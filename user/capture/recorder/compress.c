// SPDX-License-Identifier: GPL-2.0
#include "capture/recorder/compress.h"

#include <zstd.h>

#include "decode/perf/format.h"

/* However badly this much compresses, it fits one record. */
#define PIECE 60000
#define RECORD_ROOM 65535
/* A frame ends with the first whole record after this much, and can be inflated without the others. */
#define FRAME_SIZE (4 << 20)
#define METHOD_ZSTD 1

_Static_assert(sizeof(struct record) + ZSTD_COMPRESSBOUND(PIECE) <= RECORD_ROOM,
	       "PIECE is too large");

struct compressor {
	ZSTD_CCtx *stream;
	int level;
	bool failed;
	u64 taken, given, frame_start;
};

struct compressor *compressor_new(int level)
{
	struct compressor *compressor = xcalloc(1, sizeof(*compressor));

	compressor->stream = ZSTD_createCCtx();
	compressor->level = level;
	compressor->failed = !compressor->stream;
	if (compressor->stream)
		ZSTD_CCtx_setParameter(compressor->stream, ZSTD_c_compressionLevel, level);
	return compressor;
}

void compressor_free(struct compressor *compressor)
{
	if (compressor)
		ZSTD_freeCCtx(compressor->stream);
	free(compressor);
}

void compressor_put(struct compressor *compressor, const void *data, size_t size,
		    struct buffer *out)
{
	bool ends_frame = size && compressor->taken + size - compressor->frame_start >= FRAME_SIZE;

	for (size_t done = 0; !compressor->failed && done < size; done += PIECE) {
		ZSTD_inBuffer from = { (const u8 *)data + done, min(size - done, PIECE), 0 };
		ZSTD_outBuffer to = { .size = RECORD_ROOM, .pos = sizeof(struct record) };

		vec_reserve(out, RECORD_ROOM);
		to.dst = out->items + out->len;
		compressor->failed = ZSTD_compressStream2(
			compressor->stream, &to, &from,
			ends_frame && done + PIECE >= size ? ZSTD_e_end : ZSTD_e_flush);
		*(struct record *)to.dst =
			(struct record){ .type = RECORD_COMPRESSED, .size = to.pos };
		out->len += to.pos;
		compressor->given += to.pos;
	}
	compressor->taken += size;
	if (ends_frame)
		compressor->frame_start = compressor->taken;
}

bool compressor_failed(const struct compressor *compressor)
{
	return compressor->failed;
}

void compressor_describe(const struct compressor *compressor, struct buffer *section)
{
	section->len = 0;
	/* The section's version. */
	buffer_u32(section, 0);
	buffer_u32(section, METHOD_ZSTD);
	buffer_u32(section, compressor->level);
	buffer_u32(section, compressor->given ? (compressor->taken + compressor->given / 2) /
							compressor->given :
						0);
	/* The room that perf gives to one record's contents, with what the one before left over. */
	buffer_u32(section, 2 * (RECORD_ROOM + 1));
}
