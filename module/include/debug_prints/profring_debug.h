/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the headers of this folder share.  Each of them includes the kernel's header of the same
 * name, and then makes its debug prints into sites of profring_printk().  A print still goes to the
 * kernel's log whenever it would have, and evaluates its arguments once.
 */
#ifndef _PROFRING_DEBUG_H
#define _PROFRING_DEBUG_H

#include <linux/profring_printk.h>

struct _ddebug;

/*
 * __profring_wants_log() is dynamic debug's descriptor if the line is to be logged, or else NULL.
 * __profring_log() picks the call that then logs the line, at KERN_DEBUG, which is level 7.
 */
#if defined(CONFIG_DYNAMIC_DEBUG) || \
	(defined(CONFIG_DYNAMIC_DEBUG_CORE) && defined(DYNAMIC_DEBUG_MODULE))
#define __profring_wants_log(listed, condition)                                           \
	({                                                                                \
		DEFINE_DYNAMIC_DEBUG_METADATA(__descriptor, listed);                      \
		DYNAMIC_DEBUG_BRANCH(__descriptor) && (condition) ? &__descriptor : NULL; \
	})
#define __profring_log(dynamic, plain) dynamic

/* <linux/dynamic_debug.h> may be what has included <linux/printk.h>, and so not have got this far. */
__printf(2, 3) void __dynamic_pr_debug(struct _ddebug *descriptor, const char *fmt, ...);
#elif defined(DEBUG)
#define __profring_wants_log(listed, condition) ((condition) ? (struct _ddebug *)1 : NULL)
#define __profring_log(dynamic, plain) plain
#else
#define __profring_wants_log(listed, condition) (0 && (condition) ? (struct _ddebug *)1 : NULL)
#define __profring_log(dynamic, plain) ((void)0)
#endif

/* Dynamic debug's flag 'd', in kernels that have it. */
#ifdef __dynamic_dump_stack
#define __profring_log_stack(log) __dynamic_dump_stack((*(log)))
#else
#define __profring_log_stack(log)
#endif

/*
 * Defines the function through which a file's prints of one kind go.  @named is what profring.ko
 * gets of the parameter "dev".  @dynamic and @plain log the struct va_format "message".
 */
#define __PROFRING_DEFINE_DEBUG(name, pointer, named, dynamic, plain)                           \
	static noinline notrace __maybe_unused void name(                                       \
		struct profring_printk_site *site, struct _ddebug *log, const pointer dev, ...) \
	{                                                                                       \
		va_list args;                                                                   \
		struct va_format message __maybe_unused = { site->format, &args };              \
		va_start(args, dev);                                                            \
		__profring_printk_write(site, (unsigned long)&args, (unsigned long)(named),     \
					(unsigned long)__builtin_return_address(0), 0, 0);      \
		if (log) {                                                                      \
			__profring_log(dynamic, plain);                                         \
			__profring_log_stack(log);                                              \
		}                                                                               \
		va_end(args);                                                                   \
	}

/* A pr_fmt() may add arguments, so the format is told from them only after their expansion. */
#define __profring_debug(...) __profring_debug_expanded(__VA_ARGS__)
#define __profring_debug_expanded(function, kind, dev, wants_log, format, ...)                 \
	({                                                                                     \
		struct profring_printk_site *__site = __profring_printk_site(format, kind, 0); \
		struct _ddebug *__log = wants_log;                                             \
		if (0)                                                                         \
			__profring_check_format(format, ##__VA_ARGS__);                        \
		if (__log || __profring_printk_enabled(__site))                                \
			function(__site, __log, dev, ##__VA_ARGS__);                           \
		/* A tail call would take the caller out of the record's call chain. */        \
		asm volatile("");                                                              \
	})

/* For a print's own rate limit, which holds for the kernel's log alone. */
#define __profring_ratelimit()                                                     \
	({                                                                         \
		static DEFINE_RATELIMIT_STATE(__limit, DEFAULT_RATELIMIT_INTERVAL, \
					      DEFAULT_RATELIMIT_BURST);            \
		__ratelimit(&__limit);                                             \
	})

#endif /* _PROFRING_DEBUG_H */
