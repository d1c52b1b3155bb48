// SPDX-License-Identifier: GPL-2.0
/* A whole recording, through every stage of a report. Its size picks the question. */
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/count/profile.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static const struct query ways[] = {
	{ .gather = GATHER_TIMELINE | GATHER_ADDRESSES },
	{ .sort = "pid,cpu,parent,srcline,trace", .children = CHOICE_YES, .branches = CHOICE_NO },
	{ .sort = "+mem,tlb,snoop,weight,symbol_daddr,dso_daddr", .filter.time = "50%/1" },
	{ .sort = "time,period.log2,blocker,cmdline,cgroup",
	  .value = "period",
	  .worst = 2,
	  .first = 2,
	  .time_quantum = U64_MAX / 100,
	  .gather = GATHER_STACKS | GATHER_LINES,
	  .merge_cores = true },
};

/* With no row hidden, an event's rows hold all of its samples. */
static void check(const struct report *report)
{
	vec_for_each(histogram, &report->histograms) {
		u64 samples = 0;

		vec_for_each(row, &histogram->rows)
			samples += row->self.samples;
		if (samples != histogram->total.samples)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct profile_options options = { .jobs = 1 };
	int fd = memfd_create("recording", 0);
	struct report *report = NULL;
	struct profile *profile;
	struct error err;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	vec_push(&options.inputs, xasprintf("/proc/self/fd/%d", fd));
	/* Nothing can be opened below a device, so the recording's paths lead nowhere. */
	options.names.symfs = "/dev/null";
	profile = profile_load(&options, &err);
	if (profile)
		report = profile_ask(profile, &ways[size / 8 % ARRAY_SIZE(ways)], &err);
	if (report)
		check(report);
	report_free(report);
	profile_free(profile);
	words_free(&options.inputs);
	close(fd);
	return 0;
}
