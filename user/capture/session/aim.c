// SPDX-License-Identifier: GPL-2.0
#include "capture/session/aim.h"

#include <unistd.h>

#include "capture/options/cgroups.h"
#include "capture/events/plan.h"
#include "capture/offcpu/offcpu.h"
#include "capture/options/system.h"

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
			  const struct aim_options *aim)
{
	if (aim->all_user || aim->all_kernel) {
		attr->exclude_kernel = attr->exclude_callchain_kernel = aim->all_user;
		attr->exclude_user = aim->all_kernel;
	}
	if (aim->branches) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = aim->branches;
		plan->needs_perf = "branch stacks";
	}
	if (aim->data) {
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
		plan->needs_perf = "-d";
	}
	if (aim->weight) {
		attr->sample_type |= weight_type();
		plan->needs_perf = "-W";
	}
}

static int add_switch_events(struct event_plan *plan, const struct session_options *options,
			     struct warnings *warnings, struct error *err)
{
	int ret = event_plan_add(plan, options, "dummy/period=1/u", warnings, err);
	struct planned *dummy = vec_last(&plan->events);

	if (ret)
		return ret;
	free(dummy->desc.name);
	dummy->desc.name = xstrdup("dummy:u");
	dummy->attr.context_switch = 1;
	plan->needs_perf = "--switch-events";
	return 0;
}

static int confine(struct event_plan *plan, struct planned *event, const char *cgroup,
		   struct error *err)
{
	int fd;

	if (event->desc.producer)
		return error_set(err, EUSAGE, "-G cannot narrow %s, which is a producer's event",
				 event->desc.name);
	fd = cgroup_open(cgroup, err);
	event->cgroup_fd = max(fd, 0);
	plan->needs_perf = "-G";
	return min(fd, 0);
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
	const struct aim_options *aim = &options->aim;

	if (aim->all_user && aim->all_kernel)
		return error_set(err, EUSAGE, "--all-user and --all-kernel exclude each other");
	if (aim->cgroups && (options->pids.len || options->tids.len))
		return error_set(
			err, EUSAGE,
			"-G watches a cgroup on every CPU, so it goes with none of -p, -t and -u");
	if (aim->children && !options->pids.len)
		return error_set(err, EUSAGE, "--follow-children needs -p");
	if (aim->delay == DELAY_FOR_EVER && !aim->control)
		return error_set(
			err, EUSAGE,
			"-D -1 leaves the events off until they are enabled, so it needs --control");
	return 0;
}

int aim_plan(struct event_plan *plan, const struct session_options *options,
	     struct warnings *warnings, struct error *err)
{
	const struct aim_options *aim = &options->aim;
	size_t named = plan->events.len;
	int ret = check(options, err);

	vec_for_each(event, &plan->events) {
		if (!event->desc.producer)
			shape_samples(plan, &event->attr, aim);
	}
	if (!ret && aim->switch_events)
		ret = add_switch_events(plan, options, warnings, err);
	if (!ret && options->off_cpu)
		ret = offcpu_plan(plan, options, warnings, err);
	if (!ret && aim->cgroups)
		ret = confine_all(plan, named, aim->cgroups, err);
	vec_for_each(event, &plan->events) {
		event->attr.inherit &= !aim->no_inherit;
		if (aim->all_cgroups && !event->desc.producer) {
			event->attr.sample_type |= PERF_SAMPLE_CGROUP;
			plan->needs_perf = plan->needs_perf ?: "--all-cgroups";
		}
	}
	return ret;
}
