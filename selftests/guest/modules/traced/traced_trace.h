/* SPDX-License-Identifier: GPL-2.0 */
/* A tracepoint in the same system as the driver's profring events. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM traced

#if !defined(TRACED_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TRACED_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(traced_point,
	TP_PROTO(u32 count),
	TP_ARGS(count),
	TP_STRUCT__entry(__field(u32, count)),
	TP_fast_assign(__entry->count = count;),
	TP_printk("count=%u", __entry->count)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE traced_trace
#include <trace/define_trace.h>
