// SPDX-License-Identifier: GPL-2.0
/*
 * Reserving and publishing, in the cases that the fast path leaves alone.  The barriers' letters
 * are those of <linux/profring_cursor.h>.
 */
#include "loss.h"
#include "mirror.h"
#include "overwrite.h"
#include "session.h"
#include "writer.h"

/* A limit that no record fits under, and that a loser's 0 can be told from. */
#define LIMIT_IN_FLUX 1

/*
 * The reader may store anything, so believe only a tail that moved forward within what was
 * published.  An interrupted caller may put back an older tail, which errs on the safe side.
 */
static u64 refresh_tail(struct profring_ring *ring)
{
	u64 known = READ_ONCE(ring->tail);
	/* A */
	u64 tail = smp_load_acquire(ring->shared_tail);

	if (tail <= known || tail > READ_ONCE(ring->cursor.shared->head))
		return known;
	WRITE_ONCE(ring->tail, tail);
	return tail;
}

/* Whether the ring has room up to position @end. */
bool profring_writer_fits(struct profring_ring *ring, u64 end)
{
	return end <= READ_ONCE(ring->tail) + ring->size || end <= refresh_tail(ring) + ring->size;
}

/* Takes @length bytes if @spare more would fit after them, or returns NULL. */
void *profring_writer_claim(struct profring_ring *ring, size_t length, size_t spare, u64 *time)
{
	struct profring_cursor *cursor = &ring->cursor;
	u64 head;

	do {
		head = READ_ONCE(cursor->head);
		barrier();
		if (!profring_writer_fits(ring, head + length + spare))
			return NULL;
		*time = profring_cursor_time(cursor);
	} while (cmpxchg_local(&cursor->head, head, head + length) != head);
	return profring_ring_at(ring, head);
}

/* Lets the fast path run up to the next thing that needs attention. */
static void raise_limit(struct profring_ring *ring)
{
	struct profring_cursor *cursor = &ring->cursor;
	const struct profring_overwrite *overwrite = ring->overwrite;
	u64 head = READ_ONCE(cursor->head), limit;
	u64 kept = overwrite ? refresh_tail(ring) + overwrite->keep : 0;
	size_t left;

	WRITE_ONCE(cursor->limit, LIMIT_IN_FLUX);
	barrier();
	if (profring_loss_pending(ring))
		return;
	cursor->base = profring_ring_block(ring, head, &left) - head;
	limit = min3(head + left, READ_ONCE(ring->tail) + ring->size, READ_ONCE(ring->wake_at) - 1);
	/* A ring that is held has passed this point, and goes on a stride at a time. */
	if (overwrite)
		limit = min(limit, kept >= head ? kept : head + overwrite->stride);
	/* Fails if an interrupting writer has lost a record since the check above. */
	cmpxchg_local(&cursor->limit, LIMIT_IN_FLUX, limit);
}

/* Takes @length bytes, behind any lost records that are due, or counts a loss and returns NULL. */
void *profring_writer_reserve(struct profring_tap *tap, size_t length, u64 *time)
{
	struct profring_ring *ring = profring_ring_of(tap->cursor);
	bool outermost = ring->cursor.nest == 1;
	void *record = NULL;

	if (ring->overwrite)
		profring_overwrite_make_room(ring, length);
	if (!profring_loss_pending(ring) || profring_loss_report(ring, length))
		record = profring_writer_claim(ring, length, 0, time);
	if (!record)
		profring_loss_count(tap);
	else if (unlikely(ring->mirror))
		/* The limit stays 0, so that every record comes this way. */
		profring_mirror_open(ring, record);
	else if (outermost && READ_ONCE(ring->cursor.head) >= READ_ONCE(ring->cursor.limit))
		raise_limit(ring);
	return record;
}

/* For an outermost writer that has published once: publishes for those that came meanwhile. */
void profring_writer_publish(struct profring_cursor *cursor, u64 published)
{
	struct profring_ring *ring = profring_ring_of(cursor);
	u64 due;

	while (published != READ_ONCE(cursor->head)) {
		profring_cursor_enter(cursor);
		published = READ_ONCE(cursor->head);
		profring_cursor_publish(cursor, published);
	}
	if (published < READ_ONCE(ring->wake_at))
		return;
	due = refresh_tail(ring) + ring->watermark;
	if (published < due) {
		WRITE_ONCE(ring->wake_at, due);
	} else {
		WRITE_ONCE(ring->wake_at, published + ring->watermark);
		profring_session_wake(ring->session);
	}
}

void profring_cursor_leave(struct profring_cursor *cursor)
{
	struct profring_ring *ring = profring_ring_of(cursor);
	u64 head;

	if (unlikely(ring->mirror))
		profring_mirror_write(ring);
	barrier();
	if (unlikely(cursor->nest != 1)) {
		if (ring->overwrite)
			profring_overwrite_list_whole(ring);
		barrier();
		cursor->nest--;
		return;
	}
	head = READ_ONCE(cursor->head);
	profring_cursor_publish(cursor, head);
	if (unlikely(head != cursor->head || head >= ring->wake_at))
		profring_writer_publish(cursor, head);
}

/* For poll(), on any CPU. */
bool profring_writer_readable(const struct profring_ring *ring)
{
	return !ring->overwrite &&
	       (profring_ring_published(ring) - READ_ONCE(*ring->shared_tail) >= ring->watermark ||
		READ_ONCE(ring->cursor.shared->lost_pending));
}
