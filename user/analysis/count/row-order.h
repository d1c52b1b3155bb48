/* SPDX-License-Identifier: GPL-2.0 */
/* The order of a report's rows. */
#ifndef PROFRING_ANALYSIS_COUNT_ROW_ORDER_H
#define PROFRING_ANALYSIS_COUNT_ROW_ORDER_H

#include "analysis/count/merge.h"

struct row_sum {
	struct count children, self;
	struct sketch *value;
};

/* The keys are as a worker's, but each word is a string, an address or a number. */
struct merged_rows {
	struct table keys;
	size_t key_size;
	VEC(struct row_sum) sums;
};

static inline const u64 *merged_key(const struct merged_rows *merged, size_t index)
{
	return (const u64 *)((const char *)merged->keys.items + index * merged->key_size);
}

/*
 * The rows' indexes, heaviest first, and rows of equal weight by their cells. With a key of ranges,
 * rows that agree in the keys before it stay together, in the order of their ranges.
 */
u32 *rows_in_order(const struct merged_rows *merged, const struct plan *plan);

#endif
