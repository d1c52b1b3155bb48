// SPDX-License-Identifier: GPL-2.0
#include "analysis/count/count.h"

#include "analysis/count/driver.h"
#include "base/parallel.h"

/* Less than this is done before another thread could be of use. */
#define BYTES_PER_WORKER (256 << 10)

static int (*const counters[])(struct worker *worker) = {
	[MODE_NORMAL] = count_normal,
	[MODE_BRANCH] = count_branch,
	[MODE_MEM] = count_normal,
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
	if (ret < 0 ||
	    (ret && (job->fixed ? count_fixed : counters[worker->plan->iterator])(worker)))
		__atomic_store_n(&job->failed, true, __ATOMIC_RELAXED);
	return ret > 0 && !__atomic_load_n(&job->failed, __ATOMIC_RELAXED);
}

static struct worker *begin_work(void *results, size_t index)
{
	struct worker *worker = ((struct worker_result *)results)[index].worker;

	worker_begin_input(worker);
	return worker;
}

static void work_early(void *results, size_t index)
{
	struct worker *worker = begin_work(results, index);

	while (count_batch(worker, true) && kernel_pending(&worker->job->profile->kernel))
		continue;
}

static void work(void *results, size_t index)
{
	struct worker *worker = begin_work(results, index);
	const struct profile *profile = worker->job->profile;

	while (count_batch(worker, false)) {
		double done = scan_position(worker->job->scan, worker->batch.progress);

		if (!index)
			profile_progress(profile,
					 profile->progress + (1 - profile->progress) * done);
	}
}

/* While one core reads the kernel's symbols, the others count the samples that do not need them. */
static int run_workers(struct job *job, struct worker_result *results, size_t count,
		       struct error *err)
{
	int ret = input_rewind(job->scan->input, err);

	job->half_done = 0;
	if (!ret && count > 1 && !job->scan->untimed && !job->plan->ignores_addresses &&
	    kernel_pending(&job->profile->kernel)) {
		parallel_for(count - 1, count - 1, work_early, results);
		for (size_t i = 0; i < count - 1; i++)
			job->half_done = max(job->half_done, results[i].worker->batch.index + 1);
		ret = input_rewind(job->scan->input, err);
	}
	if (!ret && !job->failed)
		parallel_for(count, count, work, results);
	return ret;
}

static size_t useful_workers(const struct job *job)
{
	/* A counter's period is its change since the sample before, which takes them in order. */
	vec_for_each(event, &job->scan->recording->events) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_READ)
			return 1;
	}
	return min(job->profile->options.jobs, 1 + job->scan->samples.bytes / BYTES_PER_WORKER);
}

static void prepare_workers(struct job *job, struct merge *merge, size_t count)
{
	if (job->plan->needs & NEEDS_PROCESSES)
		profile_processes(job->profile, job->catalog->input);
	while (merge->results.len < count)
		vec_push(&merge->results,
			 (struct worker_result){
				 .worker = worker_new(job, merge->report->sample_bytes) });
}

int count_input(struct job *job, struct merge *merge, struct error *err)
{
	size_t count = useful_workers(job);
	const struct worker *failed = NULL;

	job->fixed = can_count_fixed(job);
	prepare_workers(job, merge, count);
	if (run_workers(job, merge->results.items, count, err))
		return -err->code;
	/* Of several faults, the first in the file. */
	vec_for_each(result, &merge->results) {
		const struct worker *worker = result->worker;

		if (worker->error.code &&
		    (!failed || worker->batch.first_sample < failed->batch.first_sample))
			failed = worker;
	}
	if (failed)
		*err = failed->error;
	return failed ? -err->code : 0;
}

int count_feed(struct job *job, struct merge *merge, struct error *err)
{
	struct worker *worker;
	int ret;

	prepare_workers(job, merge, 1);
	worker = begin_work(merge->results.items, 0);
	ret = counters[job->plan->iterator](worker);
	if (ret)
		*err = worker->error;
	return ret;
}
