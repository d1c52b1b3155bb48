/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The distribution of a field's values, in bounded memory. The sum, the minimum and the maximum are
 * exact. So are the percentiles of a few values; those of many are within 0.8%. No result depends
 * on the order of adding and merging.
 */
#ifndef PROFRING_ANALYSIS_DISTRIBUTION_H
#define PROFRING_ANALYSIS_DISTRIBUTION_H

#include "base/types.h"

/* Holds any field's value, signed or not, and any sum of them. */
typedef __int128 s128;

/* A zeroed distribution is empty. */
struct distribution {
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

void distribution_add(struct distribution *distribution, s128 value);
void distribution_merge(struct distribution *into, const struct distribution *from);
struct statistics distribution_statistics(struct distribution *distribution);
void distribution_free(struct distribution *distribution);

#endif
