/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints through which perf, ftrace and BPF get the payload. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ring_bench

#if !defined(RING_BENCH_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RING_BENCH_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(bench_payload,
	TP_PROTO(const void *data, u32 size),
	TP_ARGS(data, size),
	TP_STRUCT__entry(__dynamic_array(u8, data, size)),
	TP_fast_assign(memcpy(__get_dynamic_array(data), data, size);),
	TP_printk("%u bytes", __get_dynamic_array_len(data))
);

TRACE_EVENT(bench_typed,
	TP_PROTO(u64 address, u32 index, u32 length),
	TP_ARGS(address, index, length),
	TP_STRUCT__entry(__field(u64, address) __field(u32, index) __field(u32, length)),
	TP_fast_assign(__entry->address = address; __entry->index = index;
		       __entry->length = length;),
	TP_printk("%llx %u %u", __entry->address, __entry->index, __entry->length)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE ring_bench_trace
#include <trace/define_trace.h>
