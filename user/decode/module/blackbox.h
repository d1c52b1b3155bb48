/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's black box as perf's records. The same bytes come from the ioctls of a running
 * machine and from a crash dump, where any of them may be corrupt.
 */
#ifndef PROFRING_DECODE_MODULE_BLACKBOX_H
#define PROFRING_DECODE_MODULE_BLACKBOX_H

#include "decode/module/dense.h"

/* The addresses in these two are physical, and of use only in a dump. */
struct box_ring {
	u32 cpu, page_size;
	u64 size, state;
	VEC(u64) pages;
};

struct box_event {
	char *name;
	struct buffer format;
	struct perf_event_attr attr;
	/* Of each CPU's struct profring_box_loss. */
	VEC(u64) losses;
	/* Its records and its loss are left out. */
	bool skipped;
};

/* A function that writes records. */
struct box_function {
	u64 start, size;
	char *name;
};

/* A zeroed box is empty. The event of index n has the id PROFRING_ID_BASE + n. */
struct box {
	VEC(struct box_ring) rings;
	VEC(struct box_event) events;
	VEC(struct box_function) functions;
	struct dense_decoder decoder;
	/* How much of the catalog has been taken. */
	size_t parsed;
};

/* One CPU's part, as it was read. */
struct box_copy {
	struct profring_box_state state;
	/* The ring's size bytes. */
	struct buffer data;
	/* By event. */
	VEC(struct profring_box_loss) losses;
};

/* Takes the items that @catalog has gained since the last call. False if one is malformed. */
bool box_take_catalog(struct box *box, const struct buffer *catalog);

/*
 * Appends one CPU's loss and then its samples. False if a record is malformed, in which case those
 * before it have been appended.
 */
bool box_decode(struct box *box, u32 cpu, const struct box_copy *copy, struct buffer *out);

void box_copy_free(struct box_copy *copy);
void box_free(struct box *box);

#endif
