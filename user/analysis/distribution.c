// SPDX-License-Identifier: GPL-2.0
#include "analysis/distribution.h"

#include "analysis/hist/program-code.h"
#include "decode/waits.h"

#define FRAMES_SHOWN 3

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

/* The innermost frame of the program's own code, or else of user code, or else of any. */
static size_t first_telling_frame(const struct worst *kept)
{
	vec_for_each(frame, &kept->frames)
		if (is_program_code(*frame))
			return frame - kept->frames.items;
	vec_for_each(frame, &kept->frames)
		if (!(*frame)->kernel)
			return frame - kept->frames.items;
	return 0;
}

void put_innermost_frames(struct buffer *out, const struct worst *kept)
{
	size_t first = first_telling_frame(kept);

	for (size_t i = first; i < min(kept->frames.len, first + FRAMES_SHOWN); i++)
		buffer_printf(out, "%s%s", i > first ? " <- " : "", kept->frames.items[i]->sym);
}
