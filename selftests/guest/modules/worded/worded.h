/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM worded

#if !defined(WORDED_H) || defined(TRACE_HEADER_MULTI_READ)
#define WORDED_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(worded_step,
	TP_PROTO(const char *step, u16 port),
	TP_ARGS(step, port),
	TP_STRUCT__entry(__field(const char *, step) __field(u16, port) __field(u32, wide)),
	TP_fast_assign(__entry->step = step; __entry->port = (__force u16)htons(port);
		       __entry->wide = (__force u32)htonl(port);),
	TP_printk("step=%s port=%u wide=%u", __entry->step, ntohs((__force __be16)__entry->port),
		  be32_to_cpu((__force __be32)__entry->wide))
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE worded
#include <trace/define_trace.h>
