// SPDX-License-Identifier: GPL-2.0
/* Rows are merged by the text of their cells, so that no two rows of a report read the same. */
#include "analysis/count/row-order.h"
#include "analysis/count/values.h"

static u32 add_row(struct merge *merge, struct merged_rows *merged, const struct row_table *rows,
		   u32 row, struct buffer *text)
{
	const struct row_counts *counts = &rows->counts.items[row];
	const struct plan *plan = merge->plan;
	u64 words[1 + MAX_KEYS];
	struct row_sum *sum;
	u32 index;

	memcpy(words, row_key(rows, row), merged->key_size);
	/* An empty row stays for now: it is a frame's, and another worker may have counted in it. */
	if (words[0] & KEY_HIDDEN)
		return NO_INDEX;
	for (size_t i = 0; i < plan->nr_keys; i++) {
		if (plan->keys[i].text && !(plan->keys[i].flags & KEY_NUMBER)) {
			text->len = 0;
			key_text(&plan->keys[i], words[1 + i], text);
			words[1 + i] = (uintptr_t)strings_add(&merge->dictionary->strings,
							      buffer_text(text));
		}
	}
	index = table_intern(&merged->keys, words, merged->key_size);
	if (index == merged->sums.len)
		vec_push(&merged->sums, (struct row_sum){});
	sum = &merged->sums.items[index];
	count_add(&sum->self, counts->self);
	count_add(&sum->children, plan->adds_children ? counts->children : counts->self);
	count_add(&merge->report->histograms.items[(u32)words[0]].shown, counts->self);
	if (rows->values.len && rows->values.items[row].count) {
		sum->value = sum->value ?: xcalloc(1, sizeof(*sum->value));
		sketch_merge(sum->value, &rows->values.items[row]);
	}
	return index;
}

static const char *cell_text(struct merge *merge, const struct key *key, u64 word,
			     struct buffer *text)
{
	if (!(key->flags & KEY_NUMBER) && !word_is_address(word))
		return (const char *)(uintptr_t)word;
	text->len = 0;
	if (key->flags & KEY_NUMBER)
		key_text(key, word_is_compat_syscall(key, word) ? (u32)word : word, text);
	else
		key_text(&(struct key){}, word, text);
	return arena_strndup(&merge->dictionary->arena, text->items, text->len);
}

/* Fills in what a cell has beside its text. */
static void add_label(struct merge *merge, const struct histogram *histogram, struct row *row,
		      size_t column, u64 word)
{
	const struct key *key = &merge->plan->keys[column];
	const char *label = merge_label(merge, histogram, key, word);
	struct arena *arena = &merge->dictionary->arena;
	size_t count = merge->plan->nr_keys;

	if (row->ranges && key->flags & KEY_NUMBER)
		row->ranges[column] = word;
	if (label) {
		row->labels = row->labels ?: arena_alloc(arena, count * sizeof(*row->labels));
		row->labels[column] = label;
	}
}

static void add_cells(struct merge *merge, const struct histogram *histogram, struct row *row,
		      const u64 *words, struct buffer *text)
{
	const struct plan *plan = merge->plan;
	struct arena *arena = &merge->dictionary->arena;

	row->cells = arena_alloc(arena, plan->nr_keys * sizeof(*row->cells));
	if (plan->needs & KEY_RANGES)
		row->ranges = arena_alloc(arena, plan->nr_keys * sizeof(*row->ranges));
	for (size_t i = 0; i < plan->nr_keys; i++) {
		const struct key *key = &plan->keys[i];
		u64 word = words[1 + i] * (key->flags & KEY_SUMMED ? row->self.samples : 1);

		if (words[0] & KEY_MISSING(i)) {
			row->cells[i].text = "N/A";
			continue;
		}
		row->cells[i].text = cell_text(merge, key, word, text);
		if (key->flags & KEY_SYMBOL)
			row->cells[i].level =
				(char)(words[0] >> KEY_LEVEL_SHIFT(key->flags & KEY_FROM) & 0x7f);
		if (key->flags & (KEY_NUMBER | KEY_LABELLED))
			add_label(merge, histogram, row, i, word);
	}
}

static void add_value(struct histogram *histogram, const struct sketch *value)
{
	struct sketch *all = (struct sketch *)histogram->value ?: xcalloc(1, sizeof(*all));

	sketch_merge(all, value);
	histogram->value = all;
}

/* Returns the row's index in its histogram, or NO_INDEX if it is empty or too light. */
static u32 publish_row(struct merge *merge, const u64 *words, const struct row_sum *sum,
		       struct buffer *text)
{
	struct histogram *histogram = &merge->report->histograms.items[(u32)words[0]];
	struct row row = { .self = sum->self, .children = sum->children, .value = sum->value };

	if (sum->value)
		add_value(histogram, sum->value);
	if (count_is_zero(row.children) ||
	    100.0 * (double)row.children.period <
		    merge->plan->query->percent_limit * (double)histogram->total.period) {
		value_free(sum->value);
		return NO_INDEX;
	}
	add_cells(merge, histogram, &row, words, text);
	vec_push(&histogram->rows, row);
	return histogram->rows.len - 1;
}

/* Returns where each merged row went. */
static u32 *publish_rows(struct merge *merge, const struct merged_rows *merged, struct buffer *text)
{
	u32 *index_of = xcalloc(merged->sums.len, sizeof(*index_of));
	u32 *order = rows_in_order(merged, merge->plan);
	size_t count = merged->sums.len;

	for (size_t i = 0; i < count; i++) {
		u32 index = order[i], ahead = order[min(i + 8, count - 1)];

		__builtin_prefetch(merged_key(merged, ahead));
		__builtin_prefetch(&merged->sums.items[ahead]);
		index_of[index] = publish_row(merge, merged_key(merged, index),
					      &merged->sums.items[index], text);
	}
	free(order);
	return index_of;
}

void merge_rows(struct merge *merge)
{
	struct merged_rows merged = { .key_size = (1 + merge->plan->nr_keys) * sizeof(u64) };
	struct buffer text = {};
	u32 *index_of;

	vec_for_each(result, &merge->results) {
		struct row_table *rows = &result->worker->rows;

		result->nr_rows = rows->counts.len;
		result->row_of = xcalloc(result->nr_rows, sizeof(*result->row_of));
		for (u32 row = 0; row < result->nr_rows; row++)
			result->row_of[row] = add_row(merge, &merged, rows, row, &text);
		row_table_clear(rows);
	}
	vec_for_each(histogram, &merge->report->histograms) {
		if (merge->plan->query->relative && !(merge->plan->gather & GATHER_TOTALS_ONLY))
			histogram->total = histogram->shown;
	}
	index_of = publish_rows(merge, &merged, &text);
	vec_for_each(result, &merge->results) {
		for (u32 row = 0; row < result->nr_rows; row++) {
			if (result->row_of[row] != NO_INDEX)
				result->row_of[row] = index_of[result->row_of[row]];
		}
	}
	free(index_of);
	vec_free(&text);
	vec_free(&merged.sums);
	table_release(&merged.keys);
}
