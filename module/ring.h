/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's ring in one session. */
#ifndef _PROFRING_RING_H
#define _PROFRING_RING_H

#include <linux/kernel.h>
#include <linux/profring_cursor.h>
#include <linux/smp.h>

#include "clock.h"

struct profring_gap;
struct profring_mirror;
struct profring_overwrite;
struct profring_session;

/**
 * struct profring_ring - one CPU's ring in one session
 * @cursor: what the fast path uses
 * @clock: the rest of its clock
 * @session: the owner
 * @cpu: the only one that writes here while it is online
 * @size: bytes of data; a power of two, except in the black box
 * @watermark: unread bytes that are worth a wake-up
 * @wake_at: the head at which the reader may need waking
 * @tail: the last believable value of *@shared_tail
 * @shared_tail: in the tail page; in an overwriting ring, the oldest record's position
 * @data: all pages, mapped twice, so that any record is in one piece here
 * @pages: the data pages twice over
 * @orders: for each page, the order of the block that it was allocated in
 * @tail_page: the one page that the reader may write
 * @mm: the address space that the memory is charged to
 * @gaps: two lists of unreported loss; see loss.c
 * @bank: the list that losers add to
 * @gaps_busy: the number of writers that are working on those lists
 * @flush: asks the ring's CPU to report its loss
 * @flushing: that request is under way
 * @overwrite: NULL unless writers make room by overwriting the oldest records
 * @mirror: in the black box, the CPU's part of the reserved memory; or NULL
 * @chains: a call chain's room for each depth of nesting, or NULL
 */
struct profring_ring {
	struct profring_cursor cursor;
	struct profring_clock clock;
	struct profring_session *session;
	unsigned int cpu;
	size_t size;
	size_t watermark;
	u64 wake_at;
	u64 tail;
	const u64 *shared_tail;

	void *data;
	struct page **pages;
	u8 *orders;
	struct profring_tail_page *tail_page;
	struct mm_struct *mm;

	struct profring_gap *gaps[2];
	unsigned int bank;
	unsigned int gaps_busy;
	call_single_data_t flush;
	bool flushing;

	struct profring_overwrite *overwrite;
	struct profring_mirror *mirror;
	struct profring_chain *chains;
} ____cacheline_aligned;

static inline struct profring_ring *profring_ring_of(struct profring_cursor *cursor)
{
	return container_of(cursor, struct profring_ring, cursor);
}

static inline size_t profring_ring_offset(const struct profring_ring *ring, u64 position)
{
	return ring->size & (ring->size - 1) ? position % ring->size : position & (ring->size - 1);
}

static inline void *profring_ring_at(const struct profring_ring *ring, u64 position)
{
	return ring->data + profring_ring_offset(ring, position);
}

/* The end of the records that are whole.  Pairs with B, in profring_cursor_publish(). */
static inline u64 profring_ring_published(const struct profring_ring *ring)
{
	/* C */
	return smp_load_acquire(&ring->cursor.shared->head);
}

/* In overwrite.c. */
void profring_overwrite_enter_nested(struct profring_ring *ring, unsigned int depth);

/* The increment need not be atomic: whoever interrupts it restores the count. */
static __always_inline void profring_cursor_enter(struct profring_cursor *cursor)
{
	unsigned int depth = cursor->nest++;

	barrier();
	if (unlikely(depth) && profring_ring_of(cursor)->overwrite)
		profring_overwrite_enter_nested(profring_ring_of(cursor), depth);
}

/* In writer.c. */
void profring_cursor_leave(struct profring_cursor *cursor);

/* Each init function takes a ring that has only its CPU and session, and cleans up if it fails. */
int profring_ring_init(struct profring_ring *ring, const struct profring_add_ring *request);
int profring_ring_init_box(struct profring_ring *ring, size_t size);
void profring_ring_destroy(struct profring_ring *ring);
void *profring_ring_block(const struct profring_ring *ring, u64 position, size_t *left);
int profring_ring_copy(const struct profring_ring *ring, void __user *to, u64 from, u64 end);

#endif /* _PROFRING_RING_H */
