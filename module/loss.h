/* SPDX-License-Identifier: GPL-2.0 */
/* Counting the records that found no room, and reporting the gaps. */
#ifndef _PROFRING_LOSS_H
#define _PROFRING_LOSS_H

#include "ring.h"
#include "source.h"

/* While this holds, no sample may be written: it would come before its gap's record. */
static inline bool profring_loss_pending(const struct profring_ring *ring)
{
	return READ_ONCE(ring->gaps_busy) || READ_ONCE(ring->gaps[0]) || READ_ONCE(ring->gaps[1]);
}

/* For a writer that has entered the ring. */
void profring_loss_count(struct profring_tap *tap);
bool profring_loss_report(struct profring_ring *ring, size_t spare);

void profring_loss_extend(struct profring_gap *gap, u64 first_time, u64 last_time);
void profring_loss_take(struct profring_lost *record, struct profring_gap *gap, unsigned int cpu,
			u64 time);
bool profring_loss_flush(struct profring_ring *ring, unsigned long patience);
bool profring_loss_await_flush(struct profring_ring *ring, unsigned long patience);

#endif /* _PROFRING_LOSS_H */
