// SPDX-License-Identifier: GPL-2.0
/* The counters behind --off-cpu. */
#include <unistd.h>

#include "capture/offcpu/offcpu.h"
#include "capture/options/system.h"
#include "decode/perf/waits.h"

/* This leaves room in a record for a long chain and for the fields of a wait. */
#define MAX_STACK_COPY (48 << 10)

static int plan_counter(struct event_plan *plan, const struct session_options *options,
			const char *counter, const char *name, struct warnings *warnings,
			struct error *err)
{
	int ret = event_plan_add(plan, options, counter, warnings, err);
	struct planned *event = vec_last(&plan->events);

	if (ret)
		return ret;
	event->attr.sample_stack_user = min(event->attr.sample_stack_user, MAX_STACK_COPY);
	free(event->desc.name);
	event->desc.name = xstrdup(name);
	return 0;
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

int offcpu_plan(struct event_plan *plan, const struct session_options *options,
		struct warnings *warnings, struct error *err)
{
	struct error ignored;

	/* The second counter counts nothing, and gives its event an id. */
	if (plan_counter(plan, options, "context-switches/period=1/", BLOCKED_EVENT, warnings,
			 err) ||
	    plan_counter(plan, options, "dummy/period=1/", RUNNABLE_EVENT, warnings, err))
		return -err->code;
	if (cpu_mask_count(&options->cpus))
		warnings_add(
			warnings,
			"with -C, a wait that ends on another CPU is missed or counted too long");
	if (!plan_counter(plan, options, WAKING_TRACEPOINT "/period=1/", WAKING_TRACEPOINT,
			  warnings, &ignored) &&
	    !may_trace(vec_last(&plan->events)))
		event_desc_free(&plan->events.items[--plan->events.len].desc);
	return 0;
}
