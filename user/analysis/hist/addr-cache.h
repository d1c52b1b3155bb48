/* SPDX-License-Identifier: GPL-2.0 */
/* A worker's cache from sampled addresses to their frames and rows. */
#ifndef PROFRING_ANALYSIS_HIST_ADDR_CACHE_H
#define PROFRING_ANALYSIS_HIST_ADDR_CACHE_H

#include "analysis/hist/worker.h"

/*
 * An address is sought first in the slot of its block, which serves the first function that was met
 * in the block, and then in a slot of its own.
 */
#define CACHE_BLOCK 128ULL

static inline u32 make_tag(u32 context, u32 cpumode, u32 flags)
{
	return context << TAG_CONTEXT_SHIFT | cpumode << TAG_CPUMODE_SHIFT | flags;
}

static inline u32 tag_cpumode(u32 tag)
{
	return tag >> TAG_CPUMODE_SHIFT & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline struct addr_cache_entry *addr_cache_slot(const struct worker *worker,
						       const void *owner, u32 tag, u64 key)
{
	u64 hash = (key + ((uintptr_t)owner << 20) + ((u64)tag << 44)) * 0x9e3779b97f4a7c15ULL;

	return &worker->addr_cache[hash >> worker->addr_cache_shift];
}

static inline bool addr_cache_has(const struct addr_cache_entry *entry, const void *owner, u32 tag,
				  u64 addr)
{
	return addr - entry->start < entry->size && entry->owner == owner && entry->tag == tag;
}

/* For an address that is not in the slot of its block. */
const struct addr_cache_entry *addr_cache_miss(struct worker *worker, const struct maps *maps,
					       u32 tag, u64 addr);

/* The result is good until the next call. */
static inline const struct addr_cache_entry *
addr_cache_find(struct worker *worker, const struct maps *maps, u32 tag, u64 addr)
{
	const struct addr_cache_entry *entry =
		addr_cache_slot(worker, maps, tag, addr / CACHE_BLOCK);

	return likely(addr_cache_has(entry, maps, tag, addr)) ?
		       entry :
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
	__builtin_prefetch(addr_cache_slot(worker, view_maps(&thread->view, cpumode),
					   make_tag(thread->context, cpumode, flags),
					   addr / CACHE_BLOCK));
}

/* The frame that stands for the callers that a stack lacks because of @cut. */
u32 cut_frame(struct worker *worker, enum stack_cut cut);

#endif
