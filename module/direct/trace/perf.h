/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes a probe from each TRACE_EVENT, which fills a record in a ring with the event's own
 * TP_fast_assign().
 *
 * <trace/define_trace.h> reads a tracepoint header once for each consumer.  producer.mk puts this
 * file ahead of the kernel's <trace/perf.h>, so that the header is read once more, with the macros
 * for fields as perf has left them.  The tracepoints and the other consumers' probes do not change.
 */
#include_next <trace/perf.h>

#if defined(CONFIG_PERF_EVENTS) && !defined(PROFRING_DISABLE)

#include <linux/profring_tracepoint.h>

/* clang-format off */

/* Older kernels copy a string to its end, even if it has grown since it was measured. */
#ifndef __STAGE5_STRING_SRC_H
#undef __assign_str
#define __assign_str(field, source)								\
	strscpy(__get_str(field), (const char *)(source) ?: "(null)",				\
		__get_dynamic_array_len(field));
#endif

/*
 * The names entry, __data_offsets, __count and __task are those that the kernel's macros use.  The
 * entry's common fields lie over the record's header, and nothing assigns to them.
 */
#undef __PROFRING_PROBE
#define __PROFRING_PROBE(class, is_held, proto, args, tstruct, assign)				\
static inline bool __profring_is_counted_##class(void)						\
{												\
	return profring_text_counts(__stringify(args) __stringify(assign));			\
}												\
static notrace __maybe_unused void profring_probe_##class(void *__data, proto)			\
{												\
	struct trace_event_data_offsets_##class __maybe_unused __data_offsets;			\
	const bool __is_counted = __profring_is_counted_##class();				\
	struct trace_event_raw_##class *entry __maybe_unused;					\
	struct task_struct *__task = NULL;							\
	struct profring_handle __handle = {};						\
	u64 __count = 1;									\
	size_t __bytes = (u32)trace_event_get_offsets_##class(&__data_offsets, args);		\
												\
	__bytes += sizeof(*entry) - PROFRING_TRACEPOINT_OFFSET;					\
	__bytes = __is_counted ? ALIGN(__bytes, 8) + sizeof(__count) : ALIGN(__bytes, 4);	\
	if (!__profring_open_hit(&__handle, __data, __task, __bytes, _RET_IP_, is_held))	\
		return;										\
	__profring_clear(__handle.addr, __bytes);						\
	entry = __handle.addr - PROFRING_TRACEPOINT_OFFSET;					\
	tstruct											\
	{ assign; }										\
	if (__is_counted)									\
		memcpy(__handle.addr + __bytes - sizeof(__count), &__count, sizeof(__count));	\
	__profring_close(&__handle);								\
}

#undef DECLARE_EVENT_CLASS
#define DECLARE_EVENT_CLASS(class, proto, args, tstruct, assign, print)				\
	__PROFRING_PROBE(class, PROFRING_TRACEPOINTS_HOLD, PARAMS(proto), PARAMS(args),		\
			 PARAMS(tstruct), PARAMS(assign))

#undef DECLARE_EVENT_SYSCALL_CLASS
#define DECLARE_EVENT_SYSCALL_CLASS(class, proto, args, tstruct, assign, print)			\
	__PROFRING_PROBE(class, false, PARAMS(proto), PARAMS(args), PARAMS(tstruct),		\
			 PARAMS(assign))

/* profring.ko keeps a list of its own, and finds the kernel's description by name. */
#undef __PROFRING_TRACEPOINT
#ifdef PROFRING_KERNEL_TRACEPOINTS
#define __PROFRING_TRACEPOINT(id, ...)								\
static struct profring_tracepoint __profring_tracepoint_##id __maybe_unused = { __VA_ARGS__ };
#else
#define __PROFRING_TRACEPOINT(id, ...)								\
static struct profring_tracepoint __profring_tracepoint_##id __used = {				\
	.descriptor.tracepoint.name = __PROFRING_NAME(#id),					\
	.descriptor.layout = PROFRING_LAYOUT_VERSION,						\
	.descriptor.kind = PROFRING_DESCRIBES_TRACEPOINT,					\
	.call = &event_##id,									\
	__VA_ARGS__										\
};												\
asm(__PROFRING_LIST("__profring_tracepoint_" #id));
#endif

#undef DEFINE_EVENT
#define DEFINE_EVENT(class, id, proto, tp_args)							\
	__PROFRING_TRACEPOINT(id, .event.name = __stringify(TRACE_SYSTEM) ":" #id,		\
			      .probe = profring_probe_##class,					\
			      .is_counted = __profring_is_counted_##class)

#undef DEFINE_EVENT_PRINT
#define DEFINE_EVENT_PRINT(class, id, proto, args, print)					\
	DEFINE_EVENT(class, id, PARAMS(proto), PARAMS(args))

/* clang-format on */

#include TRACE_INCLUDE(TRACE_INCLUDE_FILE)

#endif
