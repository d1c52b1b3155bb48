/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One worker's frames, and its cache from sampled addresses to them. A frame is a function (or an
 * address, when the keys tell addresses apart) in a context; many frames may fall in one row.
 *
 * The cache goes by the object and the offset in it, so thousands of processes that run the same
 * few files share what is known of them.
 */
#ifndef PROFRING_ANALYSIS_COUNT_ADDR_CACHE_H
#define PROFRING_ANALYSIS_COUNT_ADDR_CACHE_H

#include "analysis/count/rows.h"
#include "resolve/resolver.h"

/* A tag says how to look an address up: RESOLVE_* flags, the cpumode, and the context's index. */
#define TAG_FLAGS (RESOLVE_RETURN | RESOLVE_INLINES)
#define TAG_CPUMODE_SHIFT 2
#define TAG_CONTEXT_SHIFT 5
/* The tag of the frame that stands for a truncated stack's missing callers. */
#define TAG_CUT U32_MAX

static inline u32 make_tag(u32 context, u32 cpumode, u32 flags)
{
	return context << TAG_CONTEXT_SHIFT | cpumode << TAG_CPUMODE_SHIFT | flags;
}

struct frame_key {
	u32 tag;
	/* The frame that this one is inlined in, or NO_INDEX. */
	u32 outer;
	struct object *object;
	const struct symbol *symbol;
	u64 addr;
};

struct hist_frame {
	struct frame_key key;
	struct addr_location location;
	/* What the call tree shows: the location's site, or under GATHER_LINES one of its lines. */
	const struct site_entry *node_site;
	/* Kept only for frames with no symbol, and under GATHER_ADDRESSES. */
	struct count self;
	u32 row;
};

/* Sampled addresses that all lead to the same frame. */
struct addr_cache_entry {
	/* The key of the first address: see addr_cache_key(). */
	u64 start, size;
	/* The innermost frame there, and its row. */
	u32 frame, row;
	bool named, inlined;
} __attribute__((aligned(32)));

struct addr_cache {
	/* Pairs of entries. Each pair is a set, and fills one line of the CPU's cache. */
	struct addr_cache_entry *entries;
	unsigned int shift;
	TABLE(struct hist_frame) frames;
	struct row_table *rows;
};

/* @bytes is the size of all the samples that may come: a small cache costs less to touch. */
void addr_cache_init(struct addr_cache *cache, struct row_table *rows, u64 bytes);
/* Frees all but the frames. */
void addr_cache_finish(struct addr_cache *cache);

/*
 * An address is sought first in the set of its block, which serves the first two functions that
 * were met in the block, and then in a set of its own.
 */
#define CACHE_BLOCK 128ULL

/*
 * All that an entry is for, in one word: @addr's offset in the object of @map, looked up with @tag.
 * Each object and tag moves its offsets by a whole number of blocks to a place of its own among the
 * 2^64 keys. Two that meet are as unlikely as equal hashes.
 */
static inline u64 addr_cache_key(const struct map *map, u32 tag, u64 addr)
{
	return addr + map->shift + (uintptr_t)map->object * (0xbf58476d1ce4e5b9ULL * CACHE_BLOCK) +
	       tag * (0x94d049bb133111ebULL * CACHE_BLOCK);
}

static inline struct addr_cache_entry *addr_cache_set(const struct addr_cache *cache, u64 number)
{
	return &cache->entries[2 * (number * 0x9e3779b97f4a7c15ULL >> cache->shift)];
}

/* NULL if neither way has @key. The way is chosen without a branch, as none could be predicted. */
static inline struct addr_cache_entry *addr_cache_match(struct addr_cache_entry *set, u64 key)
{
	struct addr_cache_entry *entry = set + (key - set->start >= set->size);

	return likely(key - entry->start < entry->size) ? entry : NULL;
}

/* For an address that is not in the set of its block. */
const struct addr_cache_entry *addr_cache_miss(struct addr_cache *cache, const struct map *map,
					       u32 tag, u64 addr);

/* @map is what map_cache_find() gives for @addr. The result is good until the next call. */
static inline const struct addr_cache_entry *
addr_cache_find(struct addr_cache *cache, const struct map *map, u32 tag, u64 addr)
{
	u64 key = addr_cache_key(map, tag, addr);

	return addr_cache_match(addr_cache_set(cache, key / CACHE_BLOCK), key) ?:
		       addr_cache_miss(cache, map, tag, addr);
}

/* The frame that stands for the callers that a stack lacks because of @cut. */
u32 cut_frame(struct addr_cache *cache, enum stack_cut cut);

#endif
