/* SPDX-License-Identifier: GPL-2.0 */
/* Finding what lies at an address. Both kinds of index are read-only once built. */
#ifndef PROFRING_RESOLVE_ELF_RANGES_H
#define PROFRING_RESOLVE_ELF_RANGES_H

#include "base/search.h"
#include "base/vec.h"

#define NOT_FOUND U32_MAX

struct range {
	u64 start, end;
};

static inline void range_narrow(struct range *range, const struct range *to)
{
	range->start = max(range->start, to->start);
	range->end = min(range->end, to->end);
}

/*
 * For an array of items that each begin with a u64 key and are sorted by it: a directory by the
 * keys' high bits, which leaves only a few to search. A zeroed struct directory is of an empty array.
 */
struct directory {
	const char *items;
	u32 count, shift;
	u64 first, last;
	u32 *buckets;
};

void directory_build(struct directory *directory, const void *items, size_t count, size_t size);
#define directory_of(directory, vec) \
	directory_build(directory, (vec)->items, (vec)->len, sizeof(*(vec)->items))

static inline void directory_free(struct directory *directory)
{
	free(directory->buckets);
}

/* The position of the last item whose key is not above @key, or NOT_FOUND. */
static inline u32 directory_find(const struct directory *directory, size_t size, u64 key)
{
	const u32 *bucket;

	if (!directory->count || key < directory->first)
		return NOT_FOUND;
	if (key >= directory->last)
		return directory->count - 1;
	bucket = &directory->buckets[(key - directory->first) >> directory->shift];
	return bucket[0] +
	       count_leading(i, bucket[1] - bucket[0],
			     *(const u64 *)(directory->items + (bucket[0] + 1 + i) * size) <= key);
}

/* A piece ends where the next starts. */
struct range_piece {
	u64 start;
	u32 owner;
};

/* Ranges that may overlap, cut into pieces that do not. A zeroed struct ranges is empty. */
struct ranges {
	VEC(struct range_piece) pieces;
	struct directory directory;
};

/* Each item begins as a struct range does. Where items overlap, the later one wins. */
void ranges_build(struct ranges *ranges, const void *items, size_t count, size_t item_size);
#define ranges_of(ranges, vec) ranges_build(ranges, (vec)->items, (vec)->len, sizeof(*(vec)->items))
void ranges_free(struct ranges *ranges);

/* The index of the item at @addr, or NOT_FOUND. @around, unless NULL, gets how far that holds. */
static inline u32 ranges_find(const struct ranges *ranges, u64 addr, struct range *around)
{
	u32 at = directory_find(&ranges->directory, sizeof(struct range_piece), addr);
	const struct range_piece *pieces = ranges->pieces.items;

	if (around) {
		around->start = at == NOT_FOUND ? 0 : pieces[at].start;
		around->end = at + 1 < ranges->pieces.len ? pieces[at + 1].start : U64_MAX;
	}
	return at == NOT_FOUND ? NOT_FOUND : pieces[at].owner;
}

#endif
