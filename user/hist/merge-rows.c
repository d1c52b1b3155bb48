// SPDX-License-Identifier: GPL-2.0
/* Rows are merged by the text of their cells, so that no two rows of a report read the same. */
#include "hist/merge.h"

/* The key of a merged row is as a worker's, but every word is a string of the catalog. */
struct merged {
	struct table rows;
	size_t key_size, row_size;
};

struct ranked {
	struct count children, self;
	const u64 *key;
	u32 nr_keys, index;
};

static u64 *merged_row(const struct merged *merged, size_t index)
{
	return (u64 *)((char *)merged->rows.items + index * merged->row_size);
}

static struct tally *tally_of(const struct merged *merged, const u64 *row)
{
	return (struct tally *)((char *)row + merged->key_size);
}

static const char *text_of(u64 word)
{
	return (const char *)(uintptr_t)word;
}

static u32 add_row(struct merge *merge, struct merged *merged, const u64 *row, struct buffer *text)
{
	const struct tally *tally = tally_of(merged, row);
	u64 words[1 + MAX_KEYS] = { row[0] };
	struct tally *sum;
	const u64 *found;

	if (row[0] & KEY_HIDDEN || !(tally->self.samples || tally->children.samples))
		return NO_INDEX;
	for (size_t i = 0; i < merge->plan->nr_keys; i++) {
		words[1 + i] = row[1 + i];
		if (merge->plan->keys[i].text) {
			text->len = 0;
			merge->plan->keys[i].text(text, row[1 + i]);
			words[1 + i] =
				(uintptr_t)strings_add(&merge->catalog->strings, buffer_text(text));
		}
	}
	found = table_insert(&merged->rows, words, merged->key_size, merged->row_size);
	sum = tally_of(merged, found);
	count_add(&sum->self, tally->self);
	count_add(&sum->children,
		  merge->plan->mode == MODE_CUMULATIVE ? tally->children : tally->self);
	sum->kernel |= tally->kernel;
	return ((const char *)found - (char *)merged->rows.items) / merged->row_size;
}

static int by_weight(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	int order = compare(b->children.period, a->children.period) ?:
			    compare(b->self.period, a->self.period) ?:
			    compare(b->children.samples, a->children.samples);

	for (size_t i = 1; !order && i <= a->nr_keys; i++) {
		if (a->key[i] != b->key[i])
			order = strcmp(text_of(a->key[i]), text_of(b->key[i]));
	}
	return order;
}

static struct cell make_cell(struct merge *merge, const struct key *key, const char *text,
			     bool kernel, u64 samples)
{
	if (key->flags & KEY_SUMMED)
		text = strings_addf(&merge->catalog->strings, "%llu",
				    strtoull(text, NULL, 10) * samples);
	return (struct cell){ text, (char)(!(key->flags & KEY_SYMBOL) ? 0 : kernel ? 'k' : '.') };
}

/* Returns the row's index in its histogram, or NO_INDEX if it is too light. */
static u32 publish_row(struct merge *merge, const struct merged *merged,
		       const struct ranked *ranked)
{
	struct histogram *histogram = &merge->report->histograms.items[ranked->key[0]];
	const struct plan *plan = merge->plan;
	struct row row = { .self = ranked->self, .children = ranked->children };

	if (100.0 * (double)row.children.period <
	    plan->options->percent_limit * (double)histogram->total.period)
		return NO_INDEX;
	row.cells = arena_alloc(&merge->catalog->arena, plan->nr_keys * sizeof(*row.cells));
	for (size_t i = 0; i < plan->nr_keys; i++)
		row.cells[i] =
			make_cell(merge, &plan->keys[i], text_of(ranked->key[1 + i]),
				  tally_of(merged, ranked->key)->kernel >> i & 1, row.self.samples);
	vec_push(&histogram->rows, row);
	return histogram->rows.len - 1;
}

/* Returns where each merged row went. */
static u32 *publish_rows(struct merge *merge, const struct merged *merged)
{
	struct ranked *ranks = xcalloc(merged->rows.len, sizeof(*ranks));
	u32 *index_of = xcalloc(merged->rows.len, sizeof(*index_of));

	for (u32 i = 0; i < merged->rows.len; i++) {
		const u64 *row = merged_row(merged, i);
		const struct tally *tally = tally_of(merged, row);

		ranks[i] = (struct ranked){ tally->children, tally->self, row, merge->plan->nr_keys,
					    i };
	}
	qsort(ranks, merged->rows.len, sizeof(*ranks), by_weight);
	for (u32 i = 0; i < merged->rows.len; i++)
		index_of[ranks[i].index] = publish_row(merge, merged, &ranks[i]);
	free(ranks);
	return index_of;
}

void merge_rows(struct merge *merge)
{
	size_t key_size = (1 + merge->plan->nr_keys) * sizeof(u64);
	struct merged merged = { .key_size = key_size,
				 .row_size = key_size + sizeof(struct tally) };
	struct buffer text = {};
	u32 *index_of;

	vec_for_each(share, &merge->shares) {
		const struct worker *worker = share->worker;

		share->row_of = xcalloc(worker->rows.len, sizeof(*share->row_of));
		for (u32 row = 0; row < worker->rows.len; row++)
			share->row_of[row] =
				add_row(merge, &merged, worker_row(worker, row), &text);
	}
	index_of = publish_rows(merge, &merged);
	vec_for_each(share, &merge->shares) {
		for (u32 row = 0; row < share->worker->rows.len; row++) {
			if (share->row_of[row] != NO_INDEX)
				share->row_of[row] = index_of[share->row_of[row]];
		}
	}
	free(index_of);
	vec_free(&text);
	table_release(&merged.rows);
}
