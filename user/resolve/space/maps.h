/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Versions of address spaces. Each is a persistent treap, which shares all but a few paths with
 * the one before, and a short list of the maps that came after it. Most processes map a handful
 * of files and exit, and so cost one list entry for each.
 */
#ifndef PROFRING_RESOLVE_SPACE_MAPS_H
#define PROFRING_RESOLVE_SPACE_MAPS_H

#include "resolve/space/spaces.h"

/* Holds versions until its arena is freed. A zeroed struct map_store is empty. */
struct map_store {
	struct arena arena;
	/* Nodes of this generation belong to no finished version, so they may change in place. */
	u32 generation;
	u64 random;
};

/* What the runtime of a process changes about its mappings. */
struct runtime {
	/* If it has an object: what maps_find() gives for inherited JIT code, or with @all for any. */
	struct map jit;
	bool all;
	bool jvm;
	/* The process is a 32-bit program on a 64-bit kernel. */
	bool compat;
	/* From objects_add_jitdump(), or NULL. */
	struct object *dump;
};

/* NULL for most processes. */
const struct runtime *maps_runtime(const struct maps *maps);
/* @maps with a copy of @runtime, which may be NULL. */
const struct maps *maps_with_runtime(struct map_store *store, const struct maps *maps,
				     const struct runtime *runtime);

/* Some map that has an address from @first to @last; of settled maps, the highest. */
const struct map *maps_overlapping(const struct maps *maps, u64 first, u64 last);

/* @maps with @map, which replaces what it overlaps. */
const struct maps *maps_with(struct map_store *store, const struct maps *maps,
			     const struct map *map);

/* @maps with @map serving the addresses that nothing else does: the kernel, beneath its modules. */
const struct maps *maps_over(struct map_store *store, const struct maps *maps,
			     const struct map *map);

/* The same maps with an empty list, for a parent whose children will all start from them. */
const struct maps *maps_settled(struct map_store *store, const struct maps *maps);

/* The same maps, sharing no memory with the original. */
const struct maps *maps_copy(struct map_store *store, const struct maps *maps);

#endif
