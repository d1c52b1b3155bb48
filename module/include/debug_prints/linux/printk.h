/* SPDX-License-Identifier: GPL-2.0 */
/* <linux/printk.h>, with pr_debug() and print_hex_dump_debug() sent to profring. */
#ifndef _PROFRING_DEBUG_PRINTK_H
#define _PROFRING_DEBUG_PRINTK_H

#include_next <linux/printk.h>
#include <profring_debug.h>

#ifndef PROFRING_DISABLE

__PROFRING_DEFINE_DEBUG(__profring_pr_debug, void *, dev, __dynamic_pr_debug(log, "%pV", &message),
			printk(KERN_SOH "7%pV", &message))

#define __profring_pr_debug_if(condition, fmt, ...)                          \
	__profring_debug(__profring_pr_debug, PROFRING_PRINTK_VA_LIST, NULL, \
			 __profring_wants_log(fmt, condition), pr_fmt(fmt), ##__VA_ARGS__)

#undef pr_debug
#define pr_debug(fmt, ...) __profring_pr_debug_if(true, fmt, ##__VA_ARGS__)

#undef pr_debug_ratelimited
#define pr_debug_ratelimited(fmt, ...) \
	__profring_pr_debug_if(__profring_ratelimit(), fmt, ##__VA_ARGS__)

/* Under DEBUG this stays a print of the kernel's log, which dynamic debug cannot turn off. */
#ifndef DEBUG
#undef pr_debug_once
#define pr_debug_once(fmt, ...)                                                                    \
	({                                                                                         \
		static bool __done;                                                                \
		if (!__done)                                                                       \
			__profring_debug(__profring_pr_debug, PROFRING_PRINTK_VA_LIST, NULL, NULL, \
					 pr_fmt(fmt), ##__VA_ARGS__);                              \
		__done = true;                                                                     \
	})
#endif

/* <linux/kernel.h> declares this only after it has included <linux/printk.h>. */
__printf(3, 4) int snprintf(char *buf, size_t size, const char *fmt, ...);

/* One record for each row.  @site's format is "%s%s%s". */
static noinline notrace __maybe_unused void
__profring_hex_dump(struct profring_printk_site *site, struct _ddebug *log, const char *prefix,
		    int prefix_type, int row_size, int group_size, const void *bytes, size_t size,
		    bool ascii)
{
	char place[sizeof("0123456789abcdef: ")] = "", row[32 * 3 + 2 + 32 + 1];
	size_t step = row_size == 32 ? 32 : 16, at;

	for (at = 0; at < size && READ_ONCE(site->write); at += step) {
		hex_dump_to_buffer(bytes + at, size - at, step, group_size, row, sizeof(row),
				   ascii);
		if (prefix_type == DUMP_PREFIX_ADDRESS)
			snprintf(place, sizeof(place), "%p: ", bytes + at);
		else if (prefix_type == DUMP_PREFIX_OFFSET)
			snprintf(place, sizeof(place), "%.8zx: ", at);
		__profring_printk_write(site, (unsigned long)prefix, (unsigned long)place,
					(unsigned long)row, 0, 0);
	}
	if (log)
		print_hex_dump(KERN_DEBUG, prefix, prefix_type, row_size, group_size, bytes, size,
			       ascii);
}

#undef print_hex_dump_debug
#define print_hex_dump_debug(prefix, ...)                                           \
	({                                                                          \
		struct profring_printk_site *__site =                               \
			__profring_printk_site("%s%s%s", PROFRING_PRINTK_WORDS, 3); \
		struct _ddebug *__log = __profring_wants_log(                       \
			__builtin_constant_p(prefix) ? prefix : "hexdump", true);   \
		if (__log || __profring_printk_enabled(__site))                     \
			__profring_hex_dump(__site, __log, prefix, __VA_ARGS__);    \
	})

#endif /* PROFRING_DISABLE */
#endif /* _PROFRING_DEBUG_PRINTK_H */
