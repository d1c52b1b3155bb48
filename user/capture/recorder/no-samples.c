// SPDX-License-Identifier: GPL-2.0
/* Why a recording has no samples. */
#include "capture/events/attr.h"
#include "capture/options/system.h"
#include "capture/recorder/state.h"

/* Under this, a command may well end before its first sample is due. */
#define BRIEF (100 * NSEC_PER_MSEC)

static bool has_filter(const struct session_options *options)
{
	vec_for_each(request, &options->events) {
		if (request->filter)
			return true;
	}
	return false;
}

/* Whether the event goes by time or by cycles, so that any thread that runs gives samples. */
static bool samples_running(const struct perf_event_attr *attr)
{
	return attr_is_clock(attr) || attr->type == PERF_TYPE_HARDWARE;
}

static const char *explain_idle(const struct session_options *options, u64 elapsed)
{
	if (options->off_cpu)
		return "no thread that was watched ran or waited: check the target";
	if (options->cgroups)
		return "nothing in the cgroup ran: check its cgroup.procs, or add --off-cpu to see where it waits";
	if (options->tids.len || options->by_user || options->follow_children)
		return "the target hardly ran: add --off-cpu to see where it waits";
	if (options->pids.len)
		return "the target hardly ran: add --off-cpu to see where it waits, or --follow-children if its children do the work";
	if (options->no_inherit)
		return "the command itself hardly ran, and -i leaves out what it starts";
	if (elapsed < BRIEF)
		return "the recording ended before the first sample was due: run for longer, or sample more often with -F or -c";
	return "what was watched hardly ran: add --off-cpu to see where it waits, or sample more often with -F or -c";
}

static const char *explain_no_events(const struct recorder *recorder,
				     const struct perf_event_attr *attr)
{
	const struct session_options *options = recorder->live;
	bool hidden = attr->exclude_kernel && session_user_only(recorder->session);

	if (hidden && attr_occurs_in_kernel(attr))
		return "the event occurs only in the kernel, which this user may not sample: run as root, or run 'sudo sysctl kernel.perf_event_paranoid=1'";
	if (attr->exclude_kernel && attr_occurs_in_kernel(attr))
		return "the event occurs only in the kernel, which :u or --all-user leaves out";
	if (attr->sample_period > 1 && !attr->freq)
		return "the events occurred less often than their period: lower -c";
	if (hidden)
		return "the events never occurred in user space, and this user may not sample the kernel: check the target, or run as root";
	if (attr->exclude_kernel || attr->exclude_user)
		return "the events never occurred in the mode that was sampled: check the target, or drop :u, :k, --all-user and --all-kernel";
	if (!options->system_wide &&
	    !strcmp(recorder->recording->events.items[0]->name, "sched:sched_process_exit"))
		return "no thread exited, or this kernel ends a thread's counters before that tracepoint: use -a, or the module";
	if (options->cgroups || cpu_mask_count(&options->cpus) || options_name_threads(options) ||
	    (options->command && !options->system_wide))
		return "the events never occurred in what was watched: check the target, or watch everything with -a";
	return "the events never occurred, anywhere on this machine";
}

const char *explain_no_samples(const struct recorder *recorder, u64 elapsed)
{
	const struct session_options *options = recorder->live;
	const struct perf_event_attr *first = &recorder->recording->events.items[0]->attr;

	if (options->blackbox)
		return "the black box is empty";
	if (options->delay == DELAY_FOR_EVER)
		return "under -D -1 the events stay off until --control enables them, and none was recorded while they were on";
	if (options->delay >= elapsed)
		return "the recording ended before the delay of -D did";
	if (session_lost_track(recorder->session))
		return "a process went on unrecorded, as another warning says";
	if (has_filter(options))
		return "no event passed --filter";
	if (!samples_running(first))
		return explain_no_events(recorder, first);
	if (first->exclude_user)
		return "only the kernel was sampled, and what was watched hardly ran there";
	if (session_user_only(recorder->session) && elapsed >= BRIEF)
		return "what was watched hardly ran in user space, and this user may not sample the kernel: run as root, with --off-cpu to see where it waits";
	return explain_idle(options, elapsed);
}
