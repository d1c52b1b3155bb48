// SPDX-License-Identifier: GPL-2.0
#include "space/maps.h"

struct map_node {
	/* The start of @map, kept here to save the search a load. */
	u64 start;
	const struct map *map;
	struct map_node *below, *above;
	u32 priority, generation;
};

static const struct map *find(const struct map_node *node, u64 addr)
{
	const struct map *last = NULL;

	while (node) {
		bool above = addr >= node->start;

		last = above ? node->map : last;
		node = above ? node->above : node->below;
	}
	return last && addr < last->end ? last : NULL;
}

const struct map *maps_find(const struct maps *maps, u64 addr)
{
	const struct map *map = maps ? find(maps->root, addr) : NULL;

	if (!map && maps && maps->beneath && addr >= maps->beneath->start &&
	    addr < maps->beneath->end)
		return maps->beneath;
	return map;
}

const struct map *maps_keep(struct map_store *store, const struct map *map)
{
	return memcpy(arena_alloc(&store->arena, sizeof(*map)), map, sizeof(*map));
}

static struct map_node *writable(struct map_store *store, struct map_node *node)
{
	if (node->generation != store->generation) {
		node = memcpy(arena_alloc(&store->arena, sizeof(*node)), node, sizeof(*node));
		node->generation = store->generation;
	}
	return node;
}

/* Into the maps that start below @addr, and the others. */
static void split(struct map_store *store, struct map_node *node, u64 addr, struct map_node **below,
		  struct map_node **rest)
{
	while (node) {
		node = writable(store, node);
		if (node->start < addr) {
			*below = node;
			below = &node->above;
			node = node->above;
		} else {
			*rest = node;
			rest = &node->below;
			node = node->below;
		}
	}
	*below = *rest = NULL;
}

static struct map_node *join(struct map_store *store, struct map_node *below,
			     struct map_node *above)
{
	struct map_node *root, **link = &root;

	while (below && above) {
		if (below->priority > above->priority) {
			*link = writable(store, below);
			link = &(*link)->above;
			below = *link;
		} else {
			*link = writable(store, above);
			link = &(*link)->below;
			above = *link;
		}
	}
	*link = below ?: above;
	return root;
}

static struct map_node *new_node(struct map_store *store, const struct map *map)
{
	struct map_node *node = arena_alloc(&store->arena, sizeof(*node));

	/* Seeded by an address, so that no file can arrange for a deep tree. */
	store->random = hash_mix(store->random, (uintptr_t)node);
	*node = (struct map_node){ .start = map->start,
				   .map = maps_keep(store, map),
				   .priority = store->random,
				   .generation = store->generation };
	return node;
}

void maps_insert(struct map_store *store, struct maps *maps, const struct map *map)
{
	const struct map *first = find(maps->root, map->start),
			 *last = find(maps->root, map->end - 1);
	struct map_node *below, *covered, *above;

	if (first && first->start < map->start) {
		struct map stump = { first->start, map->start, first->shift, first->object };

		split(store, maps->root, stump.start, &below, &covered);
		below = join(store, below, new_node(store, &stump));
	} else {
		split(store, maps->root, map->start, &below, &covered);
	}
	split(store, covered, map->end, &covered, &above);
	if (last && last->end > map->end) {
		struct map stump = { map->end, last->end, last->shift, last->object };

		above = join(store, new_node(store, &stump), above);
	}
	maps->root = join(store, join(store, below, new_node(store, map)), above);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the treap, a logarithm. */
static struct map_node *copy_nodes(struct map_store *store, const struct map_node *node)
{
	struct map_node *copy;

	if (!node)
		return NULL;
	copy = new_node(store, node->map);
	copy->priority = node->priority;
	copy->below = copy_nodes(store, node->below);
	copy->above = copy_nodes(store, node->above);
	return copy;
}

struct maps *maps_copy(struct map_store *store, const struct maps *maps)
{
	struct maps *copy = arena_alloc(&store->arena, sizeof(*copy));

	if (maps) {
		copy->root = copy_nodes(store, maps->root);
		copy->beneath = maps->beneath ? maps_keep(store, maps->beneath) : NULL;
	}
	return copy;
}
