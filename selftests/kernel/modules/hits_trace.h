/* SPDX-License-Identifier: GPL-2.0 */
/* The probe's direct tracepoints. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM hits

#if !defined(HITS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define HITS_TRACE_H

#include <linux/tracepoint.h>

#include "probe_abi.h"

/* clang-format off */
DECLARE_EVENT_CLASS(hit,
	TP_PROTO(u64 seq, u8 context, u32 size),
	TP_ARGS(__perf_count(seq), context, size),
	TP_STRUCT__entry(
		__field(u8, context)
		__field(u64, seq)
		__dynamic_array(u8, bytes, size)
	),
	/* Only the first byte is set, so the rest must come out as zeros. */
	TP_fast_assign(
		__entry->context = context;
		__entry->seq = seq;
		if (size)
			*(u8 *)__get_dynamic_array(bytes) = probe_byte(seq, 0);
	),
	TP_printk("context=%u seq=%llu", __entry->context, __entry->seq)
);

DEFINE_EVENT(hit, probe_hit, TP_PROTO(u64 seq, u8 context, u32 size), TP_ARGS(seq, context, size));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE hits_trace
#include <trace/define_trace.h>
