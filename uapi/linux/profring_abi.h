/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The contract between profring.ko and its readers.  Documentation/ring.md
 * has the reasons and the memory ordering.
 *
 * Each open(PROFRING_DEVICE, O_RDWR) is one session, which lasts until its
 * last descriptor and its last mapping are gone:
 *
 *	ADD_RING for each CPU, and mmap it
 *	ADD_EVENT for each event; ATTACH those that are counters
 *	START
 *	poll; drain each ring; FLUSH if one has lost_pending set; repeat
 *	STOP
 *	do { more = FLUSH; drain each ring; } while (more);
 *
 * A flight recorder (PROFRING_RING_OVERWRITE) maps nothing:
 *
 *	on POLLPRI or at will:	HOLD, then SNAPSHOT each ring once
 *	at the end:		STOP, then SNAPSHOT each ring until it gives 0
 *
 * Structures grow at their end only, and the module accepts any size whose
 * unknown part is zero.  Reserved members and unknown flags must be zero.  A
 * request out of the order above fails with EBADFD.
 */
#ifndef _UAPI_LINUX_PROFRING_ABI_H
#define _UAPI_LINUX_PROFRING_ABI_H

#include <linux/ioctl.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#define PROFRING_DEVICE "/dev/profring"

#define PROFRING_NAME_SIZE 128 /* of "system:event", with its NUL */
#define PROFRING_MAX_PAYLOAD 60000
#define PROFRING_MAX_RING_SIZE (1U << 30)
#define PROFRING_MAX_EVENTS 16384 /* in one session */
#define PROFRING_MAX_CHAIN 127 /* addresses in a call chain */
#define PROFRING_MAX_TESTS 128 /* in one filter */

/*
 * Records
 *
 * A ring holds PERF_RECORD_SAMPLE and PERF_RECORD_LOST, 8-byte aligned and in
 * time order.  Times are CLOCK_MONOTONIC nanoseconds.  Pids are those of the
 * namespace that opened the session, and 0 for a task outside it.
 */

/* Every sample has these: see struct profring_sample. */
#define PROFRING_SAMPLE_BASE                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

/* These may follow, laid out as perf lays them out. */
#define PROFRING_SAMPLE_OPTIONAL                                                                \
	(PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER)

/*
 * A session's n-th event has the id PROFRING_ID_BASE + n on every CPU.  perf
 * counts its own ids up from 1, so both kinds can share a file.
 */
#define PROFRING_ID_BASE (1ULL << 48)

struct profring_sample {
	struct perf_event_header header;
	__u64 id;
	__u64 ip;
	__u32 pid, tid;
	__u64 time;
	__u32 cpu, reserved;
};

/* PERF_RECORD_LOST: one gap in one event's records on one CPU. */
struct profring_lost {
	struct perf_event_header header;
	__u64 id;
	__u64 lost;
	__u64 first_time, last_time; /* of the first and last record lost */
	/* perf's sample_id_all trailer */
	__u32 pid, tid; /* 0 */
	__u64 time;
	__u32 cpu, reserved;
	__u64 identifier; /* equals id */
};

/*
 * Rings
 *
 * Positions count bytes since the start and never wrap.  The record at
 * position p is at data + p % size, in one piece.
 */

/**
 * struct profring_head_page - what the module tells the reader
 * @head: the end of the finished records; load it with acquire
 * @lost_pending: not 0 while some loss has no record yet; see FLUSH
 */
struct profring_head_page {
	__u64 head;
	__u64 lost_pending;
};

/**
 * struct profring_tail_page - what the reader tells the module
 * @tail: the end of the records it is done with; store it with release
 */
struct profring_tail_page {
	__u64 tail;
};

/* Keep the newest @size bytes.  Takes twice that in memory. */
#define PROFRING_RING_OVERWRITE (1U << 0)

/**
 * struct profring_add_ring - give a CPU, online or not, its ring
 * @cpu: the CPU.  Nothing is recorded, or counted, on one without a ring.
 * @flags: PROFRING_RING_*
 * @size: bytes of data: a power of two, at least a page
 * @watermark: unread bytes that make poll() report POLLIN, at most half of
 *	@size; 0 for a quarter.  Pending loss reports POLLIN too.
 * @head_offset: out: mmap one page plus 2 * @size bytes here, PROT_READ and
 *	MAP_SHARED, for the head page and then the data twice over
 * @tail_offset: out: mmap one page here, writable and MAP_SHARED
 *
 * Errors: ENODEV no such CPU; EEXIST it has a ring; EINVAL; EPERM over
 * RLIMIT_MEMLOCK; ENOMEM over the module's max_memory_mb, or out of memory.
 */
struct profring_add_ring {
	__u32 cpu;
	__u32 flags;
	__u64 size;
	__u64 watermark;
	__u64 head_offset;
	__u64 tail_offset;
};

#define PROFRING_SNAPSHOT_SIZE(ring_size, events) \
	(2 * (__u64)(ring_size) + (events) * sizeof(struct profring_lost))

/**
 * struct profring_snapshot - take what an overwriting ring holds
 * @cpu: the ring
 * @reserved: 0
 * @buffer: gets a lost record for each event that was overwritten, then the
 *	records that no earlier snapshot took, all in time order
 * @size: of @buffer, at least PROFRING_SNAPSHOT_SIZE(); out: bytes used
 *
 * The ring then goes back to overwriting.  Errors: ENODEV no overwriting ring
 * there; ENOBUFS @size is too small; EBADFD neither held nor stopped.
 */
struct profring_snapshot {
	__u32 cpu;
	__u32 reserved;
	__u64 buffer;
	__u64 size;
};

/* Events */

#define PROFRING_EVENT_TYPED (1U << 0) /* it has a format */
#define PROFRING_EVENT_BUSY (1U << 1) /* a session has it */

/**
 * struct profring_next_event - list the producers' events
 * @type: the least type to look at; out: the event's.  Start from 0 and go on
 *	from @type + 1 until ENOENT.  This is the "ID:" of the format and a
 *	typed event's attr.config; it is above those of kernel tracepoints.
 * @flags: out: PROFRING_EVENT_*
 * @format: gets up to @format_size bytes of the format, as tracefs would give
 *	it, with no NUL
 * @format_size: room at @format; out: the whole length, 0 if untyped
 * @name: out: "system:event"
 */
struct profring_next_event {
	__u32 type;
	__u32 flags;
	__u64 format;
	__u64 format_size;
	char name[PROFRING_NAME_SIZE];
};

enum profring_operand {
	PROFRING_OPERAND_UNSIGNED, /* of 1, 2, 4 or 8 bytes */
	PROFRING_OPERAND_SIGNED,
	PROFRING_OPERAND_CHARS, /* char[size] */
	PROFRING_OPERAND_STRING, /* __data_loc char[]; size is 4 */
};

enum profring_op {
	PROFRING_OP_EQ, /* numbers and text */
	PROFRING_OP_LT, /* numbers: field < value */
	PROFRING_OP_LE,
	PROFRING_OP_AND, /* numbers: field & value */
	PROFRING_OP_GLOB, /* text: with *, ? and [] */
};

#define PROFRING_FILTER_ACCEPT 0xffff
#define PROFRING_FILTER_REJECT 0xfffe

/**
 * struct profring_test - one comparison of a filter
 * @offset: of the field in the raw data, as in the format
 * @size: of the field
 * @operand: enum profring_operand
 * @op: enum profring_op; swap @on_true and @on_false for the opposite
 * @on_true: the index of a later test, or PROFRING_FILTER_ACCEPT or _REJECT
 * @on_false: likewise; also taken if the field lies outside the data
 * @reserved: 0
 * @value: the number to compare with
 * @text: the text to compare with, NUL-terminated
 *
 * A filter starts at its first test.  What it rejects takes no room in the
 * ring and does not count as lost.
 */
struct profring_test {
	__u16 offset;
	__u16 size;
	__u8 operand;
	__u8 op;
	__u16 on_true;
	__u16 on_false;
	__u16 reserved[3];
	__u64 value;
	char text[232];
};

/**
 * struct profring_add_event - add a producer's event or a kernel counter
 * @attr: a struct perf_event_attr, of attr.size bytes
 * @filter: an array of struct profring_test
 * @nr_tests: its length; 0 for no filter
 * @producer: the type that NEXT_EVENT gave, or 0 for a counter
 * @id: out: the id in this event's records
 *
 * attr.sample_type must be PROFRING_SAMPLE_BASE plus any of
 * PROFRING_SAMPLE_OPTIONAL, and a producer's must have PERF_SAMPLE_RAW.  A
 * producer is fastest with just that one (so leave out the period, which is 1).
 * sample_regs_user, sample_stack_user, sample_max_stack and exclude_callchain_*
 * count for both kinds.
 *
 * A counter's type is PERF_TYPE_HARDWARE, _SOFTWARE, _TRACEPOINT, _HW_CACHE or
 * _RAW.  It also takes config, config1, config2, sample_period or sample_freq,
 * freq, inherit, enable_on_exec and exclude_{user,kernel,hv,idle,host,guest}.
 * The rest of @attr is ignored: the module writes no process records.
 *
 * A producer's event is system-wide and belongs to one session at a time.  If
 * its module is loaded again with the same format, the session goes on with it.
 *
 * Errors: ENOENT no such producer; EBUSY another session has it; EOPNOTSUPP a
 * type, sample_type or precise_ip that only perf_event_open serves; EACCES
 * counters, call chains and user state need CAP_PERFMON; ENOSPC too many
 * events; EINVAL.
 */
struct profring_add_event {
	__u64 attr;
	__u64 filter;
	__u32 nr_tests;
	__u32 producer;
	__u64 id;
};

#define PROFRING_ALL_TASKS (-1)

/**
 * struct profring_attach - make a counter count, before or after START
 * @id: the counter's
 * @tid: a thread, on whichever CPU it runs, and with attr.inherit all that it
 *	starts from now on.  Or PROFRING_ALL_TASKS: every CPU that has a ring,
 *	again whenever it comes online.
 * @reserved: 0
 *
 * Errors: EEXIST the thread is counted already, if only by inheritance, so a
 * scan of /proc can be repeated without counting any twice; ESRCH; and those
 * of perf_event_open, such as ENOENT where there is no such counter.
 */
struct profring_attach {
	__u64 id;
	__s32 tid;
	__u32 reserved;
};

#define PROFRING_IOC_MAGIC 0xb9

#define PROFRING_IOC_NEXT_EVENT _IOWR(PROFRING_IOC_MAGIC, 0, struct profring_next_event)
#define PROFRING_IOC_ADD_RING _IOWR(PROFRING_IOC_MAGIC, 1, struct profring_add_ring)
#define PROFRING_IOC_ADD_EVENT _IOWR(PROFRING_IOC_MAGIC, 2, struct profring_add_event)
#define PROFRING_IOC_ATTACH _IOW(PROFRING_IOC_MAGIC, 3, struct profring_attach)

/* Turn the events on.  Once; no ring or event can be added afterwards. */
#define PROFRING_IOC_START _IO(PROFRING_IOC_MAGIC, 4)

/* Turn them off for good, and wait for the writers that are under way. */
#define PROFRING_IOC_STOP _IO(PROFRING_IOC_MAGIC, 5)

/*
 * Write the lost records that are waiting for a next record.  Returns the
 * number of rings that had no room for all of theirs.
 */
#define PROFRING_IOC_FLUSH _IO(PROFRING_IOC_MAGIC, 6)

/*
 * Stop overwriting in every ring until its SNAPSHOT; writers go on in the
 * ring's spare half.  A producer's trigger does the same and makes poll()
 * report POLLPRI, which this clears.
 */
#define PROFRING_IOC_HOLD _IO(PROFRING_IOC_MAGIC, 7)

#define PROFRING_IOC_SNAPSHOT _IOWR(PROFRING_IOC_MAGIC, 8, struct profring_snapshot)

#endif /* _UAPI_LINUX_PROFRING_ABI_H */
