// SPDX-License-Identifier: GPL-2.0
/* Clocks, hardware events and tracepoints: kernel counters whose overflows become samples. */
#include <linux/capability.h>
#include <linux/sched/task.h>
#include <linux/security.h>

#include "counter.h"
#include "filter.h"
#include "sample.h"
#include "session.h"

/* The default of kernel.perf_event_max_sample_rate.  perf throttles to the real one. */
#define MAX_FREQUENCY 100000

/*
 * Takes from the reader's attr what selects a counter.  A kernel counter skips the checks of the
 * system call, so nothing else is let through.
 */
int profring_counter_check(struct perf_event_attr *attr, const struct perf_event_attr *asked)
{
	if (asked->type > PERF_TYPE_RAW || asked->precise_ip)
		return -EOPNOTSUPP;
	if ((s64)asked->sample_period <= 0 || (asked->freq && asked->sample_freq > MAX_FREQUENCY))
		return -EINVAL;
	attr->size = sizeof(*attr);
	attr->type = asked->type;
	attr->config = asked->config;
	attr->config1 = asked->config1;
	attr->config2 = asked->config2;
	attr->sample_period = asked->sample_period;
	attr->freq = asked->freq;
	attr->inherit = asked->inherit;
	attr->enable_on_exec = asked->enable_on_exec;
	attr->exclude_user = asked->exclude_user;
	attr->exclude_kernel = asked->exclude_kernel;
	attr->exclude_hv = asked->exclude_hv;
	attr->exclude_idle = asked->exclude_idle;
	attr->exclude_host = asked->exclude_host;
	attr->exclude_guest = asked->exclude_guest;
	return perfmon_capable() ? security_locked_down(LOCKDOWN_PERF) : -EACCES;
}

static void write_sample(struct profring_tap *tap, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	const struct profring_source *source = tap->source;
	struct profring_origin origin = {
		.ip = instruction_pointer(regs),
		.kernel_ip = user_mode(regs) ? 0 : instruction_pointer(regs),
		.regs = regs,
		.period = data->period,
	};
	const void *raw = NULL;
	size_t size = 0;

	/* A hardware counter may skid into the kernel. */
	if (origin.kernel_ip && source->attr.exclude_kernel &&
	    source->attr.type != PERF_TYPE_TRACEPOINT)
		return;
	if (source->attr.type == PERF_TYPE_TRACEPOINT) {
		raw = data->raw->frag.data;
		size = data->raw->frag.size;
	}
	if (!source->tests || profring_filter_accepts(source->tests, raw, size))
		profring_sample_write(tap, &origin, raw, size);
}

static void overflow(struct perf_event *counter, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct profring_source *source = counter->overflow_handler_context;
	struct profring_tap *tap;

	preempt_disable_notrace();
	tap = raw_cpu_ptr(source->taps);
	if (profring_session_running(source->session) && tap->stream.cursor)
		write_sample(tap, data, regs);
	preempt_enable_notrace();
}

/*
 * A counter counts from its birth, and overflow() waits for the session to start: enabling it
 * later would miss the children that it had by then.
 */
static struct perf_event *create(struct profring_source *source, int cpu, struct task_struct *task)
{
	struct perf_event_attr attr = source->attr;

	/* perf is to prepare nothing for a sample but its period and a tracepoint's data. */
	attr.sample_type &= PERF_SAMPLE_PERIOD;
	if (attr.type == PERF_TYPE_TRACEPOINT)
		attr.sample_type |= PERF_SAMPLE_RAW;
	attr.sample_regs_user = 0;
	attr.sample_stack_user = 0;
	if (!task) {
		attr.inherit = 0;
		attr.enable_on_exec = 0;
	}
	attr.disabled = attr.enable_on_exec;
	return perf_event_create_kernel_counter(&attr, cpu, task, overflow, source);
}

/* A CPU that goes offline takes its counters out of their context for good. */
static bool counts(const struct perf_event *counter)
{
	return counter && READ_ONCE(counter->attach_state) & PERF_ATTACH_CONTEXT;
}

/* Puts a counter on each online CPU that has a ring and no live one. */
int profring_counter_cover_cpus(struct profring_source *source)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		struct profring_tap *tap = per_cpu_ptr(source->taps, cpu);
		struct perf_event *counter;

		if (!profring_session_ring(source->session, cpu) || counts(tap->counter))
			continue;
		counter = create(source, cpu, NULL);
		if (IS_ERR(counter)) {
			/* perf lets go of a CPU a little before it is offline. */
			if (PTR_ERR(counter) == -ENODEV && !cpu_active(cpu))
				continue;
			return PTR_ERR(counter);
		}
		if (tap->counter)
			perf_event_release_kernel(tap->counter);
		tap->counter = counter;
	}
	return 0;
}

/*
 * perf may swap the contexts of two tasks that inherited from the same counter, so look both at
 * the task that it was made for and at the one that has it now.
 */
static bool serves(const struct perf_event *counter, const struct task_struct *task)
{
	return counter->hw.target == task || READ_ONCE(counter->ctx->task) == task;
}

static bool is_counted(struct profring_source *source, const struct task_struct *task)
{
	struct perf_event *counter, *child;
	unsigned long index;
	bool found = false;

	xa_for_each(&source->threads, index, counter) {
		mutex_lock(&counter->child_mutex);
		found = serves(counter, task);
		list_for_each_entry(child, &counter->child_list, child_list)
			found |= serves(child, task);
		mutex_unlock(&counter->child_mutex);
		if (found)
			break;
	}
	return found;
}

static int attach_thread(struct profring_source *source, struct task_struct *task)
{
	struct perf_event *counter;
	u32 index;
	int err;

	if (is_counted(source, task))
		return -EEXIST;
	counter = create(source, -1, task);
	if (IS_ERR(counter))
		return PTR_ERR(counter);
	err = xa_alloc(&source->threads, &index, counter, xa_limit_32b, GFP_KERNEL_ACCOUNT);
	if (err)
		perf_event_release_kernel(counter);
	return err;
}

int profring_counter_attach(struct profring_source *source, pid_t tid)
{
	struct task_struct *task;
	int err;

	if (!perfmon_capable())
		return -EACCES;
	if (source->all_tasks)
		return -EEXIST;
	if (tid == PROFRING_ALL_TASKS) {
		if (!xa_empty(&source->threads))
			return -EEXIST;
		err = profring_counter_cover_cpus(source);
		if (err)
			profring_counter_release(source);
		source->all_tasks = !err;
		return err;
	}

	rcu_read_lock();
	task = get_pid_task(find_vpid(tid), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return -ESRCH;
	err = attach_thread(source, task);
	put_task_struct(task);
	return err;
}

/* The source may be freed after a grace period. */
void profring_counter_release(struct profring_source *source)
{
	struct perf_event *counter;
	unsigned long index;
	unsigned int cpu;

	source->all_tasks = false;
	for_each_possible_cpu(cpu) {
		struct profring_tap *tap = per_cpu_ptr(source->taps, cpu);

		if (tap->counter)
			perf_event_release_kernel(tap->counter);
		tap->counter = NULL;
	}
	xa_for_each(&source->threads, index, counter)
		perf_event_release_kernel(counter);
	xa_destroy(&source->threads);
}
