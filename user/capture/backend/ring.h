/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reader of one ring, the module's or perf's. Our load of the head pairs with the writer's
 * release, so that we see whole records. Our store of the tail pairs with the writer's load, so that
 * no record is overwritten while we read it.
 */
#ifndef PROFRING_CAPTURE_BACKEND_RING_H
#define PROFRING_CAPTURE_BACKEND_RING_H

#include "capture/backend/extents.h"

struct ring {
	const u64 *shared_head;
	u64 *shared_tail;
	const u8 *data;
	u64 size;
	/* The data is mapped twice, back to back, so that no record wraps. */
	bool mirrored;

	/* Where ring_next() has got to, and where it stops. */
	u64 tail, head;
	/* A copy of the one record of a round that wraps. */
	struct buffer wrapped;
};

/* Makes what has been written so far the next round's. */
static inline void ring_mark(struct ring *ring)
{
	ring->head = __atomic_load_n(ring->shared_head, __ATOMIC_ACQUIRE);
}

/* The next run of records before the mark, good until ring_release(). False when there is none. */
bool ring_next(struct ring *ring, struct extent *extent);

static inline void ring_release(struct ring *ring)
{
	if (*ring->shared_tail != ring->tail)
		__atomic_store_n(ring->shared_tail, ring->tail, __ATOMIC_RELEASE);
}

#endif
