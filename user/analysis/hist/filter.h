/* SPDX-License-Identifier: GPL-2.0 */
/* Which samples and rows a report is to keep. */
#ifndef PROFRING_ANALYSIS_HIST_FILTER_H
#define PROFRING_ANALYSIS_HIST_FILTER_H

#include <regex.h>

#include "analysis/hist/report.h"

struct time_range {
	/* Both ends belong to it: nanoseconds, or billionths of the recording when @relative. */
	u64 from, to;
	bool relative;
};

struct id_list {
	u32 *items;
	size_t len, room;
};

/* An empty list lets everything through. */
struct filter {
	struct cpu_mask *cpus;
	struct words comms, dsos, symbols;
	struct id_list pids, tids;
	VEC(struct time_range) times;
	regex_t *parent;
};

int filter_init(struct filter *filter, const struct report_options *options, struct error *err);
void filter_free(struct filter *filter);

/* @first and @last are the times of the recording's first and last sample. */
bool filter_time(const struct filter *filter, u64 time, u64 first, u64 last);
bool filter_task(const struct filter *filter, const struct task *task);
bool filter_site(const struct filter *filter, const struct site *site);

#endif
