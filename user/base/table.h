/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Typed hash tables. Entries lie in one array in the order they were added, so an entry's index
 * is a small id that lasts, while its address lasts only until the next table_add().
 *
 * An entry's first member is named `key`. Keys are compared as bytes: they are a multiple of 8
 * bytes long and have no padding. A zeroed table is empty.
 */
#ifndef PROFRING_BASE_TABLE_H
#define PROFRING_BASE_TABLE_H

#include <string.h>

#include "base/types.h"

struct table {
	void *items;
	u32 len;
	u32 mask;
	/* Hash in the upper half, index + 1 in the lower; 0 is free. */
	u64 *slots;
};

#define TABLE(type)                  \
	union {                      \
		struct table raw;    \
		struct {             \
			type *items; \
			u32 len;     \
		};                   \
	}

/* The entry for the key that @k points to, or NULL. */
#define table_find(t, k) ((typeof((t)->items))table_lookup(&(t)->raw, table_args(t, k)))
/* Like table_find(), but a missing entry is added, zeroed apart from its key. */
#define table_add(t, k) ((typeof((t)->items))table_insert(&(t)->raw, table_args(t, k)))
/* Starts the load that a lookup of @k will begin with. */
#define table_prefetch(t, k) \
	__builtin_prefetch(&(t)->raw.slots[hash_bytes(k, sizeof((t)->items->key)) & (t)->raw.mask])
/* A while after that, starts the load of the entry. False if there is none. */
#define table_prefetch_entry(t, k) table_guess(&(t)->raw, table_args(t, k))
#define table_index(t, entry) ((u32)((entry) - (t)->items))
#define table_free(t) table_release(&(t)->raw)
#define table_for_each(item, t) \
	for (typeof(*(t)->items) *item = (t)->items; item && item < (t)->items + (t)->len; item++)

#define table_args(t, k) (1 ? (k) : &(t)->items->key), sizeof((t)->items->key), sizeof(*(t)->items)

static inline u64 hash_mix(u64 hash, u64 word)
{
	__uint128_t product =
		(__uint128_t)(hash ^ word ^ 0x2d358dccaa6c78a5ULL) * 0x9e3779b97f4a7c15ULL;

	return (u64)product ^ (u64)(product >> 64);
}

static inline u64 hash_bytes(const void *data, size_t size)
{
	const u8 *bytes = data;
	u64 hash = size, tail = 0;

	for (; size >= 8; bytes += 8, size -= 8)
		hash = hash_mix(hash, *(const unaligned_u64 *)bytes);
	if (!size)
		return hash;
	while (size--)
		tail = tail << 8 | bytes[size];
	return hash_mix(hash, tail);
}

void *table_append(struct table *table, const void *key, size_t key_size, size_t entry_size);
void table_release(struct table *table);

/* For a size that is no constant, a loop is much quicker than a call of memcmp(). */
static inline bool keys_equal(const void *left, const void *right, size_t size)
{
	const unaligned_u64 *a = left, *b = right;
	u64 difference = 0;

	for (size_t i = 0; i < size / sizeof(u64); i++)
		difference |= a[i] ^ b[i];
	return !difference;
}

static inline void *table_lookup(const struct table *table, const void *key, size_t key_size,
				 size_t entry_size)
{
	u32 hash = hash_bytes(key, key_size);

	if (unlikely(!table->slots))
		return NULL;
	for (u32 at = hash;; at++) {
		u64 slot = table->slots[at & table->mask];
		char *entry;

		if (!slot)
			return NULL;
		if (slot >> 32 != hash)
			continue;
		entry = (char *)table->items + ((u32)slot - 1) * entry_size;
		if (likely(!memcmp(entry, key, key_size)))
			return entry;
	}
}

/* For entries that are nothing but keys of @size bytes: the index of @key, which is added if new. */
static inline u32 table_intern(struct table *table, const void *key, size_t size)
{
	u32 hash = hash_bytes(key, size);
	u64 slot;

	for (u32 at = hash; likely(table->slots) && (slot = table->slots[at & table->mask]); at++) {
		u32 index = (u32)slot - 1;

		if (slot >> 32 == hash &&
		    likely(keys_equal((char *)table->items + index * size, key, size)))
			return index;
	}
	table_append(table, key, size, size);
	return table->len - 1;
}

static inline bool table_guess(const struct table *table, const void *key, size_t key_size,
			       size_t entry_size)
{
	u32 hash = hash_bytes(key, key_size);
	u64 slot;

	for (u32 at = hash; (slot = table->slots[at & table->mask]); at++) {
		if (slot >> 32 == hash) {
			__builtin_prefetch((char *)table->items + ((u32)slot - 1) * entry_size);
			return true;
		}
	}
	return false;
}

static inline void *table_insert(struct table *table, const void *key, size_t key_size,
				 size_t entry_size)
{
	return table_lookup(table, key, key_size, entry_size) ?:
		       table_append(table, key, key_size, entry_size);
}

#endif
