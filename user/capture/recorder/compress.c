// SPDX-License-Identifier: GPL-2.0
#include "capture/recorder/compress.h"

#include <zstd.h>

#include "decode/format.h"
#include "capture/features.h"

/* However badly this much compresses, it fits one record. */
#define PIECE 60000
#define RECORD_ROOM 65535
#define METHOD_ZSTD 1

_Static_assert(sizeof(struct record) + ZSTD_COMPRESSBOUND(PIECE) <= RECORD_ROOM,
	       "PIECE is too large");

struct deflater {
	ZSTD_CCtx *stream;
	int level;
	bool failed;
	u64 taken, given;
};

struct deflater *deflater_new(int level)
{
	struct deflater *deflater = xcalloc(1, sizeof(*deflater));

	deflater->stream = ZSTD_createCCtx();
	deflater->level = level;
	deflater->failed = !deflater->stream;
	if (deflater->stream)
		ZSTD_CCtx_setParameter(deflater->stream, ZSTD_c_compressionLevel, level);
	return deflater;
}

void deflater_free(struct deflater *deflater)
{
	if (deflater)
		ZSTD_freeCCtx(deflater->stream);
	free(deflater);
}

void deflater_put(struct deflater *deflater, const void *data, size_t size, struct buffer *out)
{
	for (size_t done = 0; !deflater->failed && done < size; done += PIECE) {
		ZSTD_inBuffer from = { (const u8 *)data + done, min(size - done, PIECE), 0 };
		ZSTD_outBuffer to = { .size = RECORD_ROOM, .pos = sizeof(struct record) };

		vec_reserve(out, RECORD_ROOM);
		to.dst = out->items + out->len;
		deflater->failed = ZSTD_compressStream2(deflater->stream, &to, &from, ZSTD_e_flush);
		*(struct record *)to.dst =
			(struct record){ .type = RECORD_COMPRESSED, .size = to.pos };
		out->len += to.pos;
		deflater->given += to.pos;
	}
	deflater->taken += size;
}

bool deflater_failed(const struct deflater *deflater)
{
	return deflater->failed;
}

void deflater_describe(const struct deflater *deflater, struct buffer *section)
{
	section->len = 0;
	/* The section's version. */
	put_u32(section, 0);
	put_u32(section, METHOD_ZSTD);
	put_u32(section, deflater->level);
	put_u32(section,
		deflater->given ? (deflater->taken + deflater->given / 2) / deflater->given : 0);
	/* The room that perf gives to one record's contents, with what the one before left over. */
	put_u32(section, 2 * (RECORD_ROOM + 1));
}
