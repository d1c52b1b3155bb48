// SPDX-License-Identifier: GPL-2.0
/* Code that compiles only where the kernel has a feature.  features.mk tries each part alone. */
#include <linux/hrtimer.h>
#include <linux/kmsg_dump.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/sysrq.h>
#include <linux/trace_events.h>

#ifdef TRY_PANIC_NOTIFIER_H
#include <linux/panic_notifier.h>
#endif
#ifdef TRY_ERROR_DETECTOR_WARN
#include <trace/events/error_report.h>
static_assert(ERROR_DETECTOR_WARN >= 0);
#endif

static inline void try_feature(void)
{
#ifdef TRY_FILE_OPEN_ROOT_MNT
	(void)file_open_root_mnt;
#endif
#ifdef TRY_DYNAMIC_EVENT_FLAG
	(void)TRACE_EVENT_FL_DYNAMIC;
#endif
#ifdef TRY_KMSG_DUMP_ITER
	(void)sizeof(struct kmsg_dump_iter);
#endif
#ifdef TRY_KMSG_DUMP_DETAIL
	(void)sizeof(struct kmsg_dump_detail);
#endif
#ifdef TRY_SYSRQ_KEY_U8
	(void)(struct sysrq_key_op){ .handler = (void (*)(u8))NULL };
#endif
#ifdef TRY_HRTIMER_SETUP
	(void)hrtimer_setup;
#endif
#ifdef TRY_KREALLOC_ARRAY
	kfree(krealloc_array(NULL, 1, 1, GFP_KERNEL));
#endif
#ifdef TRY_VM_FLAGS_SET
	(void)vm_flags_set;
#endif
#ifdef TRY_PERF_PARANOID_ANY
	(void)perf_paranoid_any;
#endif
#ifdef TRY_PERF_ALLOW_WITHOUT_ATTR
	perf_allow_kernel();
#endif
#ifdef TRY_UTASK_AUPROBE
	(void)current->utask->auprobe;
#endif
}
