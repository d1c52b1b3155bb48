// SPDX-License-Identifier: GPL-2.0
/*
 * Each power of two is cut into 64 buckets of equal width, so a bucket's middle is within 1/128 of
 * any value in the bucket. Negative values have the same buckets, with negative numbers.
 */
#include "analysis/distribution.h"

#include "base/vec.h"

#define EXACT_VALUES 256
#define BUCKET_BITS 6
#define BUCKETS_PER_POWER (1 << BUCKET_BITS)

static s32 bucket_of(s128 value)
{
	u64 size = value < 0 ? -value : value;
	int shift = 63 - __builtin_clzll(size | BUCKETS_PER_POWER) - BUCKET_BITS;
	s32 bucket = (s32)(size >> shift) + shift * BUCKETS_PER_POWER;

	return value < 0 ? -bucket : bucket;
}

static s128 bucket_middle(s32 bucket)
{
	int shift = max(abs(bucket) / BUCKETS_PER_POWER - 1, 0);
	s128 size = (s128)(abs(bucket) - shift * BUCKETS_PER_POWER) << shift;

	size += ((s128)1 << shift) / 2;
	return bucket < 0 ? -size : size;
}

/* Takes in @bucket, and a power of two beyond it so that the next value seldom needs more. */
static __noinline void widen(struct distribution *distribution, s32 bucket)
{
	s32 old_first = distribution->buckets ? distribution->first_bucket : bucket;
	s32 first = min(old_first, bucket - BUCKETS_PER_POWER);
	s32 end = max(old_first + (s32)distribution->nr_buckets, bucket + BUCKETS_PER_POWER);
	u64 *buckets = xcalloc(end - first, sizeof(*buckets));

	if (distribution->buckets)
		memcpy(buckets + (old_first - first), distribution->buckets,
		       distribution->nr_buckets * sizeof(*buckets));
	free(distribution->buckets);
	distribution->buckets = buckets;
	distribution->first_bucket = first;
	distribution->nr_buckets = end - first;
}

static void count_in_bucket(struct distribution *distribution, s32 bucket, u64 count)
{
	if (unlikely((u32)(bucket - distribution->first_bucket) >= distribution->nr_buckets))
		widen(distribution, bucket);
	distribution->buckets[bucket - distribution->first_bucket] += count;
}

static void use_buckets(struct distribution *distribution)
{
	if (!distribution->values)
		return;
	for (u64 i = 0; i < distribution->count; i++)
		count_in_bucket(distribution, bucket_of(distribution->values[i]), 1);
	free(distribution->values);
	distribution->values = NULL;
}

static void add_totals(struct distribution *to, u64 count, s128 sum, s128 least, s128 most)
{
	to->min = to->count ? min(to->min, least) : least;
	to->max = to->count ? max(to->max, most) : most;
	to->count += count;
	to->sum += sum;
}

void distribution_add(struct distribution *distribution, s128 value)
{
	u64 count = distribution->count;

	if (count >= EXACT_VALUES) {
		use_buckets(distribution);
		count_in_bucket(distribution, bucket_of(value), 1);
	} else {
		if (!(count & (count - 1)))
			distribution->values =
				xrealloc(distribution->values, 2 * count ?: 1, sizeof(value));
		distribution->values[count] = value;
	}
	add_totals(distribution, 1, value, value, value);
}

void distribution_merge(struct distribution *into, const struct distribution *from)
{
	if (!from->buckets) {
		for (u64 i = 0; i < from->count; i++)
			distribution_add(into, from->values[i]);
		return;
	}
	use_buckets(into);
	for (u32 i = 0; i < from->nr_buckets; i++)
		if (from->buckets[i])
			count_in_bucket(into, from->first_bucket + (s32)i, from->buckets[i]);
	add_totals(into, from->count, from->sum, from->min, from->max);
}

static s128 percentile(const struct distribution *distribution, unsigned int percent)
{
	u64 rank = ((s128)distribution->count * percent + 99) / 100;
	s128 middle;
	u32 at = 0;

	if (distribution->values)
		return distribution->values[rank - 1];
	for (; distribution->buckets[at] < rank; at++)
		rank -= distribution->buckets[at];
	middle = bucket_middle(distribution->first_bucket + (s32)at);
	middle = max(middle, distribution->min);
	return min(middle, distribution->max);
}

static int ascending(const void *a, const void *b)
{
	return compare(*(const s128 *)a, *(const s128 *)b);
}

struct statistics distribution_statistics(struct distribution *distribution)
{
	if (!distribution->count)
		return (struct statistics){};
	if (distribution->values)
		qsort(distribution->values, distribution->count, sizeof(s128), ascending);
	return (struct statistics){
		.count = distribution->count,
		.sum = distribution->sum,
		.min = distribution->min,
		.p50 = percentile(distribution, 50),
		.p90 = percentile(distribution, 90),
		.p99 = percentile(distribution, 99),
		.max = distribution->max,
	};
}

void distribution_free(struct distribution *distribution)
{
	free(distribution->values);
	free(distribution->buckets);
	*distribution = (struct distribution){};
}
