// SPDX-License-Identifier: GPL-2.0
/*
 * The flight recorder.  The outermost writer plays the reader's part: it moves the tail past the
 * oldest records, counting them as lost, and so keeps the ring half empty.  That half is for
 * nested writers, and for all writers while a snapshot holds the tail still.
 *
 *	outermost writer			snapshot
 *	load holds				holds++, then a grace period
 *	load-acquire released	(E)		load oldest and the counts; copy
 *	if the two are equal,			store-release oldest	(D)
 *	  count, and store oldest		store-release released	(F)
 *
 * The grace period waits for a writer that saw no hold.  F pairs with E, and hands the tail and the
 * counts back.
 */
#include <linux/profring.h>
#include <linux/rcupdate.h>
#include <linux/uaccess.h>

#include "loss.h"
#include "overwrite.h"
#include "session.h"

static struct profring_gap *overwritten(const struct profring_ring *ring, u64 index)
{
	return &per_cpu_ptr(ring->session->sources[index]->taps, ring->cpu)->overwritten;
}

/* Counts a record as lost.  A lost record passes on what it stood for. */
static void forget(struct profring_ring *ring, const struct profring_sample *sample)
{
	const struct profring_lost *lost = (const void *)sample;
	struct profring_gap *gap;

	if (sample->header.type == PERF_RECORD_THROTTLE)
		return;
	gap = overwritten(ring, sample->id - PROFRING_ID_BASE);
	if (likely(sample->header.type == PERF_RECORD_SAMPLE)) {
		if (!gap->count++)
			gap->first_time = sample->time;
		gap->last_time = sample->time;
		ring->overwritten_at = sample->time;
	} else {
		gap->count += lost->lost;
		profring_loss_extend(gap, lost->first_time, lost->last_time);
		ring->overwritten_at = lost->time;
	}
}

/* For the outermost writer, which is about to reserve @length bytes. */
void profring_overwrite_make_room(struct profring_ring *ring, size_t length)
{
	u64 end = READ_ONCE(ring->cursor.head) + length + profring_overwrite_stride(ring);
	u64 published = READ_ONCE(ring->cursor.shared->head), oldest;

	/* E */
	if (smp_load_acquire(&ring->released) != atomic_read(&ring->session->holds))
		return;
	/* A record that can never fit is no reason to give up those that did. */
	if (length + sizeof(struct profring_lost) > ring->size)
		return;
	oldest = ring->oldest;
	while (end - oldest > ring->keep && oldest != published) {
		const struct profring_sample *sample = profring_ring_at(ring, oldest);

		forget(ring, sample);
		oldest += sample->header.size;
	}
	barrier();
	WRITE_ONCE(ring->oldest, oldest);
}

void profring_trigger(struct profring_event *event)
{
	struct profring_stream __percpu *streams;

	preempt_disable_notrace();
	streams = READ_ONCE(event->streams);
	if (streams) {
		struct profring_tap *tap = profring_tap_of(raw_cpu_ptr(streams));
		struct profring_session *session = tap->source->session;

		if (session->overwrites) {
			atomic_inc(&session->holds);
			profring_session_wake(session);
		}
	}
	preempt_enable_notrace();
}
EXPORT_SYMBOL_GPL(profring_trigger);

int profring_overwrite_hold(struct profring_session *session)
{
	if (session->state == PROFRING_NEW)
		return -EBADFD;
	WRITE_ONCE(session->holds_seen, atomic_inc_return(&session->holds));
	/* Expedited, since the writers are using up the spare half meanwhile. */
	synchronize_rcu_expedited();
	return 0;
}

/* Returns the number of bytes copied.  The counts stay, so that a fault loses nothing. */
static ssize_t copy_overwritten(struct profring_ring *ring, struct profring_lost __user *to)
{
	size_t count = 0;

	for (unsigned int i = 0; i < ring->session->nr_sources; i++) {
		struct profring_gap gap = *overwritten(ring, i);
		struct profring_lost record;

		if (!gap.count)
			continue;
		profring_loss_take(&record, &gap, ring->cpu, ring->overwritten_at);
		if (copy_to_user(to + count++, &record, sizeof(record)))
			return -EFAULT;
	}
	return count * sizeof(*to);
}

/* Page by page, since a ring may be large enough to hold up the scheduler. */
static int copy_records(const struct profring_ring *ring, void __user *to, u64 from, u64 end)
{
	while (from != end) {
		size_t size = min_t(u64, end - from, PAGE_SIZE - offset_in_page(from));

		if (copy_to_user(to, profring_ring_at(ring, from), size))
			return -EFAULT;
		to += size;
		from += size;
		cond_resched();
	}
	return 0;
}

int profring_overwrite_snapshot(struct profring_session *session, struct profring_snapshot *request)
{
	struct profring_ring *ring = profring_session_ring(session, request->cpu);
	void __user *to = u64_to_user_ptr(request->buffer);
	ssize_t used;
	u64 head;

	if (request->reserved)
		return -EINVAL;
	if (!ring || !ring->keep)
		return -ENODEV;
	if (ring->released == session->holds_seen && session->state != PROFRING_STOPPED)
		return -EBADFD;
	if (request->size < PROFRING_SNAPSHOT_SIZE(ring->keep, session->nr_sources))
		return -ENOBUFS;

	profring_loss_flush(ring);
	head = profring_ring_published(ring);
	used = copy_overwritten(ring, to);
	if (used < 0 || copy_records(ring, to + used, ring->oldest, head))
		return -EFAULT;
	request->size = used + head - ring->oldest;

	for (unsigned int i = 0; i < session->nr_sources; i++) {
		struct profring_gap *gap = overwritten(ring, i);

		*gap = (struct profring_gap){ .id = gap->id };
	}
	/* D */
	smp_store_release(&ring->oldest, head);
	/* F.  A trigger that came after the hold keeps the ring held for the next snapshot. */
	smp_store_release(&ring->released, session->holds_seen);
	return 0;
}
