/* SPDX-License-Identifier: GPL-2.0 */
/* The first reading of an input: all but its samples, which are only counted. */
#ifndef PROFRING_ANALYSIS_HIST_SCAN_H
#define PROFRING_ANALYSIS_HIST_SCAN_H

#include "decode/fields.h"
#include "decode/input.h"
#include "analysis/hist/loss.h"
#include "resolve/space/spaces.h"

struct scan {
	struct input *input;
	struct recording *recording;
	struct objects *objects;
	struct spaces *spaces;
	struct formats *formats;
	struct losses losses;
	struct skimmed samples;
	/* Process records have no times, so a record's time is the number of samples before it. */
	bool untimed;

	/* Reads the kernel's symbols meanwhile, which takes the kernel itself a long time. */
	pthread_t loader;
	struct map kernel;
	bool loading, loaded;
};

/* Whether to look up a kernel address now would mean waiting. */
static inline bool scan_kernel_pending(const struct scan *scan)
{
	return scan->loading && !__atomic_load_n(&scan->loaded, __ATOMIC_RELAXED);
}

/*
 * Opens @path and reads it through, counting its records in @report. Call scan_free() in any case.
 */
int scan_run(struct scan *scan, const char *path, const struct report_options *options,
	     struct report *report, struct error *err);

/* The scan's share of the work on an input. */
#define SCAN_SHARE 0.2

/* Tells the caller that the share @done of the @input-th input is done. */
void scan_progress(const struct report_options *options, size_t input, double done);

/* Lets go of what only the counting of samples needed. */
void scan_release(struct scan *scan);
void scan_free(struct scan *scan);

#endif
