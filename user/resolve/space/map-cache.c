// SPDX-License-Identifier: GPL-2.0
/* The slow path of a thread's cache of maps. */
#include "resolve/space/map-cache.h"

void map_cache_fill(struct map_cache *cache, size_t set, const struct maps *maps, u64 addr)
{
	struct cached_map *last = &cache->last[set], earlier = cache->earlier[set];

	cache->earlier[set] = *last;
	if (cached_map_has(&earlier, maps, addr)) {
		*last = earlier;
	} else {
		last->maps = maps;
		maps_find_around(maps, addr, &last->map);
	}
}
