/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's cache in front of maps_find(), for code that looks up every word of every chain. */
#ifndef PROFRING_RESOLVE_SPACE_MAP_CACHE_H
#define PROFRING_RESOLVE_SPACE_MAP_CACHE_H

#include "resolve/space/spaces.h"

#define MAP_CACHE_SETS 256

struct cached_map {
	const struct maps *maps;
	struct map map;
};

/* A zeroed cache is empty. Clear it before any maps that it has seen are freed. */
struct map_cache {
	/* For each megabyte of addresses, the last answer and the answer before that. */
	struct cached_map last[MAP_CACHE_SETS], earlier[MAP_CACHE_SETS];
};

static inline bool cached_map_has(const struct cached_map *cached, const struct maps *maps,
				  u64 addr)
{
	return cached->maps == maps &&
	       addr - cached->map.start < cached->map.end - cached->map.start;
}

void map_cache_fill(struct map_cache *cache, size_t set, const struct maps *maps, u64 addr);

/* As maps_find_around(). The result is good until the next call. */
static inline const struct map *map_cache_find(struct map_cache *cache, const struct maps *maps,
					       u64 addr)
{
	size_t set = (addr >> 20) % MAP_CACHE_SETS;

	if (unlikely(!cached_map_has(&cache->last[set], maps, addr)))
		map_cache_fill(cache, set, maps, addr);
	return &cache->last[set].map;
}

#endif
