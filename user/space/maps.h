/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Address spaces as persistent treaps. A new version shares all but a path with the old one, so
 * a fork costs nothing, a mapping costs a logarithm, and every version stays readable.
 */
#ifndef PROFRING_SPACE_MAPS_H
#define PROFRING_SPACE_MAPS_H

#include "space/spaces.h"

struct map_node;

struct maps {
	struct map_node *root;
	/* Serves the addresses that @root does not: the kernel, beneath its modules. */
	const struct map *beneath;
};

struct map_store {
	struct arena arena;
	/* Nodes of this generation belong to no finished version, so they may change in place. */
	u32 generation;
	u64 random;
};

const struct map *maps_keep(struct map_store *store, const struct map *map);

/* Changes @maps so that @map, which is copied, replaces what it overlaps. */
void maps_insert(struct map_store *store, struct maps *maps, const struct map *map);

/* A copy of @maps in @store, which shares nothing with the original. */
struct maps *maps_copy(struct map_store *store, const struct maps *maps);

#endif
