/* SPDX-License-Identifier: GPL-2.0 */
/* Finding what lies at an address. Both kinds of index are read-only once built. */
#ifndef PROFRING_NAMES_RANGES_H
#define PROFRING_NAMES_RANGES_H

#include "base/vec.h"

#define NOT_FOUND U32_MAX

/* Sorted keys, with a directory by their high bits that leaves only a few to search. */
struct key_index {
	VEC(u64) keys;
	u32 *buckets;
	unsigned int shift;
};

/* Call it once @index->keys are all there, in order. */
void key_index_build(struct key_index *index);
void key_index_free(struct key_index *index);

/* The position of the last key that is not above @key, or NOT_FOUND. */
static inline u32 key_index_find(const struct key_index *index, u64 key)
{
	const u64 *keys = index->keys.items, *at;
	size_t bucket, count;

	if (!index->keys.len || key < keys[0])
		return NOT_FOUND;
	if (key >= keys[index->keys.len - 1])
		return index->keys.len - 1;
	bucket = (key - keys[0]) >> index->shift;
	at = keys + index->buckets[bucket];
	count = index->buckets[bucket + 1] - index->buckets[bucket] + 1;
	for (; count > 1; count -= count / 2)
		at += at[count / 2] <= key ? count / 2 : 0;
	return at - keys;
}

/* Ranges that may overlap, cut into pieces that do not. A zeroed one is empty. */
struct ranges {
	/* A piece ends where the next starts. */
	struct key_index starts;
	VEC(u32) owners;
};

/* Each item begins with its u64 start and end. Where items overlap, the later one wins. */
void ranges_build(struct ranges *ranges, const void *items, size_t count, size_t item_size);
#define ranges_of(ranges, vec) ranges_build(ranges, (vec)->items, (vec)->len, sizeof(*(vec)->items))
void ranges_free(struct ranges *ranges);

/* The index of the item at @addr, or NOT_FOUND. */
static inline u32 ranges_find(const struct ranges *ranges, u64 addr)
{
	u32 piece = key_index_find(&ranges->starts, addr);

	return piece == NOT_FOUND ? NOT_FOUND : ranges->owners.items[piece];
}

#endif
