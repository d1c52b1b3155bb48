// SPDX-License-Identifier: GPL-2.0
/*
 * Exact loss, per event, without a lock.
 *
 * A gap is three numbers, which a reporter must read and reset as one while an NMI may be adding
 * to them.  So each tap has two gaps, and the ring two lists of those that are not empty.  Losers
 * add to the open bank; the reporter closes it, and then has it to itself.  A writer that has
 * interrupted a loser or a reporter cannot do that, and loses its own record instead.
 */
#include <linux/cpu.h>
#include <linux/smp.h>

#include "loss.h"
#include "session.h"
#include "writer.h"

static void lock_gaps(struct profring_ring *ring)
{
	WRITE_ONCE(ring->gaps_busy, ring->gaps_busy + 1);
	barrier();
}

static void unlock_gaps(struct profring_ring *ring)
{
	barrier();
	WRITE_ONCE(ring->gaps_busy, ring->gaps_busy - 1);
}

/* Widens the gap's span of time.  Safe against interrupting callers. */
void profring_loss_extend(struct profring_gap *gap, u64 first_time, u64 last_time)
{
	u64 old;

	do {
		old = READ_ONCE(gap->first_time);
	} while ((!old || first_time < old) &&
		 cmpxchg_local(&gap->first_time, old, first_time) != old);
	do {
		old = READ_ONCE(gap->last_time);
	} while (last_time > old && cmpxchg_local(&gap->last_time, old, last_time) != old);
}

static void push_gap(struct profring_gap **list, struct profring_gap *gap)
{
	do {
		gap->next = READ_ONCE(*list);
	} while (cmpxchg_local(list, gap->next, gap) != gap->next);
}

void profring_loss_count(struct profring_tap *tap)
{
	struct profring_cursor *cursor = tap->stream.cursor;
	struct profring_ring *ring = profring_ring_of(cursor);
	u64 time = profring_cursor_time(cursor), count;
	struct profring_gap *gap;

	lock_gaps(ring);
	WRITE_ONCE(cursor->limit, 0);
	gap = &tap->gaps[ring->bank];
	profring_loss_extend(gap, time, time);
	do {
		count = READ_ONCE(gap->count);
	} while (cmpxchg_local(&gap->count, count, count + 1) != count);
	if (!count)
		push_gap(&ring->gaps[ring->bank], gap);
	unlock_gaps(ring);

	if (!READ_ONCE(cursor->shared->lost_pending)) {
		WRITE_ONCE(cursor->shared->lost_pending, 1);
		if (!ring->keep)
			profring_session_wake(ring->session);
	}
}

/* Moves a gap that nobody is adding to into a record. */
void profring_loss_take(struct profring_lost *record, struct profring_gap *gap, unsigned int cpu,
			u64 time)
{
	*record = (struct profring_lost){
		.header = { .type = PERF_RECORD_LOST, .size = sizeof(*record) },
		.id = gap->id,
		.lost = gap->count,
		.first_time = gap->first_time,
		.last_time = gap->last_time,
		.time = time,
		.cpu = cpu,
		.identifier = gap->id,
	};
	*gap = (struct profring_gap){ .id = gap->id };
}

/* Writes the closed bank's gaps, then closes the other, until both are empty or room runs out. */
static void write_gaps(struct profring_ring *ring, size_t spare)
{
	for (;;) {
		struct profring_gap **closed = &ring->gaps[!ring->bank], *gap = *closed;
		struct profring_lost *record;
		u64 time;

		if (gap) {
			record = profring_writer_claim(ring, sizeof(*record), spare, &time);
			if (!record)
				return;
			WRITE_ONCE(*closed, gap->next);
			profring_loss_take(record, gap, ring->cpu, time);
			continue;
		}
		/* A gap stays open, and so in one piece, for as long as the ring is full. */
		if (!READ_ONCE(ring->gaps[ring->bank]) ||
		    !profring_writer_fits(ring, ring->cursor.head + sizeof(*record) + spare))
			return;
		WRITE_ONCE(ring->bank, !ring->bank);
		barrier();
	}
}

/* Writes the lost records that fit with @spare bytes after them.  Returns whether all did. */
bool profring_loss_report(struct profring_ring *ring, size_t spare)
{
	u64 *flag = &ring->cursor.shared->lost_pending;

	if (READ_ONCE(ring->gaps_busy))
		return false;
	lock_gaps(ring);
	write_gaps(ring, spare);
	unlock_gaps(ring);
	if (profring_loss_pending(ring))
		return false;

	WRITE_ONCE(*flag, 0);
	barrier();
	/* A loser that came just before that store found the flag set, and left it alone. */
	if (profring_loss_pending(ring))
		WRITE_ONCE(*flag, 1);
	return true;
}

static void flush_here(void *data)
{
	struct profring_ring *ring = data;

	profring_cursor_enter(&ring->cursor);
	profring_loss_report(ring, 0);
	profring_cursor_leave(&ring->cursor);
}

/* Reports loss without waiting for a next record.  Returns whether none is left. */
bool profring_loss_flush(struct profring_ring *ring)
{
	const u64 *flag = &ring->cursor.shared->lost_pending;

	if (!READ_ONCE(*flag))
		return true;
	cpus_read_lock();
	if (smp_call_function_single(ring->cpu, flush_here, ring, true)) {
		/* The CPU is offline and stays so: this is the ring's only writer. */
		preempt_disable();
		flush_here(ring);
		preempt_enable();
	}
	cpus_read_unlock();
	return !READ_ONCE(*flag);
}
