/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the next tracepoint header from defining its tracepoints.  Each such header makes
 * <linux/tracepoint.h> restore these macros, so this file is included before each.
 */
#undef DEFINE_TRACE
#undef DEFINE_TRACE_FN
#undef DEFINE_TRACE_SYSCALL

#include <linux/tracepoint.h>

#undef DEFINE_TRACE
#undef DEFINE_TRACE_FN
#undef DEFINE_TRACE_SYSCALL
#define DEFINE_TRACE(...)
#define DEFINE_TRACE_FN(...)
#define DEFINE_TRACE_SYSCALL(...)
