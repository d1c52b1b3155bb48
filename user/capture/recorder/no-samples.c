// SPDX-License-Identifier: GPL-2.0
/* Why a recording has no samples. */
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
	if (options->cgroups)
		return "nothing in the cgroup ran: check its cgroup.procs, or add --off-cpu to see where it waits";
	if (options_name_threads(options))
		return "the target hardly ran: add --off-cpu to see where it waits, or --follow-children if its children do the work";
	if (options->no_inherit)
		return "the command itself hardly ran, and -i leaves out what it starts";
	if (elapsed < BRIEF)
		return "the recording ended before the first sample was due: run for longer, or sample more often with -F or -c";
	return "what was watched hardly ran: add --off-cpu to see where it waits, or sample more often with -F or -c";
}

const char *explain_no_samples(const struct session_options *options,
			       const struct recording *recording, u64 elapsed)
{
	const struct perf_event_attr *first = &recording->events.items[0]->attr;

	if (options->blackbox)
		return "the black box is empty";
	if (options->delay == DELAY_FOR_EVER)
		return "under -D -1 the events stay off until --control enables them";
	if (options->delay >= elapsed)
		return "the recording ended before the delay of -D did";
	if (has_filter(options))
		return "no event passed --filter";
	if (!samples_running(first) && first->sample_period > 1 && !first->freq)
		return "the events occurred less often than their period: lower -c";
	if (!samples_running(first))
		return "the events never occurred in what was watched: check the target, or watch everything with -a";
	if (first->exclude_user)
		return "only the kernel was sampled, and what was watched hardly ran there";
	return explain_idle(options, elapsed);
}
