// SPDX-License-Identifier: GPL-2.0
/*
 * Probes for the kernel's busiest tracepoints, made from the kernel's own headers as a driver's are
 * from its header.  So their signatures and their records follow each kernel by themselves.
 */
#include <linux/binfmts.h>
#include <linux/blkdev.h>
#include <linux/blktrace_api.h>
#include <linux/buffer_head.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/perf_event.h>
#include <linux/sched/numa_balancing.h>
#include <linux/tick.h>
#include <asm/syscall.h>

#include "compat.h"
#include "tracepoint.h"

/*
 * The probes of the other tracepoints in these headers are compiled and dropped: the NUMA ones call
 * what is not exported, and workqueue_queue_work reads these private structures.
 */
struct worker_pool {
	int cpu;
};

struct workqueue_struct {
	char name[16];
};

struct pool_workqueue {
	struct worker_pool *pool;
	struct workqueue_struct *wq;
};

/* A kernel may lack any of these, which then stay zeros. */
/* clang-format off */
#define EACH_TRACEPOINT(_) \
	_(sched_switch) _(sched_waking) _(sched_wakeup) _(sched_wakeup_new) \
	_(sched_migrate_task) _(sched_wake_idle_without_ipi) _(sched_pi_setprio) \
	_(sched_process_fork) _(sched_prepare_exec) _(sched_process_exec) \
	_(sched_process_exit) _(sched_process_free) _(sched_process_wait) \
	_(sched_process_hang) _(sched_wait_task) _(sched_stat_runtime) _(sched_stat_wait) \
	_(sched_stat_sleep) _(sched_stat_iowait) _(sched_stat_blocked) _(sched_kthread_stop) \
	_(sched_kthread_stop_ret) _(sched_kthread_work_queue_work) \
	_(sched_kthread_work_execute_start) _(sched_kthread_work_execute_end) \
	_(sched_skip_vma_numa) \
	_(irq_handler_entry) _(irq_handler_exit) _(softirq_raise) _(softirq_entry) \
	_(softirq_exit) _(tasklet_entry) _(tasklet_exit) \
	_(timer_init) _(timer_start) _(timer_cancel) _(timer_expire_entry) \
	_(timer_expire_exit) _(timer_base_idle) _(hrtimer_init) _(hrtimer_setup) \
	_(hrtimer_start) _(hrtimer_start_expired) _(hrtimer_rearm) _(hrtimer_cancel) \
	_(hrtimer_expire_entry) _(hrtimer_expire_exit) _(itimer_state) _(itimer_expire) \
	_(tick_stop) \
	_(workqueue_activate_work) _(workqueue_execute_start) _(workqueue_execute_end) \
	_(block_bio_queue) _(block_bio_backmerge) _(block_bio_frontmerge) \
	_(block_bio_bounce) _(block_bio_remap) _(block_bio_complete) _(block_split) \
	_(block_getrq) _(block_sleeprq) _(block_plug) _(block_unplug) _(block_io_start) \
	_(block_io_done) _(block_rq_insert) _(block_rq_issue) _(block_rq_merge) \
	_(block_rq_requeue) _(block_rq_remap) _(block_rq_complete) _(block_rq_error) \
	_(block_touch_buffer) _(block_dirty_buffer) \
	_(sys_enter) _(sys_exit)
/* clang-format on */

#define DECLARE(id) static struct profring_tracepoint __profring_tracepoint_##id;
#define ADDRESS(id) &__profring_tracepoint_##id,

EACH_TRACEPOINT(DECLARE)
static struct profring_tracepoint *const tracepoints[] = { EACH_TRACEPOINT(ADDRESS) };

/* A tracepoint that cannot be added still comes through a counter. */
int profring_kernel_tracepoints_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		char name[PROFRING_NAME_SIZE], *event = name, *system;
		struct trace_event_file *file;

		if (!tracepoints[i]->probe)
			continue;
		strscpy(name, tracepoints[i]->event.name, sizeof(name));
		system = strsep(&event, ":");
		file = trace_get_event_file(NULL, system, event);
		if (IS_ERR(file))
			continue;
		/* The event is built in, so it needs no reference. */
		tracepoints[i]->call = file->event_call;
		trace_put_event_file(file);
		profring_tracepoint_add(tracepoints[i]);
	}
	return 0;
}

void profring_kernel_tracepoints_exit(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++)
		profring_tracepoint_remove(tracepoints[i]);
}

/*
 * The headers are read as if to create the tracepoints, but define none.  What ftrace, perf and BPF
 * make of them is static, and is dropped once nothing marks it as used.
 */
#undef CONFIG_DEBUG_INFO_BTF
#undef early_initcall
#undef __used
#define early_initcall(function) static __maybe_unused void *__unused_##function = function;
#define __used __maybe_unused

#define PROFRING_KERNEL_TRACEPOINTS
#define CREATE_TRACE_POINTS
/* NOLINTBEGIN(readability-duplicate-include): each of the kernel's headers undoes it */
#include "no_tracepoints.h"
#include <trace/events/block.h>
#include "no_tracepoints.h"
#include <trace/events/irq.h>
#include "no_tracepoints.h"
#include <trace/events/sched.h>
#include "no_tracepoints.h"
#include <trace/events/timer.h>
#include "no_tracepoints.h"
#include <trace/events/workqueue.h>
/* This header comes last, since it leaves TRACE_INCLUDE_FILE defined. */
#include "no_tracepoints.h"
#include <trace/events/syscalls.h>
/* NOLINTEND(readability-duplicate-include) */
