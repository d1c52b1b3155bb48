// SPDX-License-Identifier: GPL-2.0
/* Copies a flight recorder's records out of its rings.  overwrite.c has the barriers' letters. */
#include <linux/delay.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "loss.h"
#include "overwrite.h"
#include "snapshot.h"

/* How long a snapshot waits for a slow CPU, whose later records go to the next snapshot. */
#define PATIENCE (HZ / 10)

int profring_snapshot_hold(struct profring_session *session)
{
	if (session->state == PROFRING_NEW)
		return -EBADFD;
	/* F */
	WRITE_ONCE(session->holds_seen, atomic_inc_return(&session->holds));
	return 0;
}

static struct profring_gap *overwritten(const struct profring_ring *ring, unsigned int index)
{
	const struct profring_source *source = xa_load(&ring->session->sources, index);

	return &per_cpu_ptr(source->taps, ring->cpu)->overwritten;
}

/* Leaves the counts as they are, so that a bad address from the reader loses nothing. */
static int copy_overwritten(struct profring_ring *ring, unsigned int count, void __user **to)
{
	for (unsigned int i = 0; i < count; i++) {
		struct profring_gap gap = *overwritten(ring, i);
		struct profring_lost record;

		if (!gap.count)
			continue;
		profring_loss_take(&record, &gap, ring->cpu, ring->overwrite->overwritten_at);
		if (copy_to_user(*to, &record, sizeof(record)))
			return -EFAULT;
		*to += sizeof(record);
	}
	return 0;
}

/* Copies the records of a range, in runs between the pads. */
static int copy_range(const struct profring_ring *ring, struct profring_span range,
		      void __user **to, u64 *end)
{
	for (*end = range.start; *end < range.end;) {
		const struct profring_pad *next = profring_ring_at(ring, *end);
		u64 start = *end;

		if (!next->type) {
			*end += next->length;
			continue;
		}
		while (*end < range.end && next->type && *end - start < SZ_1M) {
			*end += profring_record_length(next);
			next = profring_ring_at(ring, *end);
		}
		if (profring_ring_copy(ring, *to, start, *end))
			return -EFAULT;
		*to += *end - start;
	}
	return 0;
}

/*
 * Finds the whole records.  Those behind an unfinished one count only if that stays unfinished,
 * since it would come out after them, and so out of order.
 */
static void find_ends(const struct profring_ring *ring, struct profring_box_state *state)
{
	struct profring_span behind;

	profring_overwrite_read_ends(ring, state);
	if (!profring_overwrite_next_range(state, state->head, &behind))
		return;
	for (unsigned long start = jiffies; jiffies - start <= PATIENCE; usleep_range(10, 50)) {
		u64 head = profring_ring_published(ring);

		if (head >= behind.end) {
			*state = (struct profring_box_state){ .head = head };
			return;
		}
	}
	profring_overwrite_read_ends(ring, state);
}

/*
 * Copies the whole records from @from on, and gives up their room.  What lies behind a record that
 * has to stay is padded over, so that neither a writer counts it nor a snapshot takes it again.
 */
static int take_records(struct profring_ring *ring, u64 from, bool is_oldest, void __user **to)
{
	struct profring_span ranges[1 + PROFRING_MAX_SPANS + 1];
	struct profring_box_state state;
	unsigned int count = 0;
	u64 at = from;

	find_ends(ring, &state);
	for (; profring_overwrite_next_range(&state, at, &ranges[count]); count++) {
		if (copy_range(ring, ranges[count], to, &at))
			return -EFAULT;
		ranges[count].end = at;
	}
	for (unsigned int i = 0; i < count; i++) {
		struct profring_pad *pad = profring_ring_at(ring, ranges[i].start);

		if (is_oldest && ranges[i].start == from)
			/* Pairs with advance(). */
			smp_store_release(&ring->overwrite->taken, ranges[i].end);
		else
			*pad = (struct profring_pad){ 0, ranges[i].end - ranges[i].start };
	}
	return 0;
}

static int take(struct profring_ring *ring, unsigned int nr_sources, void __user **to)
{
	u64 goal = profring_overwrite_stuck_goal(ring);
	u64 from = max(READ_ONCE(ring->overwrite->state->oldest), ring->overwrite->taken);

	if (goal) {
		while (from < goal)
			from += profring_record_length(profring_ring_at(ring, from));
		return take_records(ring, from, false, to);
	}
	if (copy_overwritten(ring, nr_sources, to) || take_records(ring, from, true, to))
		return -EFAULT;
	for (unsigned int i = 0; i < nr_sources; i++) {
		struct profring_gap *gap = overwritten(ring, i);

		*gap = (struct profring_gap){ .id = gap->id };
	}
	return 0;
}

int profring_snapshot_take(struct profring_session *session, struct profring_snapshot *request)
{
	struct profring_ring *ring = profring_session_ring(session, request->cpu);
	unsigned int nr_sources = profring_session_nr_sources(session);
	void __user *start = u64_to_user_ptr(request->buffer), *to = start;
	bool is_quiet = completion_done(&session->quiet);

	if (request->reserved)
		return -EINVAL;
	if (!ring || !ring->overwrite)
		return -ENODEV;
	if (ring->overwrite->released == session->holds_seen && !is_quiet)
		return -EBADFD;
	if (request->size < PROFRING_SNAPSHOT_SIZE(ring->overwrite->keep, nr_sources))
		return -ENOBUFS;

	/* After a stop there is no next snapshot, and every CPU has just shown that it runs. */
	profring_loss_flush(ring, is_quiet ? 10 * HZ : PATIENCE);
	if (take(ring, nr_sources, &to))
		return -EFAULT;
	request->size = to - start;
	/* J.  A trigger that came after the hold keeps the ring held for the next snapshot. */
	smp_store_release(&ring->overwrite->released, session->holds_seen);
	return 0;
}
