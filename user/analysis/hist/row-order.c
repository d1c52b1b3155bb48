// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/row-order.h"

#include "base/parallel.h"

/* Enough to order rows by, without a look at the merged ones. */
struct rank {
	u64 children, self;
	/* The row's last word, and an id for the words before that. */
	u64 last;
	u32 prefix, index;
};

/* The distinct beginnings of the rows' keys. */
struct prefixes {
	struct merged_rows rows;
	const struct plan *plan;
};

/* Strings come before addresses. */
static int order_texts(u64 a, u64 b)
{
	if (a == b)
		return 0;
	if (word_is_address(a) || word_is_address(b))
		return compare(word_is_address(a), word_is_address(b)) ?: compare(a, b);
	return strcmp((const char *)(uintptr_t)a, (const char *)(uintptr_t)b);
}

/* A number of @key, as one that compares without a sign. */
static u64 unsigned_number(const struct key *key, u64 word)
{
	return key->flags & KEY_SIGNED ? word ^ 1ULL << 63 : word;
}

static int by_words(const void *left, const void *right, void *context)
{
	const struct prefixes *prefixes = context;
	const u64 *a = merged_key(&prefixes->rows, *(const u32 *)left),
		  *b = merged_key(&prefixes->rows, *(const u32 *)right);
	int order = compare(a[0], b[0]);

	for (size_t i = 1; !order && i < prefixes->rows.key_size / sizeof(u64); i++) {
		const struct key *key = &prefixes->plan->keys[i - 1];

		order = key->flags & KEY_NUMBER ?
				compare(unsigned_number(key, a[i]), unsigned_number(key, b[i])) :
				order_texts(a[i], b[i]);
	}
	return order;
}

/* Replaces each rank's prefix with that prefix's position in order. There are few prefixes. */
static void order_prefixes(struct prefixes *prefixes, struct rank *ranks, size_t count)
{
	u32 len = prefixes->rows.keys.len;
	u32 *ids = xcalloc(len, sizeof(u32)), *positions = xcalloc(len, sizeof(u32));

	for (u32 i = 0; i < len; i++)
		ids[i] = i;
	qsort_r(ids, len, sizeof(*ids), by_words, prefixes);
	for (u32 i = 0; i < len; i++)
		positions[ids[i]] = i;
	for (size_t i = 0; i < count; i++)
		ranks[i].prefix = positions[ranks[i].prefix];
	free(ids);
	free(positions);
}

static int by_weight(const struct rank *a, const struct rank *b)
{
	if (a->children != b->children)
		return compare(b->children, a->children);
	return a->self != b->self ? compare(b->self, a->self) : compare(a->prefix, b->prefix);
}

static int by_weight_and_text(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	return by_weight(a, b) ?: order_texts(a->last, b->last);
}

static int by_weight_and_number(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	return by_weight(a, b) ?: compare(a->last, b->last);
}

static void order_by_weight(const struct merged_rows *merged, const struct plan *plan,
			    unsigned int jobs, u32 *order)
{
	size_t last = plan->nr_keys, count = merged->sums.len;
	struct prefixes prefixes = { { .key_size = max(last, 1) * sizeof(u64) }, plan };
	const struct key *number =
		last && plan->keys[last - 1].flags & KEY_NUMBER ? &plan->keys[last - 1] : NULL;
	struct rank *ranks = xcalloc(count, sizeof(*ranks));

	prefault(ranks, count * sizeof(*ranks));
	for (u32 i = 0; i < count; i++) {
		const struct row_sum *sum = &merged->sums.items[i];
		const u64 *key = merged_key(merged, i);
		u64 word = last ? key[last] : 0;

		ranks[i] = (struct rank){
			sum->children.period, sum->self.period,
			number ? unsigned_number(number, word) : word,
			table_intern(&prefixes.rows.keys, key, prefixes.rows.key_size), i
		};
	}
	order_prefixes(&prefixes, ranks, count);
	table_release(&prefixes.rows.keys);
	parallel_sort(jobs, ranks, count, sizeof(*ranks),
		      number ? by_weight_and_number : by_weight_and_text);
	for (size_t i = 0; i < count; i++)
		order[i] = ranks[i].index;
	free(ranks);
}

struct range_rank {
	u64 group_weight, range;
	/* @position is the row's by weight. */
	u32 group, missing, position, index;
};

static int by_range(const void *left, const void *right)
{
	const struct range_rank *a = left, *b = right;
	int order = compare(b->group_weight, a->group_weight) ?: compare(a->group, b->group);

	order = order ?: compare(a->missing, b->missing) ?: compare(a->range, b->range);
	return order ?: compare(a->position, b->position);
}

/* @order is by weight already. */
static void order_by_range(const struct merged_rows *merged, const struct plan *plan, size_t column,
			   u32 *order)
{
	size_t count = merged->sums.len, size = (1 + column) * sizeof(u64);
	struct range_rank *ranks = xcalloc(count, sizeof(*ranks));
	u64 *weights = xcalloc(count, sizeof(*weights));
	struct table groups = {};

	for (u32 i = 0; i < count; i++) {
		const u64 *key = merged_key(merged, order[i]);
		u64 prefix[1 + MAX_KEYS];

		memcpy(prefix, key, size);
		prefix[0] &= KEY_MISSING(column) - 1;
		ranks[i] = (struct range_rank){
			.range = unsigned_number(&plan->keys[column], key[1 + column]),
			.group = table_intern(&groups, prefix, size),
			.missing = !!(key[0] & KEY_MISSING(column)),
			.position = i,
			.index = order[i],
		};
		weights[ranks[i].group] += merged->sums.items[order[i]].children.period;
	}
	for (size_t i = 0; i < count; i++)
		ranks[i].group_weight = weights[ranks[i].group];
	qsort(ranks, count, sizeof(*ranks), by_range);
	for (size_t i = 0; i < count; i++)
		order[i] = ranks[i].index;
	table_release(&groups);
	free(weights);
	free(ranks);
}

u32 *rows_in_order(const struct merged_rows *merged, const struct plan *plan, unsigned int jobs)
{
	u32 *order = xcalloc(merged->sums.len, sizeof(*order));
	size_t column = 0;

	order_by_weight(merged, plan, jobs, order);
	while (column < plan->nr_keys && !(plan->keys[column].flags & KEY_RANGES))
		column++;
	if (column < plan->nr_keys)
		order_by_range(merged, plan, column, order);
	return order;
}
