// SPDX-License-Identifier: GPL-2.0
/* Asking for a field's distribution, and filling in the empty buckets of the answer. */
#include "analysis/derive/distribution.h"

#include "decode/perf/waits.h"

const char *value_field(const struct query *query, const struct histogram *histogram)
{
	return query->value ?: wait_kind(histogram->event) ? "period" : NULL;
}

struct query distribution_query(struct query query, const char *field, u32 worst,
				struct strings *pool)
{
	query.sort = strings_addf(pool, "%s.log2", field);
	query.value = field;
	query.worst = worst;
	query.gather = 0;
	query.percent_limit = 0;
	query.children = query.branches = CHOICE_NO;
	query.mem_mode = false;
	return query;
}

/* The buckets are ..., -3 to -2, -1, 0, 1, 2 to 3, ... */
static s128 bucket_end(s128 low)
{
	return low > 0 ? 2 * low - 1 : (low - 1) / 2;
}

void distribution_buckets(const struct histogram *histogram, struct value_buckets *buckets)
{
	vec_for_each(row, &histogram->rows) {
		s128 low = widen_value(row->ranges[0], histogram->value_signed);

		if (!row->value)
			continue;
		while (buckets->len && vec_last(buckets)->high + 1 < low) {
			s128 next = vec_last(buckets)->high + 1;

			vec_push(buckets, { next, bucket_end(next), 0 });
		}
		vec_push(buckets, { low, bucket_end(low), row->self.samples });
	}
}
