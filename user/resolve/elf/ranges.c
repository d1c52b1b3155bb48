// SPDX-License-Identifier: GPL-2.0
/* Building the indexes by address: a directory of sorted keys, and ranges that may overlap. */
#include "resolve/elf/ranges.h"

#define KEYS_PER_BUCKET 4

void directory_build(struct directory *directory, const void *items, size_t count, size_t size)
{
	const char *bytes = items;
	size_t nr_buckets;
	u32 shift = 0, *buckets;
	u64 first, last;

	if (!count)
		return;
	first = *(const u64 *)bytes;
	last = *(const u64 *)(bytes + (count - 1) * size);
	while ((last - first) >> shift > count / KEYS_PER_BUCKET + 1)
		shift++;
	nr_buckets = ((last - first) >> shift) + 2;
	/* Each holds the last item of the buckets before it, which is where its search begins. */
	buckets = xcalloc(nr_buckets, sizeof(*buckets));
	for (size_t i = 0; i < count; i++)
		buckets[((*(const u64 *)(bytes + i * size) - first) >> shift) + 1] = i;
	for (size_t i = 1; i < nr_buckets; i++)
		buckets[i] = max(buckets[i], buckets[i - 1]);
	*directory = (struct directory){ items, count, shift, first, last, buckets };
}

struct sweep {
	const char *items;
	size_t item_size;
	/* The items that have begun, as a heap with the latest on top. */
	VEC(u32) open;
};

static const struct range *range_at(const struct sweep *sweep, u32 i)
{
	return (const void *)(sweep->items + i * sweep->item_size);
}

static int by_start(const void *a, const void *b, void *sweep)
{
	return compare(range_at(sweep, *(const u32 *)a)->start,
		       range_at(sweep, *(const u32 *)b)->start);
}

static void open_item(struct sweep *sweep, u32 item)
{
	size_t at = sweep->open.len;

	vec_push(&sweep->open, item);
	for (; at && sweep->open.items[(at - 1) / 2] < item; at = (at - 1) / 2)
		sweep->open.items[at] = sweep->open.items[(at - 1) / 2];
	sweep->open.items[at] = item;
}

static void close_top(struct sweep *sweep)
{
	u32 *heap = sweep->open.items, last = heap[--sweep->open.len];
	size_t at = 0, child;

	for (; (child = 2 * at + 1) < sweep->open.len; at = child) {
		child += child + 1 < sweep->open.len && heap[child + 1] > heap[child];
		if (heap[child] < last)
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
}

static u32 *order_by_start(struct sweep *sweep, size_t count)
{
	u32 *order = xcalloc(count, sizeof(*order));
	bool sorted = true;

	for (u32 i = 1; i < count; i++) {
		order[i] = i;
		sorted &= range_at(sweep, i - 1)->start <= range_at(sweep, i)->start;
	}
	if (!sorted)
		qsort_r(order, count, sizeof(*order), by_start, sweep);
	return order;
}

void ranges_build(struct ranges *ranges, const void *items, size_t count, size_t item_size)
{
	struct sweep sweep = { .items = items, .item_size = item_size };
	u32 *order = order_by_start(&sweep, count), owner = NOT_FOUND;
	size_t next = 0;

	vec_reserve(&ranges->pieces, 2 * count);
	while (next < count || owner != NOT_FOUND) {
		u64 at = next < count ? range_at(&sweep, order[next])->start : U64_MAX;
		u32 before = owner;

		if (owner != NOT_FOUND)
			at = min(at, range_at(&sweep, owner)->end);
		while (sweep.open.len && range_at(&sweep, sweep.open.items[0])->end <= at)
			close_top(&sweep);
		for (; next < count && range_at(&sweep, order[next])->start == at; next++)
			if (range_at(&sweep, order[next])->end > at)
				open_item(&sweep, order[next]);
		owner = sweep.open.len ? sweep.open.items[0] : NOT_FOUND;
		if (owner != before)
			vec_push(&ranges->pieces, (struct range_piece){ at, owner });
	}
	directory_of(&ranges->directory, &ranges->pieces);
	vec_free(&sweep.open);
	free(order);
}

void ranges_free(struct ranges *ranges)
{
	directory_free(&ranges->directory);
	vec_free(&ranges->pieces);
}
