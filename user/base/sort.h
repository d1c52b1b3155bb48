/* SPDX-License-Identifier: GPL-2.0 */
/* A stable radix sort, for arrays that are too long for qsort()'s calls and its branches. */
#ifndef PROFRING_BASE_SORT_H
#define PROFRING_BASE_SORT_H

#include "base/vec.h"

#define SORT_BITS 10

/*
 * Orders @count items of @size bytes by the bits in @mask of the u64 at @offset in each. Bits that
 * all keys share cost no pass. Returns the items, which have perhaps moved to another allocation.
 */
static __always_inline void *sort_by_key(void *items, size_t count, size_t size, size_t offset,
					 u64 mask)
{
	char *from = items, *to = NULL;
	u64 differing = 0;
	bool sorted = true;

#define KEY(i) (*(const u64 *)(from + (i)*size + offset) & mask)
#define DIGIT(i) (KEY(i) >> shift & ((1 << SORT_BITS) - 1))
	for (size_t i = 1; i < count; i++) {
		differing |= KEY(i - 1) ^ KEY(i);
		sorted &= KEY(i - 1) <= KEY(i);
	}
	while (!sorted && differing) {
		int shift = __builtin_ctzll(differing);
		size_t starts[1 << SORT_BITS] = {}, sum = 0;
		char *done = to ?: xrealloc(NULL, count, size);

		for (size_t i = 0; i < count; i++)
			starts[DIGIT(i)]++;
		for (size_t digit = 0; digit < ARRAY_SIZE(starts); digit++) {
			sum += starts[digit];
			starts[digit] = sum - starts[digit];
		}
		for (size_t i = 0; i < count; i++)
			memcpy(done + starts[DIGIT(i)]++ * size, from + i * size, size);
		to = from;
		from = done;
		differing &= ~((ARRAY_SIZE(starts) - 1ULL) << shift);
	}
#undef DIGIT
#undef KEY
	free(to);
	return from;
}

#define vec_sort_by_key(vec, offset, mask)                                                  \
	do {                                                                                \
		(vec)->items = sort_by_key((vec)->items, (vec)->len, sizeof(*(vec)->items), \
					   offset, mask);                                   \
		(vec)->room = (vec)->len;                                                   \
	} while (0)

#endif
