// SPDX-License-Identifier: GPL-2.0
#include "analysis/span/open-spans.h"

#define FIRST_CHAINS 256
/* An open span's share of the chains, and malloc's header. */
#define OVERHEAD 32
#define MOST_SPARE 64

static size_t span_size(const struct record *record)
{
	return offsetof(struct open_span, record) + record->size;
}

/* The link to the top of @key's stack, or the null link at the end of @key's chain. */
static __always_inline struct open_span **find_link(const struct open_spans *open, u64 key)
{
	struct open_span **link = &open->chains[hash_mix(0, key) & (open->nr_chains - 1)];

	while (*link && (*link)->key != key)
		link = &(*link)->next;
	return link;
}

static __noinline void grow(struct open_spans *open)
{
	free(open->chains);
	open->nr_chains = 2 * open->nr_chains ?: FIRST_CHAINS;
	open->chains = xcalloc(open->nr_chains, sizeof(struct open_span *));
	for (struct open_span *span = open->oldest; span; span = span->newer) {
		span->next = NULL;
		if (!span->inner)
			*find_link(open, span->key) = span;
	}
}

static void unlist(struct open_spans *open, const struct open_span *span)
{
	*(span->older ? &span->older->newer : &open->oldest) = span->newer;
	*(span->newer ? &span->newer->older : &open->newest) = span->older;
	open->count--;
	open->bytes -= span_size(&span->record) + OVERHEAD;
}

static void retire(struct open_spans *open, struct open_span *span)
{
	struct open_span *before = open->ended;

	open->ended = span;
	if (before && open->nr_spare < MOST_SPARE) {
		before->next = open->spare;
		open->spare = before;
		open->nr_spare++;
	} else {
		free(before);
	}
}

static struct open_span *allocate(struct open_spans *open, const struct record *record)
{
	struct open_span *span = open->spare;

	if (span) {
		open->spare = span->next;
		open->nr_spare--;
		if (likely(span->record.size == record->size))
			return span;
		free(span);
	}
	return xmalloc(span_size(record));
}

const struct open_span *open_spans_pop(struct open_spans *open, u64 key)
{
	struct open_span **link, *span;

	if (!open->count)
		return NULL;
	link = find_link(open, key);
	span = *link;
	if (!span)
		return NULL;
	*link = span->outer ?: span->next;
	if (span->outer) {
		span->outer->next = span->next;
		span->outer->inner = NULL;
	}
	unlist(open, span);
	retire(open, span);
	return span;
}

/* The oldest span has none older, and is the bottom of its stack. */
static void abandon_oldest(struct open_spans *open)
{
	struct open_span *span = open->oldest;

	if (span->inner)
		span->inner->outer = NULL;
	else
		*find_link(open, span->key) = span->next;
	span->older = NULL;
	unlist(open, span);
	free(span);
	open->abandoned++;
}

void open_spans_push(struct open_spans *open, u64 key, u64 time, const struct record *record)
{
	struct open_span *span = allocate(open, record), **link;

	open->bytes += span_size(record) + OVERHEAD;
	while (unlikely(open->bytes > (size_t)OPEN_SPANS_MIB << 20))
		abandon_oldest(open);
	if (unlikely(++open->count > open->nr_chains))
		grow(open);
	link = find_link(open, key);
	span->key = key;
	span->time = time;
	span->next = span->inner = span->newer = NULL;
	span->outer = *link;
	span->older = open->newest;
	memcpy(&span->record, record, record->size);
	if (span->outer) {
		span->next = span->outer->next;
		span->outer->inner = span;
	}
	*link = span;
	*(open->newest ? &open->newest->newer : &open->oldest) = span;
	open->newest = span;
}

void open_spans_free(struct open_spans *open)
{
	for (struct open_span *span = open->oldest, *newer; span; span = newer) {
		newer = span->newer;
		free(span);
	}
	for (struct open_span *span = open->spare, *next; span; span = next) {
		next = span->next;
		free(span);
	}
	free(open->ended);
	free(open->chains);
	*open = (struct open_spans){};
}
