/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profring_printk().  Include <linux/profring.h>, not this.
 *
 * A call site only passes its arguments to a function of profring.ko's.  The headers in
 * debug_prints/ include this file from within <linux/printk.h>, where even preempt_disable() is not
 * to be had.  So profring.ko waits for a grace period of RCU-tasks before it unloads, as ftrace does
 * before it frees a trampoline.
 */
#ifndef _LINUX_PROFRING_PRINTK_H
#define _LINUX_PROFRING_PRINTK_H

#include <linux/compiler.h>
#include <linux/profring_target.h>
#include <linux/stringify.h>
#include <linux/types.h>

/**
 * profring_printk - write a line as the event "MODULE:printk"
 * @...: a string literal as for printk(), whose final newline is dropped; and up to 16 arguments,
 *	which are evaluated only while the line is on
 *
 * This stores the arguments, and whoever reads the record formats them.  It needs no
 * PROFRING_MODULE(), and by default the black box keeps it.
 *
 * Context: any.
 */
#define profring_printk(...) __profring_printk(__VA_ARGS__)

/* How a site passes its arguments. */
enum profring_printk_kind {
	PROFRING_PRINTK_WORDS, /* one in each parameter, or all in an array if they are more */
	PROFRING_PRINTK_VA_LIST, /* a pointer to a va_list, nothing, and a return address */
	PROFRING_PRINTK_DEVICE, /* the same, with a struct device to name before the message */
	PROFRING_PRINTK_NET_DEVICE, /* the same, with a struct net_device */
	PROFRING_PRINTK_IB_DEVICE, /* the same, with the struct device in a struct ib_device */
};

#define PROFRING_PRINTK_PARAMETERS 5

struct profring_printk_site;
struct profring_site_info;

typedef void profring_printk_writer(struct profring_printk_site *site, unsigned long a,
				    unsigned long b, unsigned long c, unsigned long d,
				    unsigned long e);

/**
 * struct profring_printk_site - a place in the code that writes a line
 * @write: NULL while the line is off
 * @cursors: as in struct profring_site; a number, since __percpu may not be usable yet
 * @tag: as in struct profring_site
 * @info: what profring.ko knows of the site, or NULL
 * @format: as for printk()
 * @module: its name
 * @file: as __FILE__
 * @function: as __func__
 * @ip: the place
 * @line: as __LINE__
 * @kind: enum profring_printk_kind
 * @nr_words: the number of arguments, for PROFRING_PRINTK_WORDS
 * @strings: for a few arguments, a bit for each that is a plain "%s", and one past the last
 * @is_off: a user has switched the line off
 */
struct profring_printk_site {
	profring_printk_writer *write;
	unsigned long cursors;
	u64 tag;
	struct profring_site_info *info;
	const char *format;
	const char *module;
	const char *file;
	const char *function;
	unsigned long ip;
	u32 line;
	u8 kind;
	u8 nr_words;
	u8 strings;
	bool is_off;
};

/*
 * The sites of one object file.  A struct tracepoint follows, by whose name profring.ko finds them.
 * Its size is not known here, so it gets more room than any kernel needs.
 */
struct profring_printk_table {
	struct profring_printk_site *start;
	struct profring_printk_site *stop;
	u32 layout;
	bool is_seen; /* as in struct profring_descriptor */
};

#define PROFRING_PRINTK_TABLE_NAME "profring_printks:"
#define PROFRING_TRACEPOINT_ROOM 256

static inline __printf(1, 2) void __profring_check_format(const char *format, ...)
{
}

/* The arguments were evaluated since the line was found on, and that may have slept. */
static __always_inline void __profring_printk_write(struct profring_printk_site *site,
						    unsigned long a, unsigned long b,
						    unsigned long c, unsigned long d,
						    unsigned long e)
{
	profring_printk_writer *write = READ_ONCE(site->write);

	if (likely(write))
		write(site, a, b, c, d, e);
	/* A tail call would take the caller out of the record's call chain. */
	barrier();
}

#ifdef PROFRING_DISABLE

#define __profring_printk(format, ...)                                     \
	do {                                                               \
		if (0)                                                     \
			__profring_check_format("" format, ##__VA_ARGS__); \
	} while (0)

#else

/* clang-format off */
/*
 * Makes a site here.  It is written in assembly so that each copy of an inlined function gets a
 * site, and so an ip, of its own.  The assembler puts subsection 1, the sites, before subsection 2,
 * their table, which the file's first site makes.
 */
#define __profring_printk_site(text, how, count) ({						\
	struct profring_printk_site *__here;							\
												\
	asm_inline __volatile__(									\
		__PROFRING_NO_JUMPS "1: " __PROFRING_ADDRESS					\
		".ifndef .Lprofring_printks\n"							\
		".pushsection __tracepoints, 1, \"aw\"\n"					\
		".balign 8\n"									\
		".Lprofring_printks:\n"								\
		".subsection 2\n"								\
		"3: .quad .Lprofring_printks, 3b, " __stringify(PROFRING_LAYOUT_VERSION) "\n"	\
		"4: .quad %c[name]\n"								\
		".zero " __stringify(PROFRING_TRACEPOINT_ROOM) " - 8\n"				\
		".section __tracepoints_ptrs, \"a\"\n"						\
		".balign 4\n"									\
		".long 4b - .\n"								\
		".popsection\n"									\
		".endif\n"									\
		".pushsection __tracepoints, 1, \"aw\"\n"					\
		"2: .quad 0, 0, 0, 0, %c[format], %c[module], %c[file], %c[function], 1b\n"	\
		".long %c[line]\n"								\
		".byte %c[kind], %c[nr_words], 0, 0\n"						\
		".popsection\n"									\
		: "=r"(__here)									\
		: [name] "i"(PROFRING_PRINTK_TABLE_NAME KBUILD_MODNAME ":" __BASE_FILE__),	\
		  [format] "i"(text), [module] "i"(KBUILD_MODNAME), [file] "i"(__FILE__),	\
		  [function] "i"(__func__), [line] "i"(__LINE__), [kind] "i"(how),		\
		  [nr_words] "i"(count));							\
	__here;											\
})
/* clang-format on */

/* A stale answer is harmless, since __profring_printk_write() loads the pointer again. */
#define __profring_printk_enabled(site) unlikely(data_race((site)->write))

/* The compiler keeps up to five words in registers, and makes no array of them. */
#define __profring_printk(format, ...)                                                           \
	do {                                                                                     \
		enum {                                                                           \
			__count = __profring_count(format, ##__VA_ARGS__)                        \
		};                                                                               \
		struct profring_printk_site *__site =                                            \
			__profring_printk_site("" format, PROFRING_PRINTK_WORDS, __count);       \
		if (0)                                                                           \
			__profring_check_format(format, ##__VA_ARGS__);                          \
		if (__profring_printk_enabled(__site)) {                                         \
			const unsigned long __words[__count > 5 ? __count : 5] = {               \
				__profring_words(format, ##__VA_ARGS__)                          \
			};                                                                       \
			if (__count > PROFRING_PRINTK_PARAMETERS)                                \
				__profring_printk_write(__site, (unsigned long)__words, 0, 0, 0, \
							0);                                      \
			else                                                                     \
				__profring_printk_write(__site, __words[0], __words[1],          \
							__words[2], __words[3], __words[4]);     \
		}                                                                                \
	} while (0)

#define __profring_count(...) \
	__profring_18th(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define __profring_18th(format, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count

/* Casts each argument after the format to a word. */
#define __profring_words(format, ...) \
	__PASTE(__profring_words_, __profring_count(format, ##__VA_ARGS__))(__VA_ARGS__)
#define __profring_words_0()
#define __profring_words_1(a) (__force unsigned long)(a)
#define __profring_words_2(a, ...) __profring_words_1(a), __profring_words_1(__VA_ARGS__)
#define __profring_words_3(a, ...) __profring_words_1(a), __profring_words_2(__VA_ARGS__)
#define __profring_words_4(a, ...) __profring_words_1(a), __profring_words_3(__VA_ARGS__)
#define __profring_words_5(a, ...) __profring_words_1(a), __profring_words_4(__VA_ARGS__)
#define __profring_words_6(a, ...) __profring_words_1(a), __profring_words_5(__VA_ARGS__)
#define __profring_words_7(a, ...) __profring_words_1(a), __profring_words_6(__VA_ARGS__)
#define __profring_words_8(a, ...) __profring_words_1(a), __profring_words_7(__VA_ARGS__)
#define __profring_words_9(a, ...) __profring_words_1(a), __profring_words_8(__VA_ARGS__)
#define __profring_words_10(a, ...) __profring_words_1(a), __profring_words_9(__VA_ARGS__)
#define __profring_words_11(a, ...) __profring_words_1(a), __profring_words_10(__VA_ARGS__)
#define __profring_words_12(a, ...) __profring_words_1(a), __profring_words_11(__VA_ARGS__)
#define __profring_words_13(a, ...) __profring_words_1(a), __profring_words_12(__VA_ARGS__)
#define __profring_words_14(a, ...) __profring_words_1(a), __profring_words_13(__VA_ARGS__)
#define __profring_words_15(a, ...) __profring_words_1(a), __profring_words_14(__VA_ARGS__)
#define __profring_words_16(a, ...) __profring_words_1(a), __profring_words_15(__VA_ARGS__)

#endif /* PROFRING_DISABLE */
#endif /* _LINUX_PROFRING_PRINTK_H */
