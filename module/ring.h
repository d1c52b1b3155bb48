/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_RING_H
#define _PROFRING_RING_H

#include <linux/kernel.h>
#include <linux/profring_cursor.h>

#include "clock.h"

struct profring_gap;
struct profring_session;
struct profring_stage;

/**
 * struct profring_ring - one CPU's ring in one session
 * @cursor: what the inline path uses
 * @clock: the rest of its clock
 * @session: the owner
 * @cpu: the only one that writes here while it is online
 * @size: bytes of data
 * @watermark: unread bytes that are worth a wake-up
 * @tail: the last believable value of *@shared_tail
 * @shared_tail: in the tail page; in an overwriting ring, @oldest
 * @data: all pages, mapped twice, so that any record is in one piece here
 * @pages: the data pages twice over
 * @orders: for each page, the order of the block that it was allocated in
 * @tail_page: the one page that the reader may write
 * @mm: the address space that the memory is charged to
 * @gaps: two lists of unreported loss; see loss.c
 * @bank: the list that losers add to
 * @gaps_busy: the number of writers that are working on those lists
 * @keep: bytes that an overwriting ring keeps, which is half of @size; else 0
 * @oldest: the first record that has been neither overwritten nor taken by a snapshot
 * @overwritten_at: the time of the last record that was overwritten
 * @released: the session's count of holds when this ring's last snapshot was asked for
 * @chains: a call chain's room for each depth of nesting, or NULL
 * @stages: room for records that await a filter, or NULL
 * @staged: how many of @stages are in use
 */
struct profring_ring {
	struct profring_cursor cursor;
	struct profring_clock clock;
	struct profring_session *session;
	unsigned int cpu;
	size_t size;
	size_t watermark;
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

	size_t keep;
	u64 oldest;
	u64 overwritten_at;
	unsigned int released;

	struct profring_chain *chains;
	struct profring_stage *stages;
	unsigned int staged;
} ____cacheline_aligned;

static inline struct profring_ring *profring_ring_of(struct profring_cursor *cursor)
{
	return container_of(cursor, struct profring_ring, cursor);
}

static inline void *profring_ring_at(const struct profring_ring *ring, u64 position)
{
	return ring->data + (position & (ring->size - 1));
}

/* The end of the records that are whole.  Pairs with B, in profring_cursor_publish(). */
static inline u64 profring_ring_published(const struct profring_ring *ring)
{
	/* C */
	return smp_load_acquire(&ring->cursor.shared->head);
}

struct profring_ring *profring_ring_create(const struct profring_add_ring *request);
void profring_ring_destroy(struct profring_ring *ring);
void *profring_ring_block(const struct profring_ring *ring, u64 position, size_t *left);

#endif /* _PROFRING_RING_H */
