/* SPDX-License-Identifier: GPL-2.0 */
/* A tracepoint of each form, and a field of each kind. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM unedited

#if !defined(UNEDITED_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define UNEDITED_TRACE_H

#include <linux/tracepoint.h>
#include <linux/version.h>

/* clang-format off */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 10, 0)
#define assign_text(field, source) __assign_str(field, source)
#else
#define assign_text(field, source) __assign_str(field)
#endif

DECLARE_EVENT_CLASS(number,
	TP_PROTO(int n),
	TP_ARGS(n),
	TP_STRUCT__entry(__field(int, n)),
	TP_fast_assign(__entry->n = n;),
	TP_printk("n=%d", __entry->n)
);

DEFINE_EVENT(number, unedited_state, TP_PROTO(int n), TP_ARGS(n));
DEFINE_EVENT_CONDITION(number, unedited_odd, TP_PROTO(int n), TP_ARGS(n), TP_CONDITION(n & 1));
DEFINE_EVENT_PRINT(number, unedited_hex, TP_PROTO(int n), TP_ARGS(n),
	TP_printk("n=%#x", __entry->n));

DECLARE_EVENT_CLASS(kinds,
	TP_PROTO(int n, const char *text, const unsigned long *mask),
	TP_ARGS(__perf_count(n), text, mask),
	TP_STRUCT__entry(
		__field(s8, tiny)
		__field(u64, wide)
		__array(s16, triple, 3)
		__string(text, text)
		__dynamic_array(u16, list, n % 7)
		__bitmask(mask, 8)
	),
	TP_fast_assign(
		int i;

		__entry->tiny = -n;
		__entry->wide = ~0ULL / n;
		for (i = 0; i < 3; i++)
			__entry->triple[i] = i - n;
		assign_text(text, text);
		for (i = 0; i < n % 7; i++)
			((u16 *)__get_dynamic_array(list))[i] = n + i;
		__assign_bitmask(mask, mask, 8);
	),
	TP_printk("tiny=%d wide=%llu first=%d text=%s list=%s mask=%s", __entry->tiny,
		  __entry->wide, __entry->triple[0], __get_str(text),
		  __print_hex(__get_dynamic_array(list), __get_dynamic_array_len(list)),
		  __get_bitmask(mask))
);

DEFINE_EVENT(kinds, unedited_kinds,
	TP_PROTO(int n, const char *text, const unsigned long *mask), TP_ARGS(n, text, mask));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
