// SPDX-License-Identifier: GPL-2.0
/* Code that compiles only where the kernel has a feature.  features.mk tries each part alone. */
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#ifdef TRY_PANIC_NOTIFIER_H
#include <linux/panic_notifier.h>
#endif

static inline void try_feature(void)
{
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
