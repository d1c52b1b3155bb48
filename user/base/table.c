// SPDX-License-Identifier: GPL-2.0
#include "base/table.h"

#include "base/alloc.h"

#define FIRST_SLOTS 16

static void place(struct table *table, u64 slot)
{
	u32 at = slot >> 32;

	while (table->slots[at & table->mask])
		at++;
	table->slots[at & table->mask] = slot;
}

/* There are always twice as many slots as there is room for entries. */
static void grow(struct table *table, size_t entry_size)
{
	u64 *old = table->slots;
	size_t old_count = old ? (size_t)table->mask + 1 : 0;
	size_t count = old ? 2 * old_count : FIRST_SLOTS;

	table->items = xrealloc(table->items, count / 2, entry_size);
	table->slots = xcalloc(count, sizeof(*old));
	table->mask = count - 1;
	prefault(table->slots, count * sizeof(*old));
	for (size_t i = 0; i < old_count; i++) {
		if (old[i])
			place(table, old[i]);
	}
	free(old);
}

void *table_append(struct table *table, const void *key, size_t key_size, size_t entry_size)
{
	char *entry;

	if (!table->slots || table->len > table->mask / 2)
		grow(table, entry_size);
	entry = (char *)table->items + table->len++ * entry_size;
	memcpy(entry, key, key_size);
	memset(entry + key_size, 0, entry_size - key_size);
	place(table, hash_bytes(key, key_size) << 32 | table->len);
	return entry;
}

void table_release(struct table *table)
{
	free(table->items);
	free(table->slots);
	*table = (struct table){};
}
