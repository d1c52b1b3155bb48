// SPDX-License-Identifier: GPL-2.0
/*
 * Each power of two is cut into 64 buckets of equal width, so a bucket's middle is within 1/128 of
 * any value in the bucket. Negative values have the same buckets, with negative numbers.
 */
#include "base/sketch.h"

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
static __noinline void add_buckets(struct sketch *sketch, s32 bucket)
{
	s32 old_first = sketch->buckets ? sketch->first_bucket : bucket;
	s32 first = min(old_first, bucket - BUCKETS_PER_POWER);
	s32 end = max(old_first + (s32)sketch->nr_buckets, bucket + BUCKETS_PER_POWER);
	u64 *buckets = xcalloc(end - first, sizeof(*buckets));

	if (sketch->buckets)
		memcpy(buckets + (old_first - first), sketch->buckets,
		       sketch->nr_buckets * sizeof(*buckets));
	free(sketch->buckets);
	sketch->buckets = buckets;
	sketch->first_bucket = first;
	sketch->nr_buckets = end - first;
}

static void count_in_bucket(struct sketch *sketch, s32 bucket, u64 count)
{
	if (unlikely((u32)(bucket - sketch->first_bucket) >= sketch->nr_buckets))
		add_buckets(sketch, bucket);
	sketch->buckets[bucket - sketch->first_bucket] += count;
}

static void use_buckets(struct sketch *sketch)
{
	if (!sketch->values)
		return;
	for (u64 i = 0; i < sketch->count; i++)
		count_in_bucket(sketch, bucket_of(sketch->values[i]), 1);
	free(sketch->values);
	sketch->values = NULL;
}

static void add_totals(struct sketch *to, u64 count, s128 sum, s128 least, s128 most)
{
	to->min = to->count ? min(to->min, least) : least;
	to->max = to->count ? max(to->max, most) : most;
	to->count += count;
	to->sum += sum;
}

static void add_value(struct sketch *sketch, s128 value)
{
	u64 count = sketch->count;

	if (count >= EXACT_VALUES) {
		use_buckets(sketch);
		count_in_bucket(sketch, bucket_of(value), 1);
	} else {
		if (!(count & (count - 1)))
			sketch->values = xrealloc(sketch->values, 2 * count ?: 1, sizeof(value));
		sketch->values[count] = value;
	}
	add_totals(sketch, 1, value, value, value);
}

void sketch_add(struct sketch *sketch, u64 value, bool is_signed)
{
	add_value(sketch, widen_value(value, is_signed));
}

void sketch_merge(struct sketch *into, const struct sketch *from)
{
	if (!from->buckets) {
		for (u64 i = 0; i < from->count; i++)
			add_value(into, from->values[i]);
		return;
	}
	use_buckets(into);
	for (u32 i = 0; i < from->nr_buckets; i++)
		if (from->buckets[i])
			count_in_bucket(into, from->first_bucket + (s32)i, from->buckets[i]);
	add_totals(into, from->count, from->sum, from->min, from->max);
}

static s128 percentile(const struct sketch *sketch, const s128 *sorted, unsigned int percent)
{
	u64 rank = ((s128)sketch->count * percent + 99) / 100;
	s128 middle;
	u32 at = 0;

	if (sketch->values)
		return sorted[rank - 1];
	for (; sketch->buckets[at] < rank; at++)
		rank -= sketch->buckets[at];
	middle = bucket_middle(sketch->first_bucket + (s32)at);
	middle = max(middle, sketch->min);
	return min(middle, sketch->max);
}

static int ascending(const void *a, const void *b)
{
	return compare(*(const s128 *)a, *(const s128 *)b);
}

struct statistics sketch_statistics(const struct sketch *sketch)
{
	s128 sorted[EXACT_VALUES];

	if (!sketch || !sketch->count)
		return (struct statistics){};
	if (sketch->values)
		qsort(memcpy(sorted, sketch->values, sketch->count * sizeof(s128)), sketch->count,
		      sizeof(s128), ascending);
	return (struct statistics){
		.count = sketch->count,
		.sum = sketch->sum,
		.min = sketch->min,
		.p50 = percentile(sketch, sorted, 50),
		.p90 = percentile(sketch, sorted, 90),
		.p99 = percentile(sketch, sorted, 99),
		.max = sketch->max,
	};
}

void sketch_free(struct sketch *sketch)
{
	free(sketch->values);
	free(sketch->buckets);
	*sketch = (struct sketch){};
}
