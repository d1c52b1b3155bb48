// SPDX-License-Identifier: GPL-2.0
#include "hist/count.h"

#include "base/parallel.h"
#include "hist/driver.h"

/* Less than this is done before another thread could be of use. */
#define BYTES_PER_WORKER (256 << 10)

static int (*const counters[])(struct worker *worker) = {
	[MODE_NORMAL] = count_normal,
	[MODE_BRANCH] = count_branch,
	[MODE_MEM] = count_mem,
	[MODE_CUMULATIVE] = count_cumulative,
};

static void work(void *context, size_t index)
{
	struct worker *worker = ((struct share *)context)[index].worker;
	const struct report_options *options = worker->plan->options;
	struct job *job = worker->job;
	int ret = 0;

	while (!ret && !__atomic_load_n(&job->failed, __ATOMIC_RELAXED)) {
		ret = input_next_batch(job->scan->input, &worker->batch, &worker->error);
		if (ret <= 0)
			break;
		ret = counters[worker->plan->mode](worker);
		if (!index)
			scan_progress(options, job->catalog->input,
				      SCAN_SHARE + (1 - SCAN_SHARE) * worker->batch.progress);
	}
	if (ret)
		__atomic_store_n(&job->failed, true, __ATOMIC_RELAXED);
	worker_release(worker);
}

static size_t count_workers(const struct job *job)
{
	/* A counter's period is its change since the sample before, which takes them in order. */
	vec_for_each(event, &job->scan->recording->events) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_READ)
			return 1;
	}
	return min(job->plan->options->jobs ?: parallel_cpus(),
		   1 + job->scan->samples.bytes / BYTES_PER_WORKER);
}

int count_samples(struct job *job, struct merge *merge, struct error *err)
{
	size_t first = merge->shares.len, count = count_workers(job);
	struct report *report = merge->report;
	const struct worker *failed = NULL;
	u64 strays = 0;
	int ret = input_rewind(job->scan->input, err);

	if (ret)
		return ret;
	for (size_t i = 0; i < count; i++)
		vec_push(&merge->shares, (struct share){ .worker = worker_new(job) });
	parallel_for(count, count, work, merge->shares.items + first);

	for (size_t i = first; i < merge->shares.len; i++) {
		const struct worker *worker = merge->shares.items[i].worker;

		/* Every batch before a bad one was finished, so this is the file's first fault. */
		if (worker->error.code &&
		    (!failed || worker->batch.first_sample < failed->batch.first_sample))
			failed = worker;
		for (size_t h = 0; h < job->nr_histograms; h++)
			count_add(&report->histograms.items[h].total, worker->totals[h]);
		report->samples += worker->samples;
		strays += worker->strays;
	}
	if (strays)
		warnings_add(&report->warnings,
			     "%llu samples have an id that belongs to no event, and were left out",
			     strays);
	if (failed)
		*err = failed->error;
	return failed ? -err->code : 0;
}
