// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/count.h"

#include "base/parallel.h"
#include "analysis/hist/driver.h"

/* Less than this is done before another thread could be of use. */
#define BYTES_PER_WORKER (256 << 10)

static int (*const counters[])(struct worker *worker) = {
	[MODE_NORMAL] = count_normal,
	[MODE_BRANCH] = count_branch,
	[MODE_MEM] = count_mem,
	[MODE_CUMULATIVE] = count_cumulative,
};

#define KERNEL_MODE (1U << PERF_RECORD_MISC_KERNEL)

/* Counts the next batch's samples. Returns false at the end, or once any worker has failed. */
static bool count_batch(struct worker *worker, bool early)
{
	struct job *job = worker->job;
	int ret = input_next_batch(job->scan->input, &worker->batch, &worker->error);

	if (early)
		worker->cpumodes = ~KERNEL_MODE;
	else
		worker->cpumodes = worker->batch.index < job->half_done ? KERNEL_MODE : ~0U;
	if (ret < 0 || (ret && counters[worker->plan->mode](worker)))
		__atomic_store_n(&job->failed, true, __ATOMIC_RELAXED);
	return ret > 0 && !__atomic_load_n(&job->failed, __ATOMIC_RELAXED);
}

static void work_early(void *context, size_t index)
{
	struct worker *worker = ((struct share *)context)[index].worker;

	while (count_batch(worker, true) && scan_kernel_pending(worker->job->scan))
		continue;
}

static void work(void *context, size_t index)
{
	struct worker *worker = ((struct share *)context)[index].worker;

	while (count_batch(worker, false)) {
		if (!index)
			scan_progress(worker->plan->options, worker->job->catalog->input,
				      SCAN_SHARE + (1 - SCAN_SHARE) * worker->batch.progress);
	}
	worker_release(worker);
}

/* While one core reads the kernel's symbols, the others count the samples that do not need them. */
static int run_workers(struct job *job, struct share *shares, size_t count, struct error *err)
{
	int ret = input_rewind(job->scan->input, err);

	if (!ret && count > 1 && !job->scan->untimed && scan_kernel_pending(job->scan)) {
		parallel_for(count - 1, count - 1, work_early, shares);
		for (size_t i = 0; i < count - 1; i++)
			job->half_done = max(job->half_done, shares[i].worker->batch.index + 1);
		ret = input_rewind(job->scan->input, err);
	}
	if (!ret && !job->failed)
		parallel_for(count, count, work, shares);
	return ret;
}

static size_t count_workers(const struct job *job)
{
	/* A counter's period is its change since the sample before, which takes them in order. */
	vec_for_each(event, &job->scan->recording->events) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_READ)
			return 1;
	}
	return min(job->plan->jobs, 1 + job->scan->samples.bytes / BYTES_PER_WORKER);
}

int count_samples(struct job *job, struct merge *merge, struct error *err)
{
	size_t first = merge->shares.len, count = count_workers(job);
	struct report *report = merge->report;
	const struct worker *failed = NULL;
	u64 strays = 0;

	for (size_t i = 0; i < count; i++)
		vec_push(&merge->shares, (struct share){ .worker = worker_new(job) });
	if (run_workers(job, merge->shares.items + first, count, err))
		return -err->code;

	for (size_t i = first; i < merge->shares.len; i++) {
		const struct worker *worker = merge->shares.items[i].worker;

		/* Of several faults, the first in the file. */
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
