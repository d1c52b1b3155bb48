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
 *	ADD_PATTERN for producers' events that may appear or change later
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
 * Any open descriptor also reads the black box, and a write() to one is the
 * event "user:marker", whose field "message" is the text less a final newline.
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
#define PROFRING_MAX_SESSIONS 32 /* that have one producer's event */
#define PROFRING_MAX_PATTERNS 1024 /* in one session */
#define PROFRING_MAX_SITES (1U << 17) /* every site's number is below this */
#define PROFRING_MAX_MARKER 4096 /* bytes in one write(); more gives EMSGSIZE */

/*
 * Records
 *
 * A ring holds PERF_RECORD_SAMPLE and PERF_RECORD_LOST, 8-byte aligned and in
 * time order.  Times are CLOCK_MONOTONIC nanoseconds.  Pids are those of the
 * namespace that opened the session, and 0 for a task outside it.  A sample that
 * is taken while a KVM guest runs has PERF_RECORD_MISC_GUEST_KERNEL and ip 0.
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
 * Where a producer ran.  A typed event's sample also says so in common_flags,
 * with ftrace's bits: 0x10 in a softirq, 0x08 in an IRQ, 0x48 in an NMI.
 */
enum profring_context {
	PROFRING_CONTEXT_TASK,
	PROFRING_CONTEXT_SOFTIRQ,
	PROFRING_CONTEXT_IRQ,
	PROFRING_CONTEXT_NMI,
};

static inline __u8 profring_common_flags(enum profring_context context)
{
	return 0x48081000U >> 8 * context;
}

/*
 * Dense records
 *
 * A producer's event that was added with PROFRING_ADD_DENSE is written as
 *
 *	struct profring_dense
 *	__u64 extent		only if the site's size is PROFRING_SIZE_VARIES
 *	the payload, padded with zeros to a multiple of 8 bytes
 *
 * between the ring's other records.  The site is the place in the producer that
 * wrote the record, and GET_SITE gives its event, ip and payload size.  The
 * payload is:
 *
 *	untyped		the bytes
 *	typed		the raw data from offset PROFRING_FIELDS_OFFSET on; before
 *			that come common_type, common_flags,
 *			common_preempt_count, common_pid (the tid) and four zeros
 *	printk		the arguments of the site's format, in order
 *	tracepoint	the raw data from offset PROFRING_TRACEPOINT_OFFSET on; with
 *			PROFRING_EVENT_COUNTED, padding and a __u64 period follow
 *
 * In a printk's arguments "%s" is text with a NUL, padded with zeros to a
 * multiple of 8 bytes.  So is every "%p" form that profring_pointer_is_stored()
 * denies, such as "%pS" and "%*ph": the module has formatted it, width and all.
 * Any other conversion, and each '*', is a __u64, to be cut to the conversion's
 * type.  Outside dense records the module formats the whole message itself.
 */
struct profring_dense {
	__u64 info; /* see the functions below */
	__u64 time;
};

#define PROFRING_DENSE (1U << 31) /* in @info, and in no perf_event_header's type */
#define PROFRING_SIZE_VARIES 0xffffffffU
#define PROFRING_FIELDS_OFFSET 12
#define PROFRING_TRACEPOINT_OFFSET 8

/*
 * In @info: the writer had interrupts off; the writer had preemption or softirqs
 * off.  These were the top bits of the site's number, so GET_SITE ignores them.
 */
#define PROFRING_DENSE_IRQS_OFF (1ULL << 62)
#define PROFRING_DENSE_PREEMPT_OFF (1ULL << 63)
#define PROFRING_SITE_BITS 15

static inline __u32 profring_dense_tid(__u64 info)
{
	return info & 0x3fffff;
}

static inline __u32 profring_dense_pid(__u64 info)
{
	return info >> 32 & 0x3fffff;
}

static inline enum profring_context profring_dense_context(__u64 info)
{
	return (enum profring_context)(info >> 22 & 3);
}

static inline __u32 profring_dense_site(__u64 info)
{
	return (info >> 24 & 0x7f) | (info >> 47 & 0x7f80);
}

/*
 * The raw data's first word, less common_type: common_flags with ftrace's 0x01
 * for interrupts off, and a common_preempt_count of 0 or 1.
 */
static inline __u32 profring_dense_common(__u64 info)
{
	__u32 flags = profring_common_flags(profring_dense_context(info));

	return flags << 16 | (info & PROFRING_DENSE_IRQS_OFF ? 1U << 16 : 0) |
	       (info & PROFRING_DENSE_PREEMPT_OFF ? 1U << 24 : 0);
}

/* The payload's size without its padding. */
static inline __u32 profring_extent_size(__u64 extent)
{
	return extent & 0xffff;
}

/* The record's ip, which takes the place of the site's. */
static inline __u64 profring_extent_ip(__u64 extent)
{
	return extent >> 16 | 0xffffULL << 48;
}

/* Whether "%p" followed by @next is stored as the pointer itself. */
static inline int profring_pointer_is_stored(char next)
{
	char letter = next | 0x20;

	return next == 'x' || next == 'K' || next == 'e' || letter < 'a' || letter > 'z';
}

/**
 * struct profring_get_site - what a dense record's site implies
 * @site: from profring_dense_site().  The answer holds until the session ends.
 * @size: out: bytes of payload, or PROFRING_SIZE_VARIES
 * @id: out: the id of the session's event
 * @ip: out: the address that writes the records
 * @format: gets up to @format_size bytes of a printk's format, with no NUL and
 *	without a final newline
 * @format_size: room at @format; out: the whole length
 *
 * Errors: ENOENT the site is not of one of the session's events.
 */
struct profring_get_site {
	__u32 site;
	__u32 size;
	__u64 id;
	__u64 ip;
	__u64 format;
	__u64 format_size;
};

/**
 * struct profring_get_symbol - name a producer's call site, even if its code is gone
 * @id: of one of the session's events, or 0 to get only @last_load
 * @ip: of a record of that event
 * @last_load: out: when a driver with call sites was last loaded
 * @symbol: out: @ip as "function+0x10/0x80 [module]" when its driver was loaded; empty
 *	if the event has had no site there
 */
struct profring_get_symbol {
	__u64 id;
	__u64 ip;
	__u64 last_load;
	char symbol[256];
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
 * A record that a hung CPU leaves unfinished is passed over, and comes in a later
 * snapshot if it is finished after all.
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
#define PROFRING_EVENT_BUSY (1U << 1) /* a session has it; others may too */
#define PROFRING_EVENT_PRINTK (1U << 2) /* typed, with the one string "message" */
#define PROFRING_EVENT_TRACEPOINT (1U << 3) /* typed; see PROFRING_ADD_DIRECT */
#define PROFRING_EVENT_COUNTED (1U << 4) /* a tracepoint whose hits have periods other than 1 */

/**
 * struct profring_next_event - list the producers' events
 * @type: the least type to look at; out: the event's.  Start from 0 and go on
 *	from @type + 1 until ENOENT.  This is the "ID:" of the format and a
 *	typed event's attr.config; it is above those of kernel tracepoints.
 * @flags: PROFRING_EVENT_TRACEPOINT to list the direct tracepoints instead;
 *	out: PROFRING_EVENT_*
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
	PROFRING_OPERAND_REL_STRING, /* __rel_loc char[]; size is 4 */
	PROFRING_OPERAND_COMM, /* the running thread's name; offset and size are 0 */
	PROFRING_OPERAND_CPU, /* the CPU's number; offset is 0 and size is 4 */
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

/*
 * For a producer: write dense records if sample_type is just PROFRING_SAMPLE_BASE
 * and PERF_SAMPLE_RAW.  With any other, write samples whose member "reserved"
 * holds the enum profring_context.
 */
#define PROFRING_ADD_DENSE (1U << 0)

/* For a counter: write a PERF_RECORD_THROTTLE, if there is room, when perf throttles it. */
#define PROFRING_ADD_THROTTLE (1U << 1)

/*
 * For a counter of a tracepoint: if the tracepoint is direct, and @attr asks for
 * every hit, let the tracepoint write to the ring by itself.  GET_EVENT then
 * succeeds for the event.  In the first pid namespace its records are dense if
 * sample_type has the raw data and no other option but the period.  It needs
 * ATTACH, but all direct tracepoints of a session share the threads that are
 * attached to any of them.  As in perf, a hit that is about one of those threads,
 * such as its wake-up, is recorded too.
 */
#define PROFRING_ADD_DIRECT (1U << 2)

/**
 * struct profring_add_event - add a producer's event or a kernel counter
 * @attr: a struct perf_event_attr, of attr.size bytes
 * @filter: an array of struct profring_test
 * @nr_tests: its length; 0 for no filter
 * @producer: the type that NEXT_EVENT gave, or 0 for a counter
 * @id: out: the id in this event's records
 * @flags: PROFRING_ADD_*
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
 * A producer's event is system-wide.  Each session that has it has its own
 * filter and its own loss.  If its module is loaded again with the same format,
 * the session goes on with it; with another format it is a new event, which
 * ADD_PATTERN takes in.
 *
 * Errors: ENOENT no such producer; EBUSY this session has it already, or
 * PROFRING_MAX_SESSIONS others do; EOPNOTSUPP a type, sample_type or precise_ip
 * that only perf_event_open serves; EACCES counters, call chains and user state
 * need CAP_PERFMON; ENOSPC too many events; EINVAL.
 */
struct profring_add_event {
	__u64 attr;
	__u64 filter;
	__u32 nr_tests;
	__u32 producer;
	__u64 id;
	__u64 flags;
};

/**
 * struct profring_add_pattern - take in producers' events by name, as they appear
 * @attr: as for ADD_EVENT
 * @flags: PROFRING_ADD_*
 * @glob: of "system:event", with *, ? and []
 *
 * From START on, each matching event that the session does not have is added
 * before its producer can write to it, with the next id and no filter.  It is on,
 * unless it replaces an event of the same name that the session had turned off.
 * The first pattern that matches gives the attr.  poll() reports POLLIN until
 * GET_EVENT has been asked for the newest such event.
 *
 * Errors: those of ADD_EVENT for @attr; ENOSPC too many patterns.
 */
struct profring_add_pattern {
	__u64 attr;
	__u64 flags;
	char glob[PROFRING_NAME_SIZE];
};

/**
 * struct profring_get_event - describe a session's producer's event, loaded or not
 * @id: the event's.  To find what patterns have added, count up until ENOENT.
 * @pattern: out: the number of ADD_PATTERNs before the one that added it, or -1
 * @reserved: 0
 * @event: as NEXT_EVENT fills it in; its type is out only
 *
 * Errors: ENOENT no such id yet; EINVAL it is a counter.  EBUSY, ENOSPC or
 * ENOMEM come once in place of ENOENT when a matching event could not be added,
 * and the kernel's log names that event.
 */
struct profring_get_event {
	__u64 id;
	__s32 pattern;
	__u32 reserved;
	struct profring_next_event event;
};

#define PROFRING_SET_ON (1U << 0)
#define PROFRING_SET_OFF (1U << 1)
#define PROFRING_SET_FILTER (1U << 2)
#define PROFRING_SET_DETACH (1U << 3)

/**
 * struct profring_set_event - change a producer's event or a counter, before or after START
 * @id: the event's
 * @filter: as for ADD_EVENT; with PROFRING_SET_FILTER it replaces the old one
 * @nr_tests: its length; 0 for no filter
 * @flags: PROFRING_SET_*
 *
 * Every record is judged by either the old setting or the new, and those begun
 * after the request by the new.  An event that is off loses nothing.
 *
 * PROFRING_SET_DETACH stands alone, and undoes every ATTACH of a counter before
 * STOP.  Unlike turning it off, that takes a uprobe out of the programs' code.
 *
 * Errors: EINVAL, and then nothing has changed.
 */
struct profring_set_event {
	__u64 id;
	__u64 filter;
	__u32 nr_tests;
	__u32 flags;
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
 * of perf_event_open, such as ENOENT where there is no such counter, EOPNOTSUPP
 * where the PMU has no overflow interrupt, and EACCES without CAP_SYS_ADMIN
 * where perf_event_paranoid is above 2.
 */
struct profring_attach {
	__u64 id;
	__s32 tid;
	__u32 reserved;
};

/*
 * The black box
 *
 * The module's own overwriting session, of dense records only.  A reader gets the
 * same four things from BOX_CATALOG and BOX_READ as from a crash dump: a catalog,
 * and for each CPU the ring's state, its data and each event's loss.
 *
 * The record at position p starts at data + p % size and may wrap round the end.
 * A CPU's records, in time order, are those from @oldest to @head, and then those
 * of each span in @whole, by rising start, that no earlier range has covered.
 * Leave out a record whose position is below its event's last[overwritten & 1].end,
 * which is counted already.  An event has lost overwritten + dropped records.
 */

struct profring_span {
	__u64 start, end; /* empty unless start < end */
};

#define PROFRING_MAX_SPANS 6

/**
 * struct profring_box_state - where one CPU's records are
 * @head: the end of the finished records; nothing is left if @oldest is past it
 * @lost_pending: as in struct profring_head_page; 0 in the black box
 * @oldest: the first record that has not been overwritten
 * @reserved: 0
 * @whole: finished records of writers that interrupted an unfinished one
 */
struct profring_box_state {
	__u64 head;
	__u64 lost_pending;
	__u64 oldest;
	__u64 reserved;
	struct profring_span whole[PROFRING_MAX_SPANS];
};

struct profring_box_last {
	__u64 time;
	__u64 end; /* the position after the record */
};

/**
 * struct profring_box_loss - what one event has lost on one CPU since it was first kept
 * @overwritten: the number of records that newer ones replaced
 * @first_time: of the first record that was overwritten or dropped
 * @last: the last overwritten record is last[overwritten & 1]
 * @dropped: the number of records that found no room
 * @dropped_time: of the last of those
 */
struct profring_box_loss {
	__u64 overwritten;
	__u64 first_time;
	struct profring_box_last last[2];
	__u64 dropped;
	__u64 dropped_time;
};

/* The catalog is a series of items, and only grows.  Skip unknown kinds. */
enum profring_item_kind {
	PROFRING_ITEM_RING = 1,
	PROFRING_ITEM_EVENT,
	PROFRING_ITEM_SITE,
	PROFRING_ITEM_THREADS,
	PROFRING_ITEM_INCIDENT_RING, /* as _RING, for the incident's copy */
	PROFRING_ITEM_INCIDENT_THREADS, /* likewise */
	PROFRING_ITEM_ADDRESS, /* as _SITE, for the ip of an event's records whose site has none */
};

struct profring_item {
	__u32 kind;
	__u32 size; /* with all that follows the item's structure; a multiple of 8 */
};

/* Followed by the physical addresses of the data's size / page_size pages. */
struct profring_item_ring {
	struct profring_item item;
	__u32 cpu;
	__u32 page_size;
	__u64 size;
	__u64 state; /* the physical address of a struct profring_box_state */
};

/*
 * Events are numbered from 0 in the order of their items.  Followed by the physical
 * address of a struct profring_box_loss for each of @nr_cpus CPUs (0 for one that
 * cannot exist), and then by the format with a NUL.  In a box with incident rings,
 * each such structure is followed in memory by the incident's copy.
 */
struct profring_item_event {
	struct profring_item item;
	__u32 type;
	__u32 flags; /* PROFRING_EVENT_* */
	__u32 nr_cpus;
	__u32 reserved;
	char name[PROFRING_NAME_SIZE];
};

/*
 * Comes after its event.  Followed by two strings with their NULs, which may be
 * empty: a printk's format, and @ip as "function+0x10/0x80 [module]".
 */
struct profring_item_site {
	struct profring_item item;
	__u32 site;
	__u32 size; /* as in struct profring_get_site */
	__u32 event; /* its number */
	__u32 reserved;
	__u64 ip;
};

/* A name that a thread has had from @time on; unused if @tid is 0. */
struct profring_box_thread {
	__u32 tid, pid;
	__u64 time;
	char comm[16];
};

/* Followed by the physical addresses of @nr_pages pages of struct profring_box_thread. */
struct profring_item_threads {
	struct profring_item item;
	__u32 page_size;
	__u32 nr_pages;
};

/**
 * struct profring_box_catalog - copy the catalog
 * @buffer: gets up to @size bytes of it
 * @size: room at @buffer; out: the whole length
 *
 * Ask again after BOX_READ, for the events and sites that came meanwhile.
 *
 * Errors: ENODATA no event has matched blackbox= yet, or blackbox_kb is 0.
 */
struct profring_box_catalog {
	__u64 buffer;
	__u64 size;
};

/**
 * struct profring_box_read - copy one CPU's part; takes nothing away and waits for no CPU
 * @cpu: one that has a ring in the catalog
 * @nr_events: room at @losses; out: the number of events
 * @data: gets the ring's data
 * @size: room at @data
 * @losses: gets a struct profring_box_loss for each event
 * @state: out
 *
 * Errors: ENODATA; ENODEV no ring there; ENOBUFS @size or @nr_events is too small,
 * so read the catalog again; EXDEV the pids are not of the caller's namespace;
 * EACCES the box has a tracepoint, and the caller may not record tracepoints.
 */
struct profring_box_read {
	__u32 cpu;
	__u32 nr_events;
	__u64 data;
	__u64 size;
	__u64 losses;
	struct profring_box_state state;
};

/* The first fault since the box was cleared.  @time is 0 until its copy of the box is whole. */
struct profring_box_incident {
	__u64 time;
	char cause[248];
};

/* Which kernel ran and where, by which its addresses are named.  Zeros stand for unknown. */
struct profring_box_kernel {
	__u64 stext;
	__u32 build_id_size;
	__u8 build_id[20];
};

#define PROFRING_BOX_MAGIC "profring-box-v1"

/**
 * struct profring_box_root - how to find the black box in a machine's memory
 * @magic: PROFRING_BOX_MAGIC, at a physical address that is a multiple of 4096
 * @self: that address; a root that is found elsewhere is only a copy
 * @created: CLOCK_REALTIME nanoseconds; an earlier boot may have left an older root
 * @catalog: the physical address of the catalog's first page.  Each page starts
 *	with the address of the next as a __u64, and the rest of it is catalog.
 * @catalog_size: bytes of catalog
 * @page_size: of the catalog's pages
 * @release: as uname() gave it, with a NUL
 * @nodename: likewise
 * @witness: the physical address of a __u64 that every boot overwrites.  This member
 *	and those after it are 0 in the box of a module before ABI version 5.
 * @nonce: what that word holds for as long as the box's boot lasts
 * @kernel: see above
 * @incident: see above
 *
 * Everything is little-endian, and each thing that an address names lies in one page.
 */
struct profring_box_root {
	char magic[16];
	__u64 self;
	__u64 created;
	__u64 catalog;
	__u64 catalog_size;
	__u64 page_size;
	char release[72];
	char nodename[72];
	__u64 witness;
	__u64 nonce;
	struct profring_box_kernel kernel;
	struct profring_box_incident incident;
};

/*
 * The saved box
 *
 * read() on the device gives a struct profring_saved, and then pieces of memory: each is a
 * struct profring_saved_piece and that many bytes.  The box is found in them as in a crash
 * dump, but memory that no piece has reads as zeros.
 */

#define PROFRING_SAVED_MAGIC "profring-saved1"

#define PROFRING_SAVE_LAST (1U << 0) /* the box as it is */
#define PROFRING_SAVE_INCIDENT (1U << 1)
#define PROFRING_SAVE_PREVIOUS (1U << 2)

struct profring_saved {
	char magic[16];
	__u64 size; /* of all that read() gives */
	__u64 root; /* the address of the struct profring_box_root, or 0 if there is no box */
};

struct profring_saved_piece {
	__u64 address;
	__u64 size;
};

/* The address of the piece with the reserved memory, as an earlier boot left it. */
#define PROFRING_SAVED_PREVIOUS (1ULL << 58)

/*
 * The byte at this address + n is 1 if the symbol of the catalog's n-th site or address,
 * counted together from 0, is still at its ip.
 */
#define PROFRING_SAVED_LOADED (1ULL << 57)

/* The __u64 at this address is the time at which the copying began. */
#define PROFRING_SAVED_TIME (1ULL << 56)

/*
 * Reserved memory
 *
 * With blackbox_memory=, each record of the box is also written to memory that outlasts
 * a reset.  Firmware may spoil any of that memory, so each piece has a checksum:
 *
 *	| description | CPU 0 | CPU 1 | ... | the description again |
 *
 * A description has a frame with a struct profring_mirror_header.  From offset
 * PROFRING_MIRROR_ITEMS on, it has a frame for each event, site and address of the catalog.
 *
 * A CPU's part has sealed words, and then a log of frames, which wrap round its end.  The
 * words are those of enum profring_mirror_word, and then the number of each event's records.
 */

#define PROFRING_MIRROR_MAGIC "profring-mirror1"
#define PROFRING_MIRROR_ITEMS 1024

/**
 * struct profring_frame - comes before each piece of reserved memory
 * @seal: profring_frame_seal()
 * @number: for an event's item, the event's number; for a dense record, how many
 *	records its event had written on that CPU before, and PROFRING_FRAME_COMM
 */
struct profring_frame {
	__u64 seal;
	__u64 number;
};

/* The 16 bytes of the thread's name come before the record. */
#define PROFRING_FRAME_COMM (1ULL << 63)

enum profring_mirror_word {
	PROFRING_MIRROR_HEAD, /* the __u64s that have been written to the log */
	PROFRING_MIRROR_LARGEST, /* the __u64s of the largest frame among them */
	PROFRING_MIRROR_COUNTS,
};

/**
 * struct profring_mirror_header - what a box in reserved memory says of itself
 * @magic: PROFRING_MIRROR_MAGIC, with no NUL
 * @key: starts each checksum but this header's, which starts from 0
 * @size: bytes of the whole
 * @nr_cpus: the number of CPUs' parts
 * @age: how many later boots have loaded the module and found this box
 * @since: when the box was made or cleared
 * @boot_id: the kernel's boot_id when the box was written
 * @found_by: that of the last boot that is counted in @age
 * @release: as in struct profring_box_root
 * @nodename: likewise
 * @kernel: likewise
 * @incident: likewise, but the incident's copy is not in reserved memory
 */
struct profring_mirror_header {
	char magic[16];
	__u64 key;
	__u64 size;
	__u32 nr_cpus;
	__u32 age;
	__u64 since;
	char boot_id[40];
	char found_by[40];
	char release[72];
	char nodename[72];
	struct profring_box_kernel kernel;
	struct profring_box_incident incident;
};

/* Bytes of one description. */
static inline __u64 profring_mirror_description(__u64 size)
{
	return size > 1 << 19 ? size >> 16 << 12 : 1 << 15;
}

/* Bytes of one CPU's part, of which the sealed words take a 32nd. */
static inline __u64 profring_mirror_part(__u64 size, __u32 nr_cpus)
{
	return (size - 2 * profring_mirror_description(size)) / nr_cpus >> 12 << 12;
}

/* A checksum starts from the key plus the offset of its frame or word in the whole memory. */
static inline __u64 profring_checksum(__u64 sum, __u64 word)
{
	sum = (sum ^ word) * 0x9e3779b97f4a7c15ULL + 1;
	return sum ^ sum >> 29;
}

/* @sum covers all of the frame's @words __u64s but the seal. */
static inline __u64 profring_frame_seal(__u64 sum, __u64 words)
{
	return profring_checksum(sum, words) << 16 | words;
}

/* The low 44 bits hold @value. */
static inline __u64 profring_sealed_word(__u64 sum, __u64 value)
{
	value &= (1ULL << 44) - 1;
	return profring_checksum(sum, value) << 44 | value;
}

#define PROFRING_IOC_MAGIC 0xb9

/*
 * Gives the module's PROFRING_ABI_VERSION, which goes up whenever the tools
 * come to need something new of the module.  A module serves every earlier
 * version too.  Before version 3, the request fails with ENOTTY.
 */
#define PROFRING_IOC_ABI_VERSION _IO(PROFRING_IOC_MAGIC, 255)
#define PROFRING_ABI_VERSION 6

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
 * report POLLPRI, which this clears.  Neither this nor SNAPSHOT needs any other
 * CPU to answer.
 */
#define PROFRING_IOC_HOLD _IO(PROFRING_IOC_MAGIC, 7)

#define PROFRING_IOC_SNAPSHOT _IOWR(PROFRING_IOC_MAGIC, 8, struct profring_snapshot)

#define PROFRING_IOC_ADD_PATTERN _IOW(PROFRING_IOC_MAGIC, 9, struct profring_add_pattern)
#define PROFRING_IOC_GET_EVENT _IOWR(PROFRING_IOC_MAGIC, 10, struct profring_get_event)
#define PROFRING_IOC_SET_EVENT _IOW(PROFRING_IOC_MAGIC, 11, struct profring_set_event)
#define PROFRING_IOC_GET_SITE _IOWR(PROFRING_IOC_MAGIC, 12, struct profring_get_site)

/*
 * As STOP, but fails with ETIMEDOUT if some CPU is still in a writer, or is hung,
 * after that many milliseconds.  The events are off all the same.  What is whole
 * can then be read, by draining or by HOLD and SNAPSHOT; FLUSH returns 0 without
 * writing; and close() does not wait.
 */
#define PROFRING_IOC_STOP_WITHIN _IOW(PROFRING_IOC_MAGIC, 13, __u64)

#define PROFRING_IOC_BOX_CATALOG _IOWR(PROFRING_IOC_MAGIC, 14, struct profring_box_catalog)
#define PROFRING_IOC_BOX_READ _IOWR(PROFRING_IOC_MAGIC, 15, struct profring_box_read)

/*
 * Copy the parts of the box that the PROFRING_SAVE_* flags name, for read() to give.
 * Without this request, the first read() copies all parts that the caller may read.
 *
 * Errors: ENODATA there is none of those parts; EXDEV and EACCES as for BOX_READ, and
 * the previous box counts as having a tracepoint; EBUSY too many copies are unread.
 */
#define PROFRING_IOC_BOX_SAVE _IOW(PROFRING_IOC_MAGIC, 16, __u64)

/*
 * After STOP_WITHIN has timed out: keep the perf event with this descriptor open until
 * every CPU has answered.  Closing the event would spin for as long as its CPU hangs.
 *
 * Errors: EBADFD the session has not given up; EBADF it is no perf event; ENOSPC.
 */
#define PROFRING_IOC_KEEP_OPEN _IOW(PROFRING_IOC_MAGIC, 17, __u64)

#define PROFRING_IOC_GET_SYMBOL _IOWR(PROFRING_IOC_MAGIC, 18, struct profring_get_symbol)

#endif /* _UAPI_LINUX_PROFRING_ABI_H */
