/* SPDX-License-Identifier: GPL-2.0 */
/* The N samples of highest value. Which they are does not depend on the order that they came in. */
#ifndef PROFRING_ANALYSIS_WORST_H
#define PROFRING_ANALYSIS_WORST_H

#include "analysis/distribution.h"
#include "decode/fields.h"

#define MAX_WORST 100000

struct worst_sample {
	s128 value;
	/* The sample's. A span's time is its beginning, and a wait's is its end. */
	u64 time, period;
	u32 pid, tid, cpu;
	/* The index of the input, and of the row that the sample fell in or U32_MAX. */
	u32 input, row;
	/* Both outlive the list. @format is NULL for a sample with no fields. */
	const char *comm;
	const struct event_format *format;
	/* The list keeps a copy. */
	const u8 *raw;
	u32 raw_size;
};

/* Zero it, and set @limit. Until worst_sort(), the items are a heap with the lowest value first. */
struct worst {
	struct worst_sample *items;
	size_t len, room;
	u32 limit;
};

/* A quick test that spares most samples the making of a struct worst_sample. */
static inline bool worst_wants(const struct worst *worst, s128 value)
{
	return worst->len < worst->limit || (worst->len && value >= worst->items[0].value);
}

void worst_add(struct worst *worst, const struct worst_sample *sample);

/* Highest value first, then earliest. No worst_add() may follow. */
void worst_sort(struct worst *worst);
void worst_free(struct worst *worst);

#endif
