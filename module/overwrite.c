// SPDX-License-Identifier: GPL-2.0
/*
 * Overwriting, for the flight recorder and the black box.  A writer plays the reader's part: it
 * moves the tail past the oldest records, and counts them as lost.  No reader waits for a writer.
 *
 * A snapshot stops the overwriting, and then has the records and the counts to itself:
 *
 *	writer					snapshot
 *	store goal; full barrier  (E)		holds++; full barrier		(F)
 *	load-acquire released	  (G)		load-acquire goal		(I)
 *	if it equals holds,			load oldest and the counts; copy
 *	  count, and store oldest		pad over what was copied
 *	store-release goal = 0	  (H)		store-release released		(J)
 *
 * By E and F, either the writer sees the hold or the snapshot sees the goal, and then leaves alone
 * the counts and all that starts below it.  H pairs with I, and J with G.
 *
 * The black box is read while it is being overwritten:
 *
 *	writer					reader
 *	count					load-acquire head; copy records
 *	store-release oldest	  (K)		read barrier			(M)
 *	write barrier		  (L)		load-acquire oldest		(N)
 *	store records				load the counts
 *
 * By L and M, a record that was overwritten during the copy lies below the oldest that N finds.  By
 * K and N, it is among the counts.
 */
#include <linux/delay.h>
#include <linux/irqflags.h>
#include <linux/slab.h>

#include "loss.h"
#include "overwrite.h"
#include "registry.h"
#include "session.h"

/* Makes a ring that has no pages yet overwrite.  profring_ring_destroy() undoes a failure. */
int profring_overwrite_init(struct profring_ring *ring, size_t keep, size_t stride, gfp_t gfp)
{
	int node = cpu_to_node(ring->cpu);
	struct profring_overwrite *overwrite = kzalloc_node(sizeof(*overwrite), gfp, node);

	if (!overwrite)
		return -ENOMEM;
	ring->overwrite = overwrite;
	overwrite->keep = keep;
	overwrite->stride = stride;
	/* kmalloc() never lays a power of two in size across two pages. */
	BUILD_BUG_ON_NOT_POWER_OF_2(sizeof(*overwrite->state));
	overwrite->state = kzalloc_node(sizeof(*overwrite->state), gfp, node);
	if (!overwrite->state)
		return -ENOMEM;
	ring->cursor.shared = (struct profring_head_page *)overwrite->state;
	ring->shared_tail = &overwrite->state->oldest;
	ring->wake_at = U64_MAX;
	return 0;
}

void profring_overwrite_destroy(struct profring_ring *ring)
{
	kfree(ring->overwrite->state);
	kfree(ring->overwrite);
}

/*
 * Counts an odd number of overwritten records, of which @record is the last.  The total comes last
 * and chooses the other slot, so a reader never needs this writer to finish.
 */
static __always_inline void count_in_box(struct profring_box_loss *loss, u64 count,
					 const struct profring_dense *record, u64 end)
{
	count += loss->overwritten;
	/* The slot's last use is over before it changes.  Pairs with profring_overwrite_loss(). */
	smp_wmb();
	loss->last[count & 1] = (struct profring_box_last){ record->time, end };
	/* Pairs with profring_overwrite_loss(). */
	smp_store_release(&loss->overwritten, count);
}

/* The bits of a dense record's info that are neither a pid nor a tid. */
#define RUN_BITS (~profring_dense_ids(0x3fffff, 0x3fffff))

/* Moves *@next past the records like *@last that start below @goal, and returns their number. */
static __always_inline u64 pass_run(const struct profring_site_info *site,
				    const struct profring_dense **last, const void **next,
				    const void *goal, size_t fixed_length)
{
	u64 info = (*last)->info, count = 0;

	for (; *next < goal && !((*(const u64 *)*next ^ info) & RUN_BITS); count++) {
		*last = *next;
		*next += fixed_length ?: profring_site_length(site, *last);
	}
	return count;
}

/* Returns the position of the first record that starts at @goal or later. */
static u64 pass_in_box(struct profring_ring *ring, u64 oldest, u64 goal)
{
	const void *next = profring_ring_at(ring, oldest), *base = next - oldest;

	while (next < base + goal) {
		const struct profring_dense *first = next, *last = first;
		const struct profring_site_info *site =
			profring_site_info(profring_dense_site(first->info));
		struct profring_box_loss *loss = raw_cpu_ptr(site->entry->box_losses);
		size_t length = profring_site_length(site, first);
		u64 more;

		if (unlikely(!loss->overwritten) &&
		    (!loss->first_time || first->time < loss->first_time))
			loss->first_time = first->time;
		next += length;
		if (site->size == PROFRING_SIZE_VARIES)
			more = pass_run(site, &last, &next, base + goal, 0);
		else
			more = pass_run(site, &last, &next, base + goal, length);
		if (more & 1)
			count_in_box(loss, 1, first, (const void *)first + length - base);
		count_in_box(loss, more | 1, last, next - base);
	}
	return next - base;
}

static struct profring_gap *gap_of(struct profring_ring *ring, struct xarray *sources, u64 key)
{
	const struct profring_source *source = xa_load(sources, key);

	return &per_cpu_ptr(source->taps, ring->cpu)->overwritten;
}

/* The gap that the record before went to, which saves looking it up again. */
struct last_gap {
	u64 key;
	struct profring_gap *gap;
};

static void count_overwritten(struct profring_ring *ring, struct profring_gap *gap, u64 time)
{
	if (!gap->count++)
		gap->first_time = time;
	gap->last_time = time;
	ring->overwrite->overwritten_at = time;
}

/* Counts a record as lost.  A lost record passes on what it stood for. */
static void forget(struct profring_ring *ring, const void *record, struct last_gap *last)
{
	struct profring_session *session = ring->session;
	const struct profring_sample *sample = record;
	const struct profring_dense *dense = record;
	const struct profring_lost *lost = record;
	u32 type = sample->header.type;

	if (type & PROFRING_DENSE) {
		u32 key = profring_site_info(profring_dense_site(dense->info))->entry->type;

		if (!last->gap || key != last->key)
			*last = (struct last_gap){ key, gap_of(ring, &session->by_type, key) };
		return count_overwritten(ring, last->gap, dense->time);
	}
	if (type != PERF_RECORD_SAMPLE && type != PERF_RECORD_LOST)
		return;
	if (!last->gap || sample->id != last->key) {
		last->key = sample->id;
		last->gap = gap_of(ring, &session->sources, sample->id - PROFRING_ID_BASE);
	}
	if (type == PERF_RECORD_SAMPLE)
		return count_overwritten(ring, last->gap, sample->time);
	last->gap->count += lost->lost;
	profring_loss_extend(last->gap, lost->first_time, lost->last_time);
	ring->overwrite->overwritten_at = lost->time;
}

static u64 pass_in_recorder(struct profring_ring *ring, u64 oldest, u64 goal)
{
	struct last_gap last = {};

	while (oldest < goal) {
		const void *record = profring_ring_at(ring, oldest);

		forget(ring, record, &last);
		oldest += profring_record_length(record);
	}
	return oldest;
}

/* Moves the tail past what snapshots have taken and, unless the ring is held, on to @goal. */
static void advance(struct profring_ring *ring, u64 goal)
{
	struct profring_overwrite *overwrite = ring->overwrite;
	unsigned long flags;
	u64 oldest;
	bool held;

	/* Only an NMI can find the ring busy, and it makes do with the room that there is. */
	if (READ_ONCE(overwrite->goal))
		return;
	local_irq_save(flags);
	WRITE_ONCE(overwrite->goal, goal ?: 1);
	/* E */
	smp_mb();
	/* G */
	held = smp_load_acquire(&overwrite->released) != atomic_read(&ring->session->holds);
	/* Pairs with take_records(), whose copying is then over. */
	oldest = smp_load_acquire(&overwrite->taken);
	oldest = max(oldest, READ_ONCE(overwrite->state->oldest));
	if (!held)
		oldest = (ring->session->is_box ? pass_in_box : pass_in_recorder)(ring, oldest,
										  goal);
	/* K */
	smp_store_release(&overwrite->state->oldest, oldest);
	/* L */
	smp_wmb();
	/* H */
	smp_store_release(&overwrite->goal, 0);
	local_irq_restore(flags);
}

/* Takes back the room of what snapshots have taken. */
void profring_overwrite_reclaim(struct profring_ring *ring)
{
	if (READ_ONCE(ring->overwrite->taken) > READ_ONCE(ring->overwrite->state->oldest))
		advance(ring, 0);
}

/* For a writer that is about to reserve @length bytes. */
void profring_overwrite_make_room(struct profring_ring *ring, size_t length)
{
	struct profring_overwrite *overwrite = ring->overwrite;
	u64 end = READ_ONCE(ring->cursor.head) + length, oldest, published;

	profring_overwrite_reclaim(ring);
	/* A record that can never fit is no reason to give up those that did. */
	if (length + sizeof(struct profring_lost) > ring->size)
		return;
	oldest = READ_ONCE(overwrite->state->oldest);
	published = READ_ONCE(overwrite->state->head);
	if (end > oldest + overwrite->keep && published > oldest)
		advance(ring, min(end + overwrite->stride - overwrite->keep, published));
}

/* Adds a range of whole records to the list, in place of those that it makes needless. */
static void list_range(struct profring_overwrite *overwrite, u64 start, u64 end)
{
	struct profring_span *ranges = overwrite->state->whole;
	u64 published = READ_ONCE(overwrite->state->head);
	unsigned int count = overwrite->nr_whole;

	for (; count && ranges[count - 1].end >= start && ranges[count - 1].end > published;
	     count--)
		start = min(start, ranges[count - 1].start);
	if (count && ranges[count - 1].end <= published)
		count = 0;
	if (count == PROFRING_MAX_SPANS)
		return;
	/* With the old end or the new, this start gives a range of whole records. */
	WRITE_ONCE(ranges[count].start, start);
	/* Pairs with profring_overwrite_read_ends(). */
	smp_store_release(&ranges[count].end, end);
	overwrite->nr_whole = count + 1;
}

/* Notes where the records of a writer that has interrupted @depth others will begin. */
void profring_overwrite_enter_nested(struct profring_ring *ring, unsigned int depth)
{
	if (depth < PROFRING_MAX_DEPTH)
		ring->overwrite->began[depth] = READ_ONCE(ring->cursor.head);
}

/*
 * For a nested writer that is done.  The writer beneath it would publish its records, but may never
 * run again: the interrupt may be the one that hangs or panics.
 */
void profring_overwrite_list_whole(struct profring_ring *ring)
{
	struct profring_overwrite *overwrite = ring->overwrite;
	unsigned int depth = ring->cursor.nest - 1;
	u64 end;

	if (depth >= PROFRING_MAX_DEPTH || READ_ONCE(overwrite->listing))
		return;
	/* A writer that interrupts the listing leaves its records to this loop. */
	do {
		WRITE_ONCE(overwrite->listing, true);
		barrier();
		end = READ_ONCE(ring->cursor.head);
		if (end != overwrite->began[depth])
			list_range(overwrite, overwrite->began[depth], end);
		barrier();
		WRITE_ONCE(overwrite->listing, false);
	} while (end != READ_ONCE(ring->cursor.head));
}

/* Fills in where whole records end: all of @state but its oldest. */
void profring_overwrite_read_ends(const struct profring_ring *ring,
				  struct profring_box_state *state)
{
	const struct profring_span *whole = ring->overwrite->state->whole;

	*state = (struct profring_box_state){};
	for (int i = 0; i < PROFRING_MAX_SPANS; i++) {
		/* Pairs with list_range(). */
		state->whole[i].end = smp_load_acquire(&whole[i].end);
		state->whole[i].start = READ_ONCE(whole[i].start);
	}
	/* Last, so that the only records missing between it and a range are unfinished ones. */
	state->head = profring_ring_published(ring);
}

/* Finds the first range of whole records at or after @from, which is where a record starts. */
bool profring_overwrite_next_range(const struct profring_box_state *state, u64 from,
				   struct profring_span *next)
{
	*next = (struct profring_span){ from, state->head };
	if (from < state->head)
		return true;
	next->start = U64_MAX;
	for (int i = 0; i < PROFRING_MAX_SPANS; i++) {
		u64 start = max(state->whole[i].start, from), end = state->whole[i].end;

		if (start < end && start < next->start)
			*next = (struct profring_span){ start, end };
	}
	return next->start != U64_MAX;
}

/* The slot that the count chooses changes only after the count has moved on. */
struct profring_box_loss profring_overwrite_loss(const struct profring_box_loss *from)
{
	struct profring_box_loss loss = {};
	struct profring_box_last last;

	do {
		/* Pairs with count_in_box(). */
		loss.overwritten = smp_load_acquire(&from->overwritten);
		last.time = READ_ONCE(from->last[loss.overwritten & 1].time);
		last.end = READ_ONCE(from->last[loss.overwritten & 1].end);
		/* Pairs with the write barrier there. */
		smp_rmb();
	} while (loss.overwritten != READ_ONCE(from->overwritten));
	loss.last[loss.overwritten & 1] = last;
	/* Pairs with count_in_box(), in loss.c. */
	loss.dropped = smp_load_acquire(&from->dropped);
	loss.dropped_time = READ_ONCE(from->dropped_time);
	loss.first_time = READ_ONCE(from->first_time);
	return loss;
}

/* The position below which records may have changed while they were being read. */
u64 profring_overwrite_oldest(const struct profring_ring *ring)
{
	/* M */
	smp_rmb();
	/* N */
	return smp_load_acquire(&ring->overwrite->state->oldest);
}

/* For a held ring.  Returns 0, or the goal of a writer that is stuck while it makes room. */
u64 profring_overwrite_stuck_goal(const struct profring_ring *ring)
{
	for (unsigned long start = jiffies;; usleep_range(10, 50)) {
		/* I */
		u64 goal = smp_load_acquire(&ring->overwrite->goal);

		/* Only an NMI can hang a CPU that is making room, so the CPU is more likely slow. */
		if (!goal || jiffies - start > HZ)
			return goal;
	}
}

/* Gives up all finished records of a held ring, from any CPU, and counts none of them. */
int profring_overwrite_discard(struct profring_ring *ring)
{
	struct profring_overwrite *overwrite = ring->overwrite;
	u64 head;

	if (profring_overwrite_stuck_goal(ring))
		return -EBUSY;
	head = profring_ring_published(ring);
	WRITE_ONCE(overwrite->taken, head);
	/* As F: a writer either sees @taken, or is seen below and stores its oldest first. */
	smp_mb();
	if (profring_overwrite_stuck_goal(ring))
		return -EBUSY;
	WRITE_ONCE(overwrite->state->oldest, head);
	return 0;
}
