/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's newest records, for --overwrite on the perf back end. perf's own overwriting ring
 * cannot say what it overwrote, so its ordinary ring is drained into this.
 */
#ifndef PROFRING_RING_HISTORY_H
#define PROFRING_RING_HISTORY_H

#include "ring/spans.h"

struct overwritten {
	/* The counter's id. */
	u64 key;
	struct gap gap;
};

/* A zeroed history is empty. */
struct history {
	struct buffer records;
	/* Where the oldest record that is kept begins. */
	size_t start;
	TABLE(struct overwritten) gaps;
};

/* Appends whole records, and drops the oldest until at most @limit bytes are kept. */
void history_add(struct history *history, const void *data, size_t size, size_t limit);

/* Appends a LOST record for what each counter had dropped, then what was kept, and empties @history. */
void history_take(struct history *history, u32 cpu, struct buffer *out);
void history_free(struct history *history);

#endif
