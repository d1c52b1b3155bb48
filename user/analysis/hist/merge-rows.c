// SPDX-License-Identifier: GPL-2.0
/* Rows are merged by the text of their cells, so that no two rows of a report read the same. */
#include "base/parallel.h"
#include "analysis/hist/merge.h"

struct sum {
	struct count children, self;
	u16 kernel;
};

/* The keys are as a worker's, but no word needs a key's text() any more. */
struct merged {
	struct table keys;
	size_t key_size;
	VEC(struct sum) sums;
};

/* Enough to order most rows by, without a look at the merged ones. */
struct rank {
	u64 children, self;
	/* Its last word, and an id for the words before that. */
	u64 last;
	u32 rest, index;
};

static const u64 *merged_key(const struct merged *merged, size_t index)
{
	return (const u64 *)((const char *)merged->keys.items + index * merged->key_size);
}

static const char *text_of(u64 word)
{
	return (const char *)(uintptr_t)word;
}

static u32 add_row(struct merge *merge, struct merged *merged, const struct worker *worker, u32 row,
		   struct buffer *text)
{
	const struct tallies *tallies = &worker->tallies;
	const u64 *key = worker_row(worker, row);
	u64 words[1 + MAX_KEYS];
	struct sum *sum;
	u32 index;

	/*
	 * An empty row stays for now: it is a frame's, and another worker may have samples in it.
	 */
	if (key[0] & KEY_HIDDEN)
		return NO_INDEX;
	memcpy(words, key, merged->key_size);
	for (size_t i = 0; i < merge->plan->nr_keys; i++) {
		if (merge->plan->keys[i].text) {
			text->len = 0;
			merge->plan->keys[i].text(text, key[1 + i]);
			words[1 + i] =
				(uintptr_t)strings_add(&merge->catalog->strings, buffer_text(text));
		}
	}
	index = words_intern(&merged->keys, words, merged->key_size);
	if (index == merged->sums.len)
		vec_push(&merged->sums, (struct sum){});
	sum = &merged->sums.items[index];
	count_add(&sum->self, tallies->self[row]);
	count_add(&sum->children,
		  (merge->plan->mode == MODE_CUMULATIVE ? tallies->children : tallies->self)[row]);
	sum->kernel |= tallies->kernel[row];
	return index;
}

static int order_words(u64 a, u64 b)
{
	if (a == b)
		return 0;
	if (word_is_address(a) || word_is_address(b))
		return compare(word_is_address(a), word_is_address(b)) ?: compare(a, b);
	return strcmp(text_of(a), text_of(b));
}

static int by_words(const void *left, const void *right, void *context)
{
	const struct merged *rests = context;
	const u64 *a = merged_key(rests, *(const u32 *)left),
		  *b = merged_key(rests, *(const u32 *)right);
	int order = compare(a[0], b[0]);

	for (size_t i = 1; !order && i < rests->key_size / sizeof(u64); i++)
		order = order_words(a[i], b[i]);
	return order;
}

/* Replaces each rank's id of its first words with their place in order. There are few of them. */
static void order_rests(struct merged *rests, struct rank *ranks, size_t count)
{
	u32 *ids = xcalloc(rests->keys.len, sizeof(u32)),
	    *places = xcalloc(rests->keys.len, sizeof(u32));

	for (u32 i = 0; i < rests->keys.len; i++)
		ids[i] = i;
	qsort_r(ids, rests->keys.len, sizeof(*ids), by_words, rests);
	for (u32 i = 0; i < rests->keys.len; i++)
		places[ids[i]] = i;
	for (size_t i = 0; i < count; i++)
		ranks[i].rest = places[ranks[i].rest];
	free(ids);
	free(places);
}

static int by_weight(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	if (a->children != b->children)
		return compare(b->children, a->children);
	if (a->self != b->self)
		return compare(b->self, a->self);
	return compare(a->rest, b->rest) ?: order_words(a->last, b->last);
}

static struct rank *rank_rows(const struct merged *merged, unsigned int jobs)
{
	size_t last = merged->key_size / sizeof(u64) - 1, count = merged->sums.len;
	struct rank *ranks = xcalloc(count, sizeof(*ranks));
	struct merged rests = { .key_size = max(last, 1) * sizeof(u64) };

	prefault(ranks, count * sizeof(*ranks));
	for (u32 i = 0; i < count; i++) {
		const struct sum *sum = &merged->sums.items[i];
		const u64 *key = merged_key(merged, i);

		ranks[i] =
			(struct rank){ sum->children.period, sum->self.period, last ? key[last] : 0,
				       words_intern(&rests.keys, key, rests.key_size), i };
	}
	order_rests(&rests, ranks, count);
	table_release(&rests.keys);
	parallel_sort(jobs, ranks, count, sizeof(*ranks), by_weight);
	return ranks;
}

static const char *cell_text(struct catalog *catalog, const struct key *key, u64 word, u64 samples)
{
	char *address;

	if (key->flags & KEY_SUMMED)
		return strings_addf(&catalog->strings, "%llu",
				    strtoull(text_of(word), NULL, 10) * samples);
	if (!word_is_address(word))
		return text_of(word);
	address = arena_alloc(&catalog->arena, ADDRESS_TEXT_SIZE);
	address_text(address, word_address(word));
	return address;
}

/* Returns the row's index in its histogram, or NO_INDEX if it is empty or too light. */
static u32 publish_row(struct merge *merge, const u64 *key, const struct sum *sum)
{
	struct histogram *histogram = &merge->report->histograms.items[key[0]];
	const struct plan *plan = merge->plan;
	struct row row = { .self = sum->self, .children = sum->children };

	if (!row.children.samples ||
	    100.0 * (double)row.children.period <
		    plan->options->percent_limit * (double)histogram->total.period)
		return NO_INDEX;
	row.cells = arena_alloc(&merge->catalog->arena, plan->nr_keys * sizeof(*row.cells));
	for (size_t i = 0; i < plan->nr_keys; i++) {
		row.cells[i].text =
			cell_text(merge->catalog, &plan->keys[i], key[1 + i], row.self.samples);
		if (plan->keys[i].flags & KEY_SYMBOL)
			row.cells[i].level = sum->kernel >> i & 1 ? 'k' : '.';
	}
	vec_push(&histogram->rows, row);
	return histogram->rows.len - 1;
}

/* Returns where each merged row went. */
static u32 *publish_rows(struct merge *merge, const struct merged *merged)
{
	u32 *index_of = xcalloc(merged->sums.len, sizeof(*index_of));
	struct rank *ranks = rank_rows(merged, merge->plan->jobs);
	size_t count = merged->sums.len;

	for (size_t i = 0; i < count; i++) {
		u32 index = ranks[i].index, ahead = ranks[min(i + 8, count - 1)].index;

		__builtin_prefetch(merged_key(merged, ahead));
		__builtin_prefetch(&merged->sums.items[ahead]);
		index_of[index] =
			publish_row(merge, merged_key(merged, index), &merged->sums.items[index]);
	}
	free(ranks);
	return index_of;
}

void merge_rows(struct merge *merge)
{
	struct merged merged = { .key_size = (1 + merge->plan->nr_keys) * sizeof(u64) };
	struct buffer text = {};
	u32 *index_of;

	vec_for_each(share, &merge->shares) {
		struct worker *worker = share->worker;

		share->nr_rows = worker->rows.len;
		share->row_of = xcalloc(share->nr_rows, sizeof(*share->row_of));
		for (u32 row = 0; row < share->nr_rows; row++)
			share->row_of[row] = add_row(merge, &merged, worker, row, &text);
		worker_free_rows(worker);
	}
	index_of = publish_rows(merge, &merged);
	vec_for_each(share, &merge->shares) {
		for (u32 row = 0; row < share->nr_rows; row++) {
			if (share->row_of[row] != NO_INDEX)
				share->row_of[row] = index_of[share->row_of[row]];
		}
	}
	free(index_of);
	vec_free(&text);
	vec_free(&merged.sums);
	table_release(&merged.keys);
}
