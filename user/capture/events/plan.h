/* SPDX-License-Identifier: GPL-2.0 */
/* The events that a session opens, each with its attr and its filter. */
#ifndef PROFRING_CAPTURE_EVENTS_PLAN_H
#define PROFRING_CAPTURE_EVENTS_PLAN_H

#include "capture/events/lookup.h"
#include "capture/options/options.h"
#include "decode/trace/filter.h"

struct planned {
	struct event_desc desc;
	/* From --name: what the recording calls it in place of @desc.name; or NULL. */
	char *alias;
	/* As it goes into the recording. A back end adds how it is enabled and read. */
	struct perf_event_attr attr;
	/* As the back end runs it. If that is loose, @exact is for the session, and owns its format. */
	struct field_filter filter, exact;
	/*
	 * It has the entries of calls, and the next event their returns. The entries' @exact chooses
	 * whole calls, and the returns' chooses among those that have no entry.
	 */
	bool call_entries, call_returns;
	/* The index of its group's first event; its own when it is in no group. */
	u32 leader;
	/* The descriptor of the plan's cgroup whose tasks it counts, or 0. */
	int cgroup_fd;
	/* A glob matched it among others, so the recording goes on if the kernel refuses it. */
	bool optional;
	/* ":P" asked for the highest precision that there is. */
	bool precise_max;
	/* Some kind of core lacks this hardware event. */
	bool some_cores;
	/* A dummy that is never opened. A recording needs an event before the first has appeared. */
	bool placeholder;
	/* The id of a direct tracepoint that the module may record in place of this counter, or 0. */
	u64 stand_in;
	/* The id in its records, if the back end gives it only one; else 0. */
	u64 id;
};

/* The name by which the recording, and a command to a running session, know @event. */
static inline const char *planned_name(const struct planned *event)
{
	return event->alias ?: event->desc.name;
}

/* A name or a glob of -e, which takes in producers' events as they appear or change. */
struct event_pattern {
	char *glob;
	/* The text of --filter, or NULL. */
	char *filter;
	/* All but the type and the config. */
	struct perf_event_attr attr;
};

enum rule_kind {
	RULE_ON,
	RULE_OFF,
	RULE_FILTER,
};

/* A change that was made to a running session. The last rule that matches an event holds. */
struct event_rule {
	char *glob, *filter;
	enum rule_kind kind;
};

/* A cgroup of -G. It is known by its path, since a service that restarts gets a new one there. */
struct planned_cgroup {
	char *path;
	int fd;
	/* When its path was first seen to lead nowhere, or 0. */
	u64 gone_at;
	/* The last check found a new cgroup at @path. */
	bool renewed;
};

/* A zeroed plan is empty. An event has the same index here and in the recording. */
struct event_plan {
	VEC(struct planned) events;
	VEC(struct event_pattern) patterns;
	VEC(struct event_rule) rules;
	VEC(struct planned_cgroup) cgroups;
	/* Which kinds there are. Tracepoints are counters too. */
	bool producers, counters;
	/* What only the perf back end can serve, such as "event groups"; or NULL. */
	const char *needs_perf;
	/* This user may not sample the kernel. */
	bool user_only;
	/* From holder_start(). */
	int holder;
	struct warnings *warnings;
};

/* Whether a back end goes on without @event, which the kernel has refused with @code. It warns. */
bool event_plan_skips(const struct event_plan *plan, const struct planned *event, int code);

void planned_free_filter(struct planned *event);

/* Once the back ends have been closed. */
void event_plan_free(struct event_plan *plan);

/* How many events, from the @index-th on, it leads: 0 for a member, 1 for an event alone. */
u32 event_plan_group_size(const struct event_plan *plan, u32 index);

#endif
