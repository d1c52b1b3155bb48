// SPDX-License-Identifier: GPL-2.0
#include "analysis/worst.h"

static int worst_first(const void *left, const void *right)
{
	const struct worst_sample *a = left, *b = right;
	int order = compare(b->value, a->value) ?: compare(a->input, b->input);

	order = order ?: compare(a->time, b->time) ?: compare(a->cpu, b->cpu);
	order = order ?: compare(a->tid, b->tid) ?: compare(a->raw_size, b->raw_size);
	return order || !a->raw_size ? order : memcmp(a->raw, b->raw, a->raw_size);
}

/* Each returns the place for @sample, having moved the samples in its way. */
static size_t rise(struct worst *worst, const struct worst_sample *sample)
{
	size_t at = worst->len - 1;

	for (; at && worst_first(sample, &worst->items[(at - 1) / 2]) > 0; at = (at - 1) / 2)
		worst->items[at] = worst->items[(at - 1) / 2];
	return at;
}

static size_t sink(struct worst *worst, const struct worst_sample *sample)
{
	struct worst_sample *heap = worst->items;
	size_t at = 0;

	for (size_t child = 1; child < worst->len; at = child, child = 2 * at + 1) {
		child += child + 1 < worst->len && worst_first(&heap[child + 1], &heap[child]) > 0;
		if (worst_first(&heap[child], sample) <= 0)
			break;
		heap[at] = heap[child];
	}
	return at;
}

void worst_add(struct worst *worst, const struct worst_sample *sample)
{
	size_t at;

	if (worst->len < worst->limit) {
		vec_push(worst, *sample);
		at = rise(worst, sample);
	} else if (worst->len && worst_first(sample, worst->items) < 0) {
		free((void *)worst->items->raw);
		at = sink(worst, sample);
	} else {
		return;
	}
	worst->items[at] = *sample;
	worst->items[at].raw = sample->raw_size ? xmemdup(sample->raw, sample->raw_size) : NULL;
}

void worst_sort(struct worst *worst)
{
	vec_sort(worst, worst_first);
}

void worst_free(struct worst *worst)
{
	vec_for_each(sample, worst)
		free((void *)sample->raw);
	vec_free(worst);
}
