// SPDX-License-Identifier: GPL-2.0
/* The flags that add events to those of -e, narrow what is sampled, or add to what samples hold. */
#include <unistd.h>

#include "capture/offcpu/offcpu.h"
#include "capture/options/cgroups.h"
#include "capture/options/system.h"
#include "capture/session/planner.h"
#include "decode/perf/waits.h"

/* A copy of this size leaves room in a record for a long chain and for the fields of a wait. */
#define MAX_WAIT_STACK (48 << 10)

/* As perf, on x86 from Linux 5.12: the weight comes with the instruction's latency. */
static u64 weight_type(void)
{
#ifdef __x86_64__
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_WEIGHT_STRUCT,
		.exclude_kernel = 1,
	};
	int fd = open_counter(&attr, 0, -1, -1);

	if (fd >= 0 && !close(fd))
		return PERF_SAMPLE_WEIGHT_STRUCT;
#endif
	return PERF_SAMPLE_WEIGHT;
}

/* What applies to the counters that the user has named, and not to those of --off-cpu. */
static void shape_samples(struct event_plan *plan, struct perf_event_attr *attr,
			  const struct session_options *options)
{
	if (options->all_user || options->all_kernel) {
		attr->exclude_kernel = attr->exclude_callchain_kernel = options->all_user;
		attr->exclude_user = options->all_kernel;
	}
	if (options->branches) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = options->branches;
		plan->needs_perf = "branch stacks";
	}
	if (options->data) {
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
		plan->needs_perf = "-d";
	}
	if (options->weight) {
		attr->sample_type |= weight_type();
		plan->needs_perf = "-W";
	}
}

/* Adds @counter under @name. */
static int add_renamed(struct planner *planner, const char *counter, const char *name)
{
	int ret = planner_add(planner, counter);
	struct planned *event = vec_last(&planner->plan->events);

	if (ret)
		return ret;
	replace_text(&event->desc.name, xstrdup(name));
	return 0;
}

static int add_switch_events(struct planner *planner)
{
	int ret = add_renamed(planner, "dummy/period=1/u", "dummy:u");

	vec_last(&planner->plan->events)->attr.context_switch = !ret;
	planner->plan->needs_perf = "--switch-events";
	return ret;
}

/* A user who may read a tracepoint's format may still be refused its samples. */
static bool may_trace(const struct planned *event)
{
	struct perf_event_attr attr = event->attr;
	int fd;

	/* Closing a tracepoint's last counter takes a grace period, which root can be spared. */
	if (!geteuid())
		return true;
	attr.disabled = 1;
	fd = open_counter(&attr, 0, -1, -1);
	return fd >= 0 && !close(fd);
}

/* Returns the id of a direct tracepoint that no event of the plan has taken, or 0. */
static u64 free_direct_id(const struct event_plan *plan, const char *name)
{
	struct event_descs descs = {};
	u64 id = 0;

	vec_for_each(event, &plan->events) {
		if (!strcmp(event->desc.name, name))
			return 0;
	}
	if (!lookup_tracepoints(&descs, name, true, &(struct error){}) && descs.len &&
	    descs.items->direct)
		id = descs.items->config;
	event_descs_free(&descs);
	return id;
}

static int add_off_cpu(struct planner *planner)
{
	struct event_plan *plan = planner->plan;
	size_t first = plan->events.len;

	/* The second counter counts nothing, and gives its event an id. */
	if (add_renamed(planner, "context-switches/period=1/", BLOCKED_EVENT) ||
	    add_renamed(planner, "dummy/period=1/", RUNNABLE_EVENT))
		return -planner->err->code;
	plan->events.items[first].stand_in = free_direct_id(plan, "sched:sched_switch");
	if (cpu_mask_count(&planner->options->cpus))
		warnings_add(
			planner->warnings,
			"with -C, a wait that ends on another CPU is missed or counted too long");
	if (!planner_add(planner, WAKING_TRACEPOINT "/period=1/") &&
	    !may_trace(vec_last(&plan->events)))
		event_desc_free(&plan->events.items[--plan->events.len].desc);
	for (struct planned *event = &plan->events.items[first]; event <= vec_last(&plan->events);
	     event++)
		event->attr.sample_stack_user = min(event->attr.sample_stack_user, MAX_WAIT_STACK);
	return 0;
}

/* Tracepoints and probes say nothing of running time, which a thread's life and --why need too. */
static int add_running_time(struct planner *planner)
{
	vec_for_each(event, &planner->plan->events) {
		if (event->desc.source == SOURCE_HARDWARE || event->desc.source == SOURCE_SOFTWARE)
			return 0;
	}
	/* -c is meant for the events that were named. */
	return add_renamed(planner, planner->options->period ? "cpu-clock/freq=4000/" : "cpu-clock",
			   "cpu-clock");
}

static int confine(struct event_plan *plan, struct planned *event, const char *cgroup,
		   struct error *err)
{
	char *path;
	int fd;

	if (event->desc.producer)
		return error_set(err, EUSAGE, "-G cannot narrow %s, which is a producer's event",
				 event->desc.name);
	plan->needs_perf = "-G";
	fd = cgroup_open(cgroup, &path, err);
	if (fd < 0)
		return fd;
	vec_for_each(known, &plan->cgroups) {
		if (!strcmp(known->path, path))
			event->cgroup_fd = known->fd;
	}
	if (event->cgroup_fd) {
		close(fd);
		free(path);
	} else {
		vec_push(&plan->cgroups, { .path = path, .fd = fd });
		event->cgroup_fd = fd;
	}
	return 0;
}

/* The first @named events are the user's. Those after them go with the first. */
static int confine_all(struct event_plan *plan, size_t named, const char *list, struct error *err)
{
	struct words cgroups = {};
	int ret = 0;

	words_split(&cgroups, list);
	if (cgroups.len != 1 && cgroups.len != named)
		ret = error_set(err, EUSAGE,
				"-G takes one cgroup, or one for each of the %zu events, not '%s'",
				named, list);
	for (size_t i = 0; !ret && i < plan->events.len; i++) {
		/* A wait may be ended from any cgroup. */
		if (i < named || strcmp(plan->events.items[i].desc.name, WAKING_TRACEPOINT) != 0)
			ret = confine(plan, &plan->events.items[i],
				      cgroups.items[i < cgroups.len ? i : 0], err);
	}
	words_free(&cgroups);
	return ret;
}

static int check(const struct session_options *options, struct error *err)
{
	if (options->all_user && options->all_kernel)
		return error_set(err, EUSAGE, "--all-user and --all-kernel exclude each other");
	if (options->cgroups && options_name_threads(options))
		return error_set(
			err, EUSAGE,
			"-G watches a cgroup on every CPU, so it goes with none of -p, -t and -u");
	if (options->follow_children && !options->pids.len)
		return error_set(err, EUSAGE, "--follow-children needs -p");
	if (options->delay == DELAY_FOR_EVER && !options->control)
		return error_set(
			err, EUSAGE,
			"-D -1 leaves the events off until they are enabled, so it needs --control");
	return 0;
}

int planner_apply_options(struct planner *planner)
{
	const struct session_options *options = planner->options;
	struct event_plan *plan = planner->plan;
	struct error *err = planner->err;
	size_t named = plan->events.len;
	int ret = check(options, err);

	if (!ret && options->off_cpu)
		ret = add_running_time(planner);
	vec_for_each(event, &plan->events) {
		if (!event->desc.producer)
			shape_samples(plan, &event->attr, options);
	}
	if (!ret && options->switch_events)
		ret = add_switch_events(planner);
	if (!ret && options->off_cpu)
		ret = add_off_cpu(planner);
	if (!ret && options->cgroups)
		ret = confine_all(plan, named, options->cgroups, err);
	vec_for_each(event, &plan->events) {
		event->attr.inherit &= !options->no_inherit;
		if (options->all_cgroups && !event->desc.producer) {
			event->attr.sample_type |= PERF_SAMPLE_CGROUP;
			plan->needs_perf = plan->needs_perf ?: "--all-cgroups";
		}
	}
	return ret;
}
