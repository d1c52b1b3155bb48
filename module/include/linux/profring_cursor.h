/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the write path that is compiled into producers.  Include <linux/profring.h>, not
 * this.
 *
 * All writers of a ring run on its CPU with preemption off.  One can interrupt another, but then
 * runs to its end first, so compiler barriers and a CPU-local cmpxchg are all they need among
 * themselves.  Against the reader:
 *
 *	writer					reader
 *	load-acquire tail	(A)		load-acquire head	(C)
 *	store records				load records
 *	store-release head	(B)		store-release tail	(D)
 *
 * B pairs with C, so that the reader sees whole records.  D pairs with A, so that no record is
 * overwritten while it is being read.
 */
#ifndef _LINUX_PROFRING_CURSOR_H
#define _LINUX_PROFRING_CURSOR_H

#include <linux/atomic.h>
#include <linux/profring_abi.h>
#include <linux/sched.h>
#include <linux/timex.h>

/* For @span cycles after @cycles, CLOCK_MONOTONIC is @ns plus @mult / 2^32 for each. */
struct profring_anchor {
	u64 cycles;
	u64 span;
	u64 mult;
	u64 ns;
};

/**
 * struct profring_cursor - the writers' view of a ring
 * @head: the end of what has been reserved
 * @limit: a record that ends by this position needs no further check: there is room, it stays in
 *	one page, and no loss has to be reported before it
 * @base: position p, up to @limit, is at @base + p
 * @wake_at: the head at which the reader may need waking
 * @shared: the head page
 * @nest: the number of writers under way
 * @anchor: the clock
 *
 * Only the outermost writer raises @limit, changes @base or sets an @anchor.
 */
struct profring_cursor {
	u64 head;
	u64 limit;
	void *base;
	u64 wake_at;
	struct profring_head_page *shared;
	unsigned int nest;
	struct profring_anchor anchor;
};

/**
 * struct profring_stream - one event on one CPU
 * @cursor: the CPU's ring, or NULL
 * @inline_below: raw data shorter than this may take the inline path; 0 if the session wants more
 *	than that path writes
 * @id: for the record
 * @cpu: for the record
 * @type: for a typed event's raw data
 */
struct profring_stream {
	struct profring_cursor *cursor;
	size_t inline_below;
	u64 id;
	u64 cpu;
	u32 type;
};

/* A sample with raw data and no other option. */
struct profring_raw_sample {
	struct profring_sample sample;
	u32 size;
	u8 data[];
};

#define PROFRING_RAW_OFFSET offsetof(struct profring_raw_sample, data)

u64 __profring_clock(struct profring_cursor *cursor);
void __profring_left(struct profring_cursor *cursor, u64 published);

static __always_inline u64 profring_cursor_time(struct profring_cursor *cursor)
{
	const struct profring_anchor *anchor = &cursor->anchor;
	u64 elapsed = get_cycles() - anchor->cycles;

	if (unlikely(elapsed >= anchor->span))
		return __profring_clock(cursor);
	return anchor->ns + (elapsed * anchor->mult >> 32);
}

/* The increment need not be atomic: whoever interrupts it restores the count. */
static __always_inline void profring_cursor_enter(struct profring_cursor *cursor)
{
	cursor->nest++;
	barrier();
}

/* For the outermost writer, once its record is whole.  Returns the head that it published. */
static __always_inline u64 profring_cursor_publish(struct profring_cursor *cursor)
{
	u64 head = READ_ONCE(cursor->head);

	/* B.  While nest is 1 nobody else publishes, so the shared head cannot go back. */
	smp_store_release(&cursor->shared->head, head);
	barrier();
	WRITE_ONCE(cursor->nest, 0);
	barrier();
	return head;
}

static __always_inline void profring_cursor_leave(struct profring_cursor *cursor)
{
	u64 head;

	barrier();
	if (unlikely(cursor->nest != 1)) {
		cursor->nest--;
		return;
	}
	head = profring_cursor_publish(cursor);
	/* A writer that came after the head was loaded, and before nest was 0, relies on us. */
	if (unlikely(head != cursor->head || head >= cursor->wake_at))
		__profring_left(cursor, head);
}

/*
 * Enters the ring, and writes all of a sample but its ip and its @size bytes of raw data.  If this
 * is not the easy case, returns false, and the caller must take the out-of-line path.
 */
static __always_inline bool profring_cursor_claim(const struct profring_stream *stream, size_t size,
						  struct profring_raw_sample **claimed)
{
	size_t length = ALIGN(PROFRING_RAW_OFFSET + size, sizeof(u64));
	struct profring_cursor *cursor = stream->cursor;
	struct profring_raw_sample *record;
	u64 head, time;

	if (unlikely(size >= stream->inline_below))
		return false;
	profring_cursor_enter(cursor);
	head = READ_ONCE(cursor->head);
	barrier();
	/* Read between the load and the cmpxchg, so that ring order is time order. */
	time = profring_cursor_time(cursor);
	if (unlikely(head + length > cursor->limit ||
		     cmpxchg_local(&cursor->head, head, head + length) != head)) {
		/* The out-of-line path enters again, and publishes for any who came between. */
		cursor->nest--;
		return false;
	}

	record = cursor->base + head;
	*(u64 *)((void *)record + length - sizeof(u64)) = 0;
	/* One store each, where the compiler would make several.  Both ports are little-endian. */
	*(u64 *)&record->sample.header =
		PERF_RECORD_SAMPLE | (u64)PERF_RECORD_MISC_KERNEL << 32 | (u64)length << 48;
	*(u64 *)&record->sample.cpu = stream->cpu;
	record->sample.id = stream->id;
	record->sample.time = time;
	record->sample.pid = current->tgid;
	record->sample.tid = current->pid;
	record->size = length - PROFRING_RAW_OFFSET;
	*claimed = record;
	return true;
}

#endif /* _LINUX_PROFRING_CURSOR_H */
