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
	TP_STRUCT__entry(__field(const char *, step) __field(__be16, port) __field(__be32, wide)),
	TP_fast_assign(__entry->step = step; __entry->port = htons(port); __entry->wide = htonl(port);),
	TP_printk("step=%s port=%u wide=%u", __entry->step, ntohs(__entry->port),
		  be32_to_cpu(__entry->wide))
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE worded
#include <trace/define_trace.h>
