/* SPDX-License-Identifier: GPL-2.0 */
/* A worker's cache from sampled addresses to their frames and rows. */
#ifndef PROFRING_ANALYSIS_HIST_ADDR_CACHE_H
#define PROFRING_ANALYSIS_HIST_ADDR_CACHE_H

#include "analysis/hist/worker.h"

/*
 * An address is sought first where all of its block would be, which serves the first function met
 * in the block, and then in a place of its own.
 */
#define SPOT_BLOCK 128ULL

/* When @addr is not where its block would be. */
const struct spot *spot_seek(struct worker *worker, const struct maps *maps, u32 view, u64 addr);

static inline struct spot *spot_slot(const struct worker *worker, const void *owner, u32 view,
				     u64 addr)
{
	u64 hash = (addr + ((uintptr_t)owner << 20) + ((u64)view << 44)) * 0x9e3779b97f4a7c15ULL;

	return &worker->spots[hash >> worker->spot_shift];
}

static inline struct spot *spot_of_block(const struct worker *worker, const void *owner, u32 view,
					 u64 addr)
{
	return spot_slot(worker, owner, view, addr / SPOT_BLOCK);
}

static inline bool spot_has(const struct spot *spot, const void *owner, u32 view, u64 addr)
{
	return addr - spot->start < spot->size && spot->owner == owner && spot->view == view;
}

/* The result is good until the next call. */
static inline const struct spot *spot_at(struct worker *worker, const struct maps *maps, u32 view,
					 u64 addr)
{
	const struct spot *spot = spot_of_block(worker, maps, view, addr);

	return likely(spot_has(spot, maps, view, addr)) ? spot :
							  spot_seek(worker, maps, view, addr);
}

static inline u32 view_in(const struct thread *thread, u32 cpumode, u32 flags)
{
	return thread->context << VIEW_SHIFT | flags |
	       (cpumode == PERF_RECORD_MISC_KERNEL ? VIEW_KERNEL : 0);
}

/* Always inline, as are its callers: gcc drops a call to a function that only prefetches. */
static __always_inline void spot_prefetch(const struct worker *worker, const struct thread *thread,
					  u32 cpumode, u32 flags, u64 addr)
{
	__builtin_prefetch(spot_of_block(worker, view_maps(&thread->view, cpumode),
					 view_in(thread, cpumode, flags), addr));
}

static inline const struct spot *spot_in(struct worker *worker, const struct thread *thread,
					 u32 cpumode, u32 flags, u64 addr)
{
	return spot_at(worker, view_maps(&thread->view, cpumode), view_in(thread, cpumode, flags),
		       addr);
}

#endif
