/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The distribution of a field's values, in bounded memory. The sum, the minimum and the maximum are
 * exact. So are the percentiles of a few values; those of many are within 0.8%. No result depends
 * on the order of adding and merging.
 */
#ifndef PROFRING_BASE_SKETCH_H
#define PROFRING_BASE_SKETCH_H

#include "base/types.h"

/* Holds any field's value, signed or not, and any sum of them. */
typedef __int128 s128;

/* A zeroed sketch is empty. */
struct sketch {
	u64 count;
	s128 sum, min, max;
	/* Up to EXACT_VALUES values are kept as they are. */
	s128 *values;
	/* More are counted in the buckets from @first_bucket on. */
	u64 *buckets;
	s32 first_bucket;
	u32 nr_buckets;
};

/* A percentile is the least value that at least that share of the values do not exceed. */
struct statistics {
	/* With a @count of 0, the rest is 0. */
	u64 count;
	s128 sum, min, p50, p90, p99, max;
};

static inline s128 widen_value(u64 value, bool is_signed)
{
	return is_signed ? (s128)(s64)value : (s128)value;
}

void sketch_add(struct sketch *sketch, u64 value, bool is_signed);
void sketch_merge(struct sketch *into, const struct sketch *from);
/* @sketch may be NULL. */
struct statistics sketch_statistics(const struct sketch *sketch);
void sketch_free(struct sketch *sketch);

#endif
