// SPDX-License-Identifier: GPL-2.0
/* Clocks, hardware events and tracepoints: kernel counters whose overflows become samples. */
#include <linux/sched/task.h>

#include "compat.h"
#include "counter.h"
#include "permission.h"
#include "sample.h"
#include "session.h"
#include "writer.h"

/* The default of kernel.perf_event_max_sample_rate.  perf throttles to the real one. */
#define MAX_FREQUENCY 100000

struct throttle_record {
	struct perf_event_header header;
	u64 time, id, stream_id;
	struct {
		u32 pid, tid;
		u64 time;
		u32 cpu, reserved;
		u64 id;
	} trailer;
};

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
	return profring_may_sample(attr, false);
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
	const struct profring_filter *filter;
	const void *raw = NULL;
	size_t size = 0;

	if (source->attr.type == PERF_TYPE_TRACEPOINT) {
		raw = data->raw->frag.data;
		size = data->raw->frag.size;
	} else if (current->flags & PF_VCPU && (in_nmi() || hardirq_count())) {
		/*
		 * The interrupt ended a guest's run, and @regs are only those of KVM's exit path.
		 */
		origin = (struct profring_origin){ .period = data->period, .guest = true };
	} else if (origin.kernel_ip && source->attr.exclude_kernel) {
		/* A hardware counter may skid into the kernel. */
		return;
	}
	if (READ_ONCE(source->off))
		return;
	/* Only a tracepoint has a filter.  perf's buffer goes on past the data's last word. */
	filter = rcu_dereference_raw(source->filter);
	if (!filter || profring_filter_accepts(filter, raw, raw + PROFRING_TRACEPOINT_OFFSET,
					       size - PROFRING_TRACEPOINT_OFFSET))
		profring_sample_write(tap, &origin, raw, size);
}

/* As perf's own record, which goes only to a counter that has a perf ring. */
static void write_throttle(struct profring_tap *tap)
{
	struct profring_cursor *cursor = tap->cursor;
	struct throttle_record *record;
	u64 id = tap->id, time;

	profring_cursor_enter(cursor);
	record = profring_writer_claim(profring_ring_of(cursor), sizeof(*record), 0, &time);
	if (record)
		*record = (struct throttle_record){
			.header = { .type = PERF_RECORD_THROTTLE, .size = sizeof(*record) },
			.time = time,
			.id = id,
			.stream_id = id,
			.trailer = { .time = time, .cpu = tap->cpu, .id = id },
		};
	profring_cursor_leave(cursor);
}

static void overflow(struct perf_event *counter, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct profring_source *source = profring_perf_handler_context(counter);
	struct profring_tap *tap;

	preempt_disable_notrace();
	tap = raw_cpu_ptr(source->taps);
	if (profring_session_running(source->session) && tap->cursor) {
		write_sample(tap, data, regs);
		if (source->throttle_records && profring_perf_throttled(counter))
			write_throttle(tap);
	}
	preempt_enable_notrace();
}

/*
 * A counter counts from its creation, and overflow() waits for the session to start.  Enabling the
 * counter later would miss the copies that children had inherited by then.
 */
static struct perf_event *create(struct profring_source *source, int cpu, struct task_struct *task)
{
	struct perf_event_attr attr = source->attr;
	struct perf_event *counter;

	/*
	 * perf is to prepare nothing for a sample but its period and a tracepoint's data.  It is
	 * told of a user stack only so that it refuses a tracepoint where copying one is unsafe.
	 */
	attr.sample_type &= PERF_SAMPLE_PERIOD;
	if (attr.type == PERF_TYPE_TRACEPOINT)
		attr.sample_type |=
			PERF_SAMPLE_RAW | (source->attr.sample_type & PERF_SAMPLE_STACK_USER);
	attr.sample_regs_user = 0;
	attr.sample_stack_user = 0;
	if (!task) {
		attr.inherit = 0;
		attr.enable_on_exec = 0;
	}
	attr.disabled = attr.enable_on_exec;
	counter = perf_event_create_kernel_counter(&attr, cpu, task, overflow, source);
	if (IS_ERR(counter) || profring_perf_can_interrupt(counter))
		return counter;
	perf_event_release_kernel(counter);
	return ERR_PTR(-EOPNOTSUPP);
}

static bool is_hardware(const struct profring_source *source)
{
	return source->attr.type != PERF_TYPE_SOFTWARE && source->attr.type != PERF_TYPE_TRACEPOINT;
}

/*
 * Puts a counter on each online CPU that has a ring and no live counter.  A CPU is passed over if
 * it is going offline, or if it is of a kind that lacks an event which some other CPU has.
 */
int profring_counter_cover_cpus(struct profring_source *source)
{
	bool covered = false;
	unsigned int cpu;
	int err = 0;

	for_each_online_cpu(cpu) {
		struct profring_tap *tap = per_cpu_ptr(source->taps, cpu);
		struct perf_event *counter = tap->counter;

		covered |= !!counter;
		if (!profring_session_ring(source->session, cpu) ||
		    (counter && profring_perf_attached(counter)))
			continue;
		counter = create(source, cpu, NULL);
		if (IS_ERR(counter)) {
			err = PTR_ERR(counter);
			if (err != -ENODEV && err != -ENOENT)
				return err;
			continue;
		}
		if (tap->counter)
			perf_event_release_kernel(tap->counter);
		tap->counter = counter;
		covered = true;
	}
	return covered ? 0 : err;
}

static int add_thread_counter(struct profring_source *source, int cpu, struct task_struct *task)
{
	struct perf_event *counter;
	u32 index;
	int err;

	if (profring_perf_task_has(task, cpu, source))
		return -EEXIST;
	counter = create(source, cpu, task);
	if (IS_ERR(counter))
		return PTR_ERR(counter);
	err = xa_alloc(&source->threads, &index, counter, xa_limit_32b, GFP_KERNEL_ACCOUNT);
	if (err)
		perf_event_release_kernel(counter);
	return err;
}

/* Whether perf gives the source's event to one PMU on every CPU.  It is asked CPU by CPU. */
static bool has_one_pmu(const struct profring_source *source)
{
	struct perf_event_attr attr = source->attr;
	const struct pmu *pmu = NULL;
	unsigned int cpu;

	attr.sample_type = 0;
	attr.inherit = 0;
	attr.enable_on_exec = 0;
	attr.disabled = 1;
	for_each_present_cpu(cpu) {
		struct perf_event *counter =
			perf_event_create_kernel_counter(&attr, cpu, current, NULL, NULL);
		bool same;

		if (IS_ERR(counter))
			return false;
		pmu = pmu ?: profring_perf_pmu(counter);
		same = pmu == profring_perf_pmu(counter);
		perf_event_release_kernel(counter);
		if (!same)
			return false;
	}
	return true;
}

/*
 * A counter belongs to one PMU, and counts only on that kind of core.  Where there are several
 * kinds, a thread needs a counter on each CPU, and may have inherited just some of those.
 */
static int attach_thread(struct profring_source *source, struct task_struct *task)
{
	int err = -ENOENT;
	unsigned int cpu;

	if (!source->core_kinds)
		source->core_kinds = !is_hardware(source) || has_one_pmu(source) ? 1 : 2;
	if (source->core_kinds == 1)
		return add_thread_counter(source, -1, task);

	for_each_present_cpu(cpu) {
		int added = add_thread_counter(source, cpu, task);

		if (added && added != -ENOENT && added != -EEXIST)
			return added;
		if (err && added != -ENOENT)
			err = added;
	}
	return err;
}

int profring_counter_attach(struct profring_source *source, pid_t tid)
{
	int err = profring_may_sample(&source->attr, tid == PROFRING_ALL_TASKS);
	struct task_struct *task;

	if (err)
		return err;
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
