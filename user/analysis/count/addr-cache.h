/* SPDX-License-Identifier: GPL-2.0 */
/* A worker's cache from sampled addresses to their frames and rows. */
#ifndef PROFRING_ANALYSIS_COUNT_ADDR_CACHE_H
#define PROFRING_ANALYSIS_COUNT_ADDR_CACHE_H

#include "analysis/count/worker.h"

/*
 * An address is sought first in the set of its block, which serves the first two functions that
 * were met in the block, and then in a set of its own. A set is one line of the CPU's cache.
 */
#define CACHE_BLOCK 128ULL
#define CACHE_WAYS 2

static inline u32 make_tag(u32 context, u32 cpumode, u32 flags)
{
	return context << TAG_CONTEXT_SHIFT | cpumode << TAG_CPUMODE_SHIFT | flags;
}

static inline u32 tag_cpumode(u32 tag)
{
	return tag >> TAG_CPUMODE_SHIFT & PERF_RECORD_MISC_CPUMODE_MASK;
}

/*
 * All that an entry is for, in one word: an address in the struct maps, or an offset in the object,
 * that @owner is, looked up with @tag. Each owner and tag moves its addresses by a whole number of
 * blocks to a place of its own among the 2^64 keys. Two that meet are as unlikely as equal hashes.
 */
static inline u64 addr_cache_key(const void *owner, u32 tag, u64 addr)
{
	return addr + (uintptr_t)owner * (0xbf58476d1ce4e5b9ULL * CACHE_BLOCK) +
	       tag * (0x94d049bb133111ebULL * CACHE_BLOCK);
}

static inline struct addr_cache_entry *addr_cache_set(const struct worker *worker, u64 number)
{
	return &worker->addr_cache[CACHE_WAYS *
				   (number * 0x9e3779b97f4a7c15ULL >> worker->addr_cache_shift)];
}

/* NULL if neither way has @key. The way is chosen without a branch, as none could be predicted. */
static inline struct addr_cache_entry *addr_cache_match(struct addr_cache_entry *set, u64 key)
{
	struct addr_cache_entry *entry = set + (key - set->start >= set->size);

	return likely(key - entry->start < entry->size) ? entry : NULL;
}

/* For an address that is not in the set of its block. */
const struct addr_cache_entry *addr_cache_miss(struct worker *worker, const struct maps *maps,
					       u32 tag, u64 addr);

/* The result is good until the next call. */
static inline const struct addr_cache_entry *
addr_cache_find(struct worker *worker, const struct maps *maps, u32 tag, u64 addr)
{
	u64 key = addr_cache_key(maps, tag, addr);

	return addr_cache_match(addr_cache_set(worker, key / CACHE_BLOCK), key) ?:
		       addr_cache_miss(worker, maps, tag, addr);
}

/* The same, in the present address space and context of @thread. */
static inline const struct addr_cache_entry *thread_find_addr(struct worker *worker,
							      const struct cached_thread *thread,
							      u32 cpumode, u32 flags, u64 addr)
{
	return addr_cache_find(worker, view_maps(&thread->view, cpumode),
			       make_tag(thread->context, cpumode, flags), addr);
}

/* Always inline, as are its callers: gcc drops a call to a function that only prefetches. */
static __always_inline void thread_prefetch_addr(const struct worker *worker,
						 const struct cached_thread *thread, u32 cpumode,
						 u32 flags, u64 addr)
{
	u64 key = addr_cache_key(view_maps(&thread->view, cpumode),
				 make_tag(thread->context, cpumode, flags), addr);

	__builtin_prefetch(addr_cache_set(worker, key / CACHE_BLOCK));
}

/* The frame that stands for the callers that a stack lacks because of @cut. */
u32 cut_frame(struct worker *worker, enum stack_cut cut);

#endif
