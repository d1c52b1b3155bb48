/* SPDX-License-Identifier: GPL-2.0 */
/* The records within COMPRESSED records, which together hold one continuing zstd stream. */
#ifndef PROFRING_DECODE_INPUT_INFLATE_H
#define PROFRING_DECODE_INPUT_INFLATE_H

#include <zstd.h>

#include "decode/input/source.h"

/* A zeroed one has seen no compressed record. */
struct inflater {
	struct window window;
	ZSTD_DCtx *context;
	ZSTD_inBuffer in;
	/* zstd may hold more output. */
	bool busy;
};

/* @record must last until inflate_fill() has returned 0. False if it is malformed. */
bool inflate_feed(struct inflater *inflater, const struct record *record);

/*
 * Slides the window and adds to it: 1, or 0 for want of another record. Else -EBADMSG, with @why.
 */
int inflate_fill(struct inflater *inflater, const char **why);

/* Gets ready for a new stream. */
void inflate_reset(struct inflater *inflater);

#endif
