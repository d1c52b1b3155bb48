// SPDX-License-Identifier: GPL-2.0
/* Sorting merged rows by weight, then by their cells, or by their ranges. */
#include "analysis/count/row-order.h"

#include "base/sort.h"

/* Enough to order most rows by, without a look at the merged ones. A later key counts for more. */
struct rank {
	/* The row's last word, as a number that orders the same or, for a text, nearly the same. */
	u64 last;
	/* An id for the words before the last. */
	u64 prefix;
	/* Complements of the weights, so that the heaviest row comes first. */
	u64 self, children;
	u32 index;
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

/* A text's first bytes, as a number. Addresses come after all texts. */
static u64 leading_bytes(u64 word)
{
	const u8 *text = (const u8 *)(uintptr_t)word;
	u64 bytes = 0;

	if (word_is_address(word))
		return word >> 1 | 1ULL << 63;
	for (int shift = 55; shift >= 0 && *text; shift -= 8)
		bytes |= (u64)*text++ << shift;
	return bytes;
}

static int by_last_word(const void *left, const void *right, void *context)
{
	const struct merged_rows *merged = context;
	const u64 *a = merged_key(merged, ((const struct rank *)left)->index),
		  *b = merged_key(merged, ((const struct rank *)right)->index);
	size_t last = merged->key_size / sizeof(u64) - 1;

	return order_texts(a[last], b[last]) ?: compare(a[0], b[0]);
}

/* Returns the sorted ranks, which take the place of @ranks. */
static struct rank *sort_ranks(const struct merged_rows *merged, struct rank *ranks)
{
	size_t count = merged->sums.len, end;

	for (size_t offset = 0; offset < offsetof(struct rank, index); offset += sizeof(u64))
		ranks = sort_by_key(ranks, count, sizeof(*ranks), offset, U64_MAX);
	for (size_t start = 0; start < count; start = end) {
		end = start + 1;
		while (end < count &&
		       keys_equal(&ranks[start], &ranks[end], offsetof(struct rank, index)))
			end++;
		if (end > start + 1)
			qsort_r(ranks + start, end - start, sizeof(*ranks), by_last_word,
				(void *)merged);
	}
	return ranks;
}

static void order_by_weight(const struct merged_rows *merged, const struct plan *plan, u32 *order)
{
	size_t last = plan->nr_keys, count = merged->sums.len;
	struct prefixes prefixes = { { .key_size = max(last, 1) * sizeof(u64) }, plan };
	struct rank *ranks = xrealloc(NULL, count, sizeof(*ranks));

	for (u32 i = 0; i < count; i++) {
		const struct row_sum *sum = &merged->sums.items[i];
		const u64 *key = merged_key(merged, i);
		u64 prefix[1 + MAX_KEYS];

		memcpy(prefix, key, prefixes.rows.key_size);
		prefix[0] &= ~KEY_LEVELS;
		ranks[i] = (struct rank){
			.children = ~sum->children.period,
			.self = ~sum->self.period,
			.prefix = table_intern(&prefixes.rows.keys, prefix, prefixes.rows.key_size),
			.index = i,
		};
		if (last && plan->keys[last - 1].flags & KEY_NUMBER)
			ranks[i].last = unsigned_number(&plan->keys[last - 1], key[last]);
		else if (last)
			ranks[i].last = leading_bytes(key[last]);
	}
	order_prefixes(&prefixes, ranks, count);
	table_release(&prefixes.rows.keys);
	ranks = sort_ranks(merged, ranks);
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
	u64 levels = 0;

	for (size_t i = 0; i < column; i++)
		levels |= plan->keys[i].flags & KEY_SYMBOL ? KEY_LEVELS : 0;
	for (u32 i = 0; i < count; i++) {
		const u64 *key = merged_key(merged, order[i]);
		u64 prefix[1 + MAX_KEYS];

		memcpy(prefix, key, size);
		prefix[0] &= (KEY_MISSING(column) - 1) | levels;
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

u32 *rows_in_order(const struct merged_rows *merged, const struct plan *plan)
{
	u32 *order = xcalloc(merged->sums.len, sizeof(*order));
	size_t column = 0;

	order_by_weight(merged, plan, order);
	while (column < plan->nr_keys && !(plan->keys[column].flags & KEY_RANGES))
		column++;
	if (column < plan->nr_keys)
		order_by_range(merged, plan, column, order);
	return order;
}
