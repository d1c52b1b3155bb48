/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A writer's way into a ring, which is compiled into producers.  Include <linux/profring.h>, not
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

#include <linux/profring_abi.h>

/* The benchmark also compiles this file into a program, which stands in for these. */
#ifdef __KERNEL__
#include <linux/atomic.h>
#include <linux/irqflags.h>
#include <linux/preempt.h>
#include <linux/profring_link.h>
#include <linux/sched.h>
#include <linux/timex.h>
#endif

/* An anchor's rate has this many binary places, so that a product overflows as it expires. */
#define PROFRING_RATE_SHIFT 45
#define PROFRING_ANCHOR_NS (1ULL << (63 - PROFRING_RATE_SHIFT))

/* For PROFRING_ANCHOR_NS after @cycles, CLOCK_MONOTONIC is @ns plus @rate for each cycle. */
struct profring_anchor {
	u64 cycles;
	u64 rate;
	u64 ns;
};

/**
 * struct profring_cursor - the writers' view of a ring
 * @head: the end of what has been reserved
 * @limit: a record that ends by this position needs no further check: there is room, it stays in
 *	one block of pages, no loss has to be reported before it, and the reader needs no waking
 * @base: position p, up to @limit, is at @base + p
 * @shared: the head page
 * @nest: the number of writers under way; always 1 on a CPU that has no ring
 * @ops: for all else
 * @anchor: the clock
 *
 * Only the outermost writer raises @limit, changes @base or sets an @anchor.
 */
struct profring_cursor {
	u64 head;
	u64 limit;
	void *base;
	struct profring_head_page *shared;
	unsigned long nest;
	const struct profring_ops *ops;
	struct profring_anchor anchor;
};

#if defined(__KERNEL__) && !defined(PROFRING_DISABLE)
static_assert(offsetof(struct profring_cursor, nest) == __PROFRING_NEST_AT);
#endif

/* Returns false if the anchor has expired. */
static __always_inline bool profring_anchor_time(const struct profring_anchor *anchor, u64 *time)
{
	s64 elapsed;
	bool is_over;

#ifdef CONFIG_X86_64
	/*
	 * Left to itself, the compiler moves the count out of the register that cmpxchg needs,
	 * twice.
	 */
	asm volatile("rdtsc; shl $32, %0; or %%rax, %0; sub %2, %0; imul %3, %0"
		     : "=&d"(elapsed), "=@cco"(is_over)
		     : "m"(anchor->cycles), "m"(anchor->rate)
		     : "rax");
#else
	elapsed = get_cycles() - anchor->cycles;
	is_over = __builtin_mul_overflow(elapsed, (s64)anchor->rate, &elapsed);
#endif
	if (unlikely(is_over))
		return false;
	*time = anchor->ns + (elapsed >> PROFRING_RATE_SHIFT);
	return true;
}

/*
 * Enters the ring if no writer is under way.  One that comes between the two steps is gone again.
 */
static __always_inline bool profring_cursor_try_enter(struct profring_cursor *cursor)
{
	barrier();
	if (unlikely(cursor->nest))
		return false;
	WRITE_ONCE(cursor->nest, 1);
	barrier();
	return true;
}

/*
 * Moves the head on from *@end by @length, if that stays within the limit and no other writer has
 * moved it.  On x86 the compiler would use one more register, which most callers would have to
 * save.
 */
static __always_inline bool profring_cursor_move(struct profring_cursor *cursor, size_t length,
						 u64 *end, void **record)
{
	u64 head = *end;
#ifdef CONFIG_X86_64
	bool has_moved;

	asm volatile("mov %1, %0; add %4, %1; cmp %5, %1; ja 1f; cmpxchg %1, %2; 1:"
		     : "=&a"(head), "+&r"(*end), "+m"(cursor->head), "=@ccz"(has_moved)
		     : "er"(length), "m"(cursor->limit)
		     : "memory");
	if (unlikely(!has_moved))
		return false;
	asm("add %1, %0" : "+r"(head) : "m"(cursor->base) : "cc");
	*record = (void *)head;
#else

	*end += length;
	if (unlikely(*end > cursor->limit || cmpxchg_local(&cursor->head, head, *end) != head))
		return false;
	*record = cursor->base + head;
#endif
	return true;
}

/* For the outermost writer: takes @length bytes, which end at *@end, if this is the easy case. */
static __always_inline bool profring_cursor_claim(struct profring_cursor *cursor, size_t length,
						  void **record, u64 *end, u64 *time)
{
	*end = READ_ONCE(cursor->head);
	barrier();
	/* Read between the load and the cmpxchg, so that ring order is time order. */
	if (!profring_anchor_time(&cursor->anchor, time))
		return false;
	/* The time is finished here, so that the anchor's members need no registers later. */
	asm volatile("" : "+r"(*time));
	return profring_cursor_move(cursor, length, end, record);
}

/* For the outermost writer: leaves the ring, all of whose records up to @end are whole. */
static __always_inline void profring_cursor_publish(struct profring_cursor *cursor, u64 end)
{
	/* B.  While nest is 1 nobody else publishes, so the shared head cannot go back. */
	smp_store_release(&cursor->shared->head, end);
	barrier();
	WRITE_ONCE(cursor->nest, 0);
	barrier();
}

/* Ends the record that profring_cursor_claim() gave.  After false, ops->publish() must follow. */
static __always_inline bool profring_cursor_try_commit(struct profring_cursor *cursor, u64 end)
{
	profring_cursor_publish(cursor, end);
	/* A writer that came after the claim, and before nest was 0, relies on us. */
	return likely(cursor->head == end);
}

static __always_inline void profring_cursor_commit(struct profring_cursor *cursor, u64 end)
{
	if (!profring_cursor_try_commit(cursor, end))
		cursor->ops->publish(cursor, end);
}

static __always_inline enum profring_context profring_current_context(void)
{
	if (in_task())
		return PROFRING_CONTEXT_TASK;
	if (in_nmi())
		return PROFRING_CONTEXT_NMI;
	return hardirq_count() ? PROFRING_CONTEXT_IRQ : PROFRING_CONTEXT_SOFTIRQ;
}

/*
 * Whether interrupts are off, as a bit of a dense record's info.  On x86 a table saves three
 * instructions.  The flags that it reads are not Xen PV's, which therefore has no fast path.
 */
static __always_inline u64 profring_dense_irqs(void)
{
#ifdef X86_EFLAGS_IF
	static const u64 states[X86_EFLAGS_IF / sizeof(u64) + 1] = { PROFRING_DENSE_IRQS_OFF };

	return *(const u64 *)((const char *)states + (native_save_fl() & X86_EFLAGS_IF));
#else
	return irqs_disabled() ? PROFRING_DENSE_IRQS_OFF : 0;
#endif
}

/*
 * Adds to *@info the writer's context, and whether the writer has preemption off.  @own is how
 * often preemption has been disabled for the sake of this record alone.
 */
static __always_inline void profring_dense_add_context(u64 *info, unsigned int own)
{
	unsigned int count = preempt_count();

	own *= PREEMPT_DISABLE_OFFSET;
	/* PREEMPT_RT counts softirqs in the task. */
	if (likely(count <= own) && !IS_ENABLED(CONFIG_PREEMPT_RT))
		return;
	/* The barriers keep the compiler from saving registers for this branch on every call. */
	barrier();
	if ((count & (PREEMPT_MASK | (SOFTIRQ_MASK & ~SOFTIRQ_OFFSET))) > own)
		*info |= PROFRING_DENSE_PREEMPT_OFF;
	barrier();
	if (!in_task())
		*info |= profring_current_context() << 22;
}

/* The same bits, on any path. */
static __always_inline u64 profring_dense_state(unsigned int own)
{
	u64 state = irqs_disabled() ? PROFRING_DENSE_IRQS_OFF : 0;

	profring_dense_add_context(&state, own);
	return state;
}

static __always_inline u64 profring_dense_ids(u32 pid, u32 tid)
{
	return (u64)pid << 32 | tid;
}

#ifdef __KERNEL__
/*
 * The task's two numbers usually lie as a record has them, and the compiler does not always see it.
 */
static __always_inline u64 profring_current_ids(void)
{
	u64 ids;

	if (offsetof(struct task_struct, tgid) != offsetof(struct task_struct, pid) + sizeof(u32))
		return profring_dense_ids(current->tgid, current->pid);
	__builtin_memcpy(&ids, (char *)current + offsetof(struct task_struct, pid), sizeof(ids));
	return ids;
}
#endif

static __always_inline size_t profring_dense_length(size_t size, bool has_extent)
{
	return sizeof(struct profring_dense) + has_extent * sizeof(u64) + ALIGN(size, sizeof(u64));
}

/* Writes all of a dense record but its info and its payload, and returns the payload's place. */
static __always_inline void *profring_dense_fill(struct profring_dense *record, u64 time,
						 size_t size, bool has_extent, unsigned long ip)
{
	u64 *words = (u64 *)(record + 1);

	/* The padding; with no payload the stores below write over this. */
	if (!__builtin_constant_p(size % sizeof(u64)) || size % sizeof(u64))
		((u64 *)((void *)record + profring_dense_length(size, has_extent)))[-1] = 0;
	record->time = time;
	if (has_extent)
		*words++ = ip << 16 | size;
	return words;
}

#endif /* _LINUX_PROFRING_CURSOR_H */
