/* SPDX-License-Identifier: GPL-2.0 */
/* Typed arrays that grow. A zeroed one is empty; growing moves the items. */
#ifndef PROFRING_BASE_VEC_H
#define PROFRING_BASE_VEC_H

#include <string.h>

#include "base/alloc.h"

#define VEC(type)                 \
	struct {                  \
		type *items;      \
		size_t len, room; \
	}

/* Makes room for @more items after the present ones. */
#define vec_reserve(vec, more)                                                                   \
	do {                                                                                     \
		if (unlikely((vec)->room - (vec)->len < (size_t)(more) || !(vec)->items)) {      \
			size_t vec_room = 2 * (vec)->len + (more) + 3;                           \
			(vec)->items =                                                           \
				xrealloc((vec)->items, vec_room, sizeof(typeof(*(vec)->items))); \
			(vec)->room = vec_room;                                                  \
		}                                                                                \
	} while (0)

#define vec_push(vec, ...)                                    \
	do {                                                  \
		typeof(*(vec)->items) vec_item = __VA_ARGS__; \
		vec_reserve(vec, 1);                          \
		(vec)->items[(vec)->len++] = vec_item;        \
	} while (0)

#define vec_append(vec, data, count)                               \
	do {                                                       \
		size_t vec_count = (count);                        \
		vec_reserve(vec, vec_count);                       \
		memcpy((vec)->items + (vec)->len, data,            \
		       vec_count * sizeof(typeof(*(vec)->items))); \
		(vec)->len += vec_count;                           \
	} while (0)

#define vec_last(vec) (&(vec)->items[(vec)->len - 1])

/* Declares @item, a pointer to each item in turn. */
#define vec_for_each(item, vec)                                                                    \
	for (typeof(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->len; \
	     item++)

#define vec_sort(vec, order)                                                                   \
	do {                                                                                   \
		if ((vec)->len > 1)                                                            \
			qsort((vec)->items, (vec)->len, sizeof(typeof(*(vec)->items)), order); \
	} while (0)

#define vec_free(vec)                         \
	do {                                  \
		free((vec)->items);           \
		(vec)->items = NULL;          \
		(vec)->len = (vec)->room = 0; \
	} while (0)

#endif
