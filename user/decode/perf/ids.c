// SPDX-License-Identifier: GPL-2.0
/* Grows and fills the map from a sample's id to its event. */
#include "decode/perf/ids.h"

#include "base/alloc.h"

#define LOOK_AHEAD 16

void id_map_reserve(struct id_map *map, size_t more)
{
	struct id_map old = *map;

	/* At most three slots in five are taken. */
	if (5 * (map->len + more) < 3 * map->size)
		return;
	map->size = max(5 * (map->len + more) / 3 + 64, 2 * map->size);
	map->slots = xcalloc(map->size + 1, sizeof(*map->slots));
	prefault(map->slots, map->size * sizeof(*map->slots));
	for (size_t i = 0; i < old.size; i++) {
		if (old.slots[i].event)
			*id_slot(map, old.slots[i].id) = old.slots[i];
	}
	free(old.slots);
}

void id_map_add(struct id_map *map, u32 event, const u64 *ids, size_t count)
{
	id_map_reserve(map, count);
	for (size_t i = 0; i < count; i++) {
		struct id_slot *slot = id_slot(map, ids[i]);

		if (i + LOOK_AHEAD < count)
			id_prefetch(map, ids[i + LOOK_AHEAD]);
		map->len += !slot->event;
		*slot = (struct id_slot){ ids[i], event + 1 };
	}
}
