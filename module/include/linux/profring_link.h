/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a producer and profring.ko find each other without importing a symbol.  Include
 * <linux/profring.h>, not this.
 *
 * The kernel tells any module of every other module's tracepoints, so each thing that a producer
 * has to show starts with a struct tracepoint that is never hit.  profring.ko answers by setting
 * pointers in the producer's events and sites, which writers follow only with preemption off.
 *
 * Other tracers see these descriptors too, and LTTng warns if two have one name.  So after a common
 * prefix each is named by its module, its file and a number.
 */
#ifndef _LINUX_PROFRING_LINK_H
#define _LINUX_PROFRING_LINK_H

#include <linux/build_bug.h>
#include <linux/err.h>
#include <linux/percpu.h>
#include <linux/profring_target.h>
#include <linux/stringify.h>
#include <linux/tracepoint-defs.h>
#include <linux/types.h>

#define PROFRING_DESCRIPTOR_NAME "profring_descriptor"
#define __PROFRING_NAME(id) PROFRING_DESCRIPTOR_NAME ":" KBUILD_MODNAME ":" __BASE_FILE__ ":" id

struct profring_cursor;
struct profring_event;
struct profring_ops;
struct profring_site;
struct profring_source;
struct task_struct;

enum profring_descriptor_kind {
	PROFRING_DESCRIBES_LAYOUT,
	PROFRING_DESCRIBES_MODULE,
	PROFRING_DESCRIBES_EVENT,
	PROFRING_DESCRIBES_SITE,
	PROFRING_DESCRIBES_TRACEPOINT,
};

/* The first two members are the same in every layout. */
struct profring_descriptor {
	struct tracepoint tracepoint;
	u32 layout;
	u16 kind;
	bool is_seen; /* the kernel has shown it to profring.ko */
	struct profring_event *event;
};

/**
 * struct profring_pair - the two sessions of an event, such as the black box and a reader
 * @cursors: the rings of the first, in which a record is filled
 * @second: for ops->copy(), which copies the record from there
 */
struct profring_pair {
	struct profring_cursor __percpu *cursors;
	const struct profring_source *second;
};

/*
 * A site's cursors when no fast path is open.  On x86 this is no null pointer, but rings that are
 * always busy, since the CPU's nonzero offset stands in their member "nest".  That saves a test.
 */
#define __PROFRING_NEST_AT 32
#if defined(CONFIG_X86_64) && defined(CONFIG_SMP)
#define __PROFRING_CLOSED_AT ((__force unsigned long)&this_cpu_off - __PROFRING_NEST_AT)
#define __PROFRING_CLOSED_TEXT "this_cpu_off - " __stringify(__PROFRING_NEST_AT)
#else
#define __PROFRING_CLOSED_AT 0
#define __PROFRING_CLOSED_TEXT "0"
#endif
#define PROFRING_CLOSED ((__force struct profring_cursor __percpu *)__PROFRING_CLOSED_AT)

/**
 * struct profring_site - a place in the code that writes records
 * @descriptor: names the event
 * @ip: the place
 * @size: bytes of payload, or PROFRING_SIZE_VARIES
 * @cursors: the rings of the one session that the fast path may serve, or PROFRING_CLOSED
 * @pair: stands for @cursors when there are two such sessions; else NULL
 * @filtered: the one session's source, if that has a filter; else NULL
 * @tag: the site's bits of struct profring_dense's info; 0 until it has a number
 * @by_event: in profring.ko's table of sites
 */
struct profring_site {
	struct profring_descriptor descriptor;
	unsigned long ip;
	u32 size;
	struct profring_cursor __percpu *cursors;
	const struct profring_pair *pair;
	const struct profring_source *filtered;
	u64 tag;
	struct hlist_node by_event;
};

/**
 * struct profring_call - a record that the fast path leaves to profring.ko
 * @event: its event
 * @site: its site, or NULL
 * @size: bytes of payload
 * @caller: a return address in the producer: the start of a call chain, and with no site the ip
 * @cursor: the ring that the fast path entered, or NULL
 * @subject: the task that a tracepoint's hit is about, or NULL
 * @is_held: the tracepoint has disabled preemption once more
 */
struct profring_call {
	struct profring_event *event;
	const struct profring_site *site;
	size_t size;
	unsigned long caller;
	struct profring_cursor *cursor;
	struct task_struct *subject;
	bool is_held;
};

/**
 * struct profring_opened - the answer to a call; small enough to be returned in registers
 * @addr: the payload, in one piece; or an ERR_PTR()
 * @finisher: the member of a ring or a stage that says how to end the record; NULL after an error
 */
struct profring_opened {
	void *addr;
	const struct profring_ops *const *finisher;
};

static __always_inline struct profring_opened profring_not_opened(int err)
{
	return (struct profring_opened){ ERR_PTR(err), NULL };
}

/*
 * What profring.ko does for a producer, which has preemption off.  A record is either opened,
 * filled and finished; or filled first, padded with zeros to whole words, and then written.
 * copy() also turns preemption on, so that it can be a tail call.
 */
struct profring_ops {
	struct profring_opened (*open)(const struct profring_call *call);
	int (*finish)(const struct profring_ops *const *finisher);
	int (*write)(const struct profring_site *site, const void *payload,
		     struct profring_cursor *entered, unsigned long caller);
	int (*copy)(struct profring_cursor *cursor, u64 end, const void *record,
		    const struct profring_source *second);
	void (*publish)(struct profring_cursor *cursor, u64 published);
	void (*trigger)(struct profring_event *event);
};

/* clang-format off */
#define __PROFRING_LIST(label)									\
	".pushsection __tracepoints_ptrs, \"a\"\n"						\
	".balign 4\n"										\
	".long " label " - .\n"									\
	".popsection\n"

#ifdef PROFRING_DISABLE
#define __PROFRING_DESCRIBE(...) static_assert(1)
#else
#define __PROFRING_DESCRIBE(what, about)							\
	__PROFRING_DESCRIBE_AS(__PASTE(__profring_descriptor_, __COUNTER__), what, about)
#endif

/* The assembler's name is spelled out, since the compiler would change it inside a function. */
#define __PROFRING_DESCRIBE_AS(var, what, about)						\
	static struct profring_descriptor var asm(__stringify(var) "_" KBUILD_BASENAME) __used = { \
		.tracepoint.name = __PROFRING_NAME(__stringify(var)),				\
		.layout = PROFRING_LAYOUT_VERSION,						\
		.kind = what,									\
		.event = about,									\
	};											\
	asm(__PROFRING_LIST(__stringify(var) "_" KBUILD_BASENAME))

/*
 * Makes a site here; the arguments must be known at link time.  It is written in assembly so that
 * each copy of an inlined function gets a site, and so an ip, of its own.
 */
static __always_inline const struct profring_site *
__profring_site(struct profring_event *event, size_t size)
{
	const struct profring_site *site;

	BUILD_BUG_ON(offsetof(struct tracepoint, name));
	asm volatile(__PROFRING_NO_JUMPS "1: " __PROFRING_ADDRESS
		     ".pushsection __tracepoints_strings, \"a\"\n"
		     "3: .asciz \"" __PROFRING_NAME("%=") "\"\n"
		     ".popsection\n"
		     ".pushsection __tracepoints, \"aw\"\n"
		     ".balign 8\n"
		     "2: .quad 3b\n"
		     ".org 2b + %c[layout_at]\n"
		     ".long %c[layout], %c[kind]\n"
		     ".quad %c[event], 1b\n"
		     ".long %c[size]\n"
		     ".org 2b + %c[cursors_at]\n"
		     ".quad " __PROFRING_CLOSED_TEXT "\n"
		     ".org 2b + %c[end]\n"
		     ".popsection\n"
		     __PROFRING_LIST("2b")
		     : "=r"(site)
		     : [layout_at] "i"(offsetof(struct profring_descriptor, layout)),
		       [layout] "i"(PROFRING_LAYOUT_VERSION),
		       [kind] "i"(PROFRING_DESCRIBES_SITE),
		       [event] "i"(event), [size] "i"((int)size),
		       [cursors_at] "i"(offsetof(struct profring_site, cursors)),
		       [end] "i"(sizeof(struct profring_site)));
	return site;
}
/* clang-format on */

#endif /* _LINUX_PROFRING_LINK_H */
