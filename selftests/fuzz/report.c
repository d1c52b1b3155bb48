// SPDX-License-Identifier: GPL-2.0
/* A whole recording, through every stage of a report. Its size picks the mode. */
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/hist/report.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static const struct report_options ways[] = {
	{ .gather = GATHER_TIMELINE | GATHER_ADDRESSES },
	{ .sort = "pid,cpu,parent,srcline,trace", .children = CHOICE_YES, .branches = CHOICE_NO },
	{ .sort = "+mem,tlb,snoop,weight,symbol_daddr,dso_daddr", .time = "50%/1" },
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
	struct report_options options = ways[size / 8 % ARRAY_SIZE(ways)];
	int fd = memfd_create("recording", 0);
	struct report *report;
	struct error err;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	vec_push(&options.inputs, xasprintf("/proc/self/fd/%d", fd));
	/* Nothing can be opened below a device, so the recording's paths lead nowhere. */
	options.names.symfs = "/dev/null";
	options.jobs = 1;
	report = report_build(&options, &err);
	if (report) {
		check(report);
		report_free(report);
	}
	words_free(&options.inputs);
	close(fd);
	return 0;
}
