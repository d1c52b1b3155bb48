// SPDX-License-Identifier: GPL-2.0
/*
 * Brings any tracepoint to the black box.  Each gets an entry in the registry, as a direct one has,
 * and a counter on each CPU whose handler writes the hit as a dense record.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include "blackbox.h"
#include "box_counter.h"
#include "compat.h"
#include "globs.h"
#include "oops.h"
#include "output.h"
#include "tracefs.h"
#include "tracepoint.h"

/**
 * struct box_counter - one tracepoint
 * @tracepoint: its part in the registry
 * @node: in the list of all
 * @module: the one that has the tracepoint, or NULL
 * @name: "system:event"
 * @counters: by CPU
 */
struct box_counter {
	struct profring_tracepoint tracepoint;
	struct list_head node;
	struct module *module;
	char name[PROFRING_NAME_SIZE];
	struct perf_event *counters[];
};

/* Taken before the registry's lock. */
static DEFINE_MUTEX(counters_lock);
static LIST_HEAD(all);
static bool is_ready;
static enum cpuhp_state hotplug_state;

static void overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct box_counter *counter = profring_perf_handler_context(event);

	preempt_disable_notrace();
	/* Logging the box must not fill the box with its own lines. */
	if (!profring_oops_is_logging() || strcmp(counter->name, PROFRING_LOG_EVENT))
		profring_tracepoint_write(&counter->tracepoint, data->raw->frag.data,
					  data->raw->frag.size, instruction_pointer(regs));
	preempt_enable_notrace();
}

/*
 * A counter holds its tracepoint's module, which could then never be unloaded.  So that reference is
 * dropped at once, and is taken back just for the release, which comes before the module goes.
 */
static void release(struct box_counter *counter, unsigned int cpu)
{
	if (!counter->counters[cpu])
		return;
	__module_get(counter->module);
	perf_event_release_kernel(counter->counters[cpu]);
	counter->counters[cpu] = NULL;
}

static int cover_cpus(struct box_counter *counter)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = counter->tracepoint.call->event.type,
		.sample_period = 1,
		/* With the period, a hit that has a count overflows only once. */
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
	};
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		struct perf_event *event = counter->counters[cpu];

		if (event && profring_perf_attached(event))
			continue;
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, counter);
		if (event == ERR_PTR(-ENODEV))
			continue;
		if (IS_ERR(event))
			return PTR_ERR(event);
		module_put(counter->module);
		release(counter, cpu);
		counter->counters[cpu] = event;
	}
	return 0;
}

/* What the box holds of the tracepoint stays. */
static void destroy(struct box_counter *counter)
{
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++)
		release(counter, cpu);
	profring_tracepoint_remove(&counter->tracepoint);
	list_del(&counter->node);
	/* Another tracer may keep the tracepoint on, and then perf waits for no handler. */
	synchronize_rcu_expedited();
	kfree(counter);
}

static int create(const char *name, struct trace_event_call *call)
{
	struct box_counter *counter =
		kzalloc(struct_size(counter, counters, nr_cpu_ids), GFP_KERNEL);
	int err;

	if (!counter)
		return -ENOMEM;
	strscpy(counter->name, name, sizeof(counter->name));
	counter->module = profring_call_module(call);
	counter->tracepoint.event.name = counter->name;
	counter->tracepoint.call = call;
	err = profring_tracepoint_add(&counter->tracepoint);
	if (err) {
		kfree(counter);
		/* The tracepoint is direct, or has its counters. */
		return err == -EEXIST ? 0 : err;
	}
	list_add(&counter->node, &all);
	err = cover_cpus(counter);
	if (err)
		destroy(counter);
	return err;
}

static void offer(const char *name)
{
	char system[PROFRING_NAME_SIZE], *event = system;
	struct trace_event_file *file;
	int err;

	if (!profring_globs_want_tracepoint(name) || strscpy(system, name, sizeof(system)) < 0)
		return;
	strsep(&event, ":");
	file = event ? trace_get_event_file(NULL, system, event) : ERR_PTR(-EINVAL);
	/* The tracepoint's module is going. */
	if (IS_ERR(file))
		return;
	err = create(name, file->event_call);
	trace_put_event_file(file);
	if (err)
		pr_warn("profring: the black box misses %s: error %d\n", name, err);
}

void profring_box_counters_sync(void)
{
	struct box_counter *counter, *next;
	int err = 0;

	mutex_lock(&counters_lock);
	list_for_each_entry_safe(counter, next, &all, node)
		if (!is_ready || !profring_globs_want_tracepoint(counter->name))
			destroy(counter);
	if (is_ready && profring_globs_name_a_system())
		err = profring_tracefs_for_each(offer);
	mutex_unlock(&counters_lock);
	if (err)
		pr_warn("profring: the black box cannot list the tracepoints: error %d\n", err);
}

static void cover_new_cpus(struct work_struct *work)
{
	struct box_counter *counter;

	mutex_lock(&counters_lock);
	list_for_each_entry(counter, &all, node)
		if (cover_cpus(counter))
			pr_warn("profring: the black box misses %s on a new CPU\n", counter->name);
	mutex_unlock(&counters_lock);
}

static DECLARE_WORK(coverer, cover_new_cpus);

/* Creating a counter may take the hotplug lock, so it has to wait until this is over. */
static int cpu_came_online(unsigned int cpu)
{
	queue_work(system_highpri_wq, &coverer);
	return 0;
}

static int module_came(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_COMING && ((struct module *)module)->num_trace_events)
		profring_box_counters_sync();
	return NOTIFY_OK;
}

static int module_goes(struct notifier_block *block, unsigned long state, void *module)
{
	struct box_counter *counter, *next;

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&counters_lock);
	list_for_each_entry_safe(counter, next, &all, node)
		if (counter->module == module)
			destroy(counter);
	mutex_unlock(&counters_lock);
	return NOTIFY_OK;
}

/* The kernel adds and removes a module's tracepoints and trace events at priorities 0 and 1. */
static struct notifier_block after_coming = { .notifier_call = module_came, .priority = -1 };
static struct notifier_block before_going = { .notifier_call = module_goes, .priority = 2 };

int profring_box_counters_init(void)
{
	int state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "profring:box", cpu_came_online,
					      NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	register_module_notifier(&before_going);
	register_module_notifier(&after_coming);
	WRITE_ONCE(is_ready, true);
	profring_globs_sync();
	return 0;
}

void profring_box_counters_exit(void)
{
	WRITE_ONCE(is_ready, false);
	unregister_module_notifier(&after_coming);
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_work_sync(&coverer);
	profring_box_counters_sync();
	unregister_module_notifier(&before_going);
}
