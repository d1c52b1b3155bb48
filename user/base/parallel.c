// SPDX-License-Identifier: GPL-2.0
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "base/alloc.h"

/* Fewer items are sorted before a thread has started. */
#define LONG_SORT 4096

struct job {
	void (*work)(void *context, size_t i);
	void *context;
	size_t next, count;
};

unsigned int parallel_cpus(void)
{
	cpu_set_t allowed[16];

	if (sched_getaffinity(0, sizeof(allowed), allowed))
		return 1;
	return CPU_COUNT_S(sizeof(allowed), allowed);
}

static void *take_work(void *arg)
{
	struct job *job = arg;
	size_t i;

	while ((i = __atomic_fetch_add(&job->next, 1, __ATOMIC_RELAXED)) < job->count)
		job->work(job->context, i);
	return NULL;
}

void parallel_for(unsigned int jobs, size_t count, void (*work)(void *context, size_t i),
		  void *context)
{
	struct job job = { .work = work, .context = context, .count = count };
	size_t wanted = min(jobs, count), started = 0;
	pthread_t *threads = xcalloc(wanted, sizeof(*threads));

	/* A thread that can't be had leaves its share to the others. */
	while (started + 1 < wanted && !pthread_create(&threads[started], NULL, take_work, &job))
		started++;
	take_work(&job);
	while (started--)
		pthread_join(threads[started], NULL);
	free(threads);
}

struct halves {
	char *items[2];
	size_t counts[2], size;
	int (*order)(const void *, const void *);
};

static void sort_half(void *context, size_t i)
{
	const struct halves *halves = context;

	qsort(halves->items[i], halves->counts[i], halves->size, halves->order);
}

void parallel_sort(unsigned int jobs, void *items, size_t count, size_t size,
		   int (*order)(const void *, const void *))
{
	size_t half = count / 2 * size;
	char *to = items, *right = to + half, *end = to + count * size, *copy, *left;
	struct halves halves = { { to, right }, { count / 2, count - count / 2 }, size, order };

	parallel_for(count < LONG_SORT ? 1 : jobs, 2, sort_half, &halves);
	copy = xmemdup(items, half);
	for (left = copy; left < copy + half; to += size) {
		char **from = right < end && order(right, left) < 0 ? &right : &left;

		memcpy(to, *from, size);
		*from += size;
	}
	free(copy);
}
