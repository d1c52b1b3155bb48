/* SPDX-License-Identifier: GPL-2.0 */
/* What the page and the terminal browser show of an event's values. */
#ifndef PROFRING_ANALYSIS_DERIVE_DISTRIBUTION_H
#define PROFRING_ANALYSIS_DERIVE_DISTRIBUTION_H

#include "analysis/count/profile.h"
#include "base/sketch.h"
#include "base/strings.h"

/* The samples whose values lie from @low to @high, both included. */
struct value_bucket {
	s128 low, high;
	u64 samples;
};

struct value_buckets {
	struct value_bucket *items;
	size_t len, room;
};

/* The field that @query asks about, or for an event of waits their length; otherwise NULL. */
const char *value_field(const struct query *query, const struct histogram *histogram);

/* Under @query's filters: @field's distribution, and its @worst highest. @pool keeps the keys. */
struct query distribution_query(struct query query, const char *field, u32 worst,
				struct strings *pool);

/* The powers of two in a histogram of the answer to that, with the empty ones between them. */
void distribution_buckets(const struct histogram *histogram, struct value_buckets *buckets);

#endif
