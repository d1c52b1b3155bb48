/* SPDX-License-Identifier: GPL-2.0 */
/* profring_printk().  Include <linux/profring.h>, not this. */
#ifndef _LINUX_PROFRING_PRINTK_H
#define _LINUX_PROFRING_PRINTK_H

#define PROFRING_MAX_ARGS 16

/**
 * profring_printk - write a line as the event "MODULE:printk"
 * @format: a string literal, as for printk(); a final newline is dropped
 * @...: up to 16 arguments, evaluated only while the event is on
 *
 * This stores the arguments, and whoever reads the record formats them.  It needs no
 * PROFRING_MODULE(), and by default the black box keeps it.
 *
 * Context: any.
 */
#define profring_printk(format, ...)                                                          \
	do {                                                                                  \
		static struct profring_event __event = { .name = KBUILD_MODNAME ":printk" };  \
		if (0)                                                                        \
			__profring_check_format(format, ##__VA_ARGS__);                       \
		if (profring_enabled(&__event)) {                                             \
			const u64 __words[] = { 0, __profring_words(format, ##__VA_ARGS__) }; \
			__profring_printk(&__event, "" format, __words + 1,                   \
					  sizeof(__words) - sizeof(u64));                     \
		}                                                                             \
	} while (0)

static inline __printf(1, 2) void __profring_check_format(const char *format, ...)
{
}

static noinline notrace __maybe_unused void
__profring_printk_slowly(const struct profring_site *site, const u64 *args,
			 struct profring_cursor *entered)
{
	const struct profring_call call = {
		.event = site->descriptor.event, .site = site, .caller = _RET_IP_, .cursor = entered
	};
	const struct profring_ops *ops = __profring_ops(call.event, entered);

	if (ops)
		ops->message(&call, args);
}

/* profring.ko opens the inline path only to a site whose format follows no pointer. */
static __always_inline void __profring_printk(struct profring_event *event, const char *format,
					      const u64 *args, size_t size)
{
	const struct profring_site *site = __profring_site(event, format, size);
	struct profring_handle handle = {};

	if (likely(__profring_claim_site(&handle, site, size, false))) {
		memcpy(handle.addr, args, size);
		profring_cursor_commit(handle.cursor, handle.end);
	} else {
		__profring_printk_slowly(site, args, handle.cursor);
	}
	preempt_enable_notrace();
}

/* Casts each argument after the format to a word. */
#define __profring_words(format, ...)                                                              \
	__PASTE(__profring_words_, __profring_count(format, ##__VA_ARGS__, 16, 15, 14, 13, 12, 11, \
						    10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0))             \
	(__VA_ARGS__)
#define __profring_count(format, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count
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

#endif /* _LINUX_PROFRING_PRINTK_H */
