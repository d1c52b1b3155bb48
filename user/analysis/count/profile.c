// SPDX-License-Identifier: GPL-2.0
/* Loading and freeing the inputs of a profile. */
#include "analysis/count/scan.h"

#include "base/parallel.h"
#include "decode/input/batch.h"

struct profile *profile_load(const struct profile_options *options, struct error *err)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->options = *options;
	profile->options.jobs = options->jobs ?: parallel_cpus();
	profile->progress = SCAN_SHARE;
	vec_reserve(&profile->scans, options->inputs.len);
	vec_for_each(path, &options->inputs) {
		struct scan *scan;

		vec_push(&profile->scans, (struct scan){ .profile = profile, .path = *path });
		scan = vec_last(&profile->scans);
		if (scan_run(scan, err)) {
			profile_free(profile);
			return NULL;
		}
		input_suspend(scan->input, profile->scans.len > MAX_OPEN_INPUTS);
		timeline_add(&profile->timeline, scan->samples.first_time, scan->samples.last_time);
	}
	timeline_settle(&profile->timeline, profile->records[PERF_RECORD_SAMPLE]);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	kernel_loader_join(&profile->kernel);
	while (profile->scans.len)
		scan_free(&profile->scans.items[--profile->scans.len]);
	vec_free(&profile->scans);
	vec_free(&profile->timeline.intervals);
	warnings_free(&profile->warnings);
	free(profile);
}

const struct processes *profile_processes(const struct profile *profile, size_t input)
{
	struct scan *scan = &profile->scans.items[input];

	/* Few questions need them, and for many short processes the sorting is no small cost. */
	if (!scan->processes_finished)
		processes_finish(&scan->processes);
	scan->processes_finished = true;
	return &scan->processes;
}
