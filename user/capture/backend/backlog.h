/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's newest records, for --overwrite on the perf back end. perf's own overwriting ring
 * cannot say what it overwrote, so an ordinary ring is drained into a backlog.
 */
#ifndef PROFRING_CAPTURE_BACKEND_BACKLOG_H
#define PROFRING_CAPTURE_BACKEND_BACKLOG_H

#include "capture/backend/extents.h"

struct overwritten {
	/* The counter's id. */
	u64 key;
	struct loss_gap gap;
};

/* A zeroed backlog is empty. */
struct backlog {
	struct buffer records;
	/* Where the oldest record that is kept begins. */
	size_t start;
	TABLE(struct overwritten) gaps;
};

/* Appends whole records, and drops the oldest until at most @limit bytes are kept. */
void backlog_add(struct backlog *backlog, const void *data, size_t size, size_t limit);

/*
 * Appends a LOST record for what each counter had dropped, then what was kept, and empties
 * @backlog.
 */
void backlog_take(struct backlog *backlog, u32 cpu, struct buffer *out);
void backlog_free(struct backlog *backlog);

#endif
