// SPDX-License-Identifier: GPL-2.0
/*
 * Times the write path's own code on this processor, for a typed event of 16 bytes.
 * Documentation/ring-benchmark.md has the method.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "kernel.h"

#include "../../../../module/include/linux/profring_cursor.h"

#define SMALL_RING (16 << 10)
#define MIN_LARGE_RING ((size_t)256 << 20)
#define ROUNDS 7

struct fields {
	u64 address;
	u32 index, length;
};

enum work {
	CLOCK_ONLY,
	DENSE,
	WORKS
};

#define LENGTH profring_dense_length(sizeof(struct fields), false)

static __always_inline void write_one(struct profring_cursor *cursor, u32 index)
{
	struct fields *fields;
	u64 end, time;
	void *record;

	this_cpu.preempt_count++;
	if (!profring_cursor_try_enter(cursor) ||
	    !profring_cursor_claim(cursor, LENGTH, &record, &end, &time))
		errx(1, "a record left the fast path");
	fields = profring_dense_fill(record, time, sizeof(*fields), false, 0);
	*(u64 *)record = this_cpu.ids | PROFRING_DENSE | profring_dense_irqs();
	profring_dense_add_context(record, 1);
	*fields = (struct fields){ (u64)cursor, index, LENGTH };
	profring_cursor_commit(cursor, end);
	this_cpu.preempt_count--;
}

static __always_inline void write_lap(struct profring_cursor *cursor, enum work work, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		if (work == CLOCK_ONLY)
			this_cpu.ids = get_cycles() & 1;
		else
			write_one(cursor, i);
	}
}

/* The thread's own time, so that a busy machine adds less. */
static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

/* Nanoseconds a record, over laps of a ring of @size that come to @total bytes. */
static double time_laps(void *data, size_t size, size_t total, enum work work)
{
	static struct profring_head_page shared;
	static struct profring_cursor ring;
	struct profring_cursor *cursor = &ring;
	u32 count = size / LENGTH;
	size_t laps = total / size;
	double start = now();

	asm("" : "+r"(cursor));
	for (size_t lap = 0; lap < laps; lap++) {
		*cursor =
			(struct profring_cursor){ .limit = size,
						  .base = data,
						  .shared = &shared,
						  .anchor = { .cycles = get_cycles(), .rate = 1 } };
		if (work == CLOCK_ONLY)
			write_lap(cursor, CLOCK_ONLY, count);
		else
			write_lap(cursor, DENSE, count);
		if (work != CLOCK_ONLY && shared.head != count * LENGTH)
			errx(1, "the records are not of %zu bytes", LENGTH);
	}
	return (now() - start) / count / laps;
}

static void keep_least(double *least, double cost)
{
	if (!*least || cost < *least)
		*least = cost;
}

int main(void)
{
	static const char *const names[] = { "reading the cycle counter alone",
					     "a dense record of 32 bytes" };
	long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
	double hot[WORKS] = { 0 }, cold[WORKS] = { 0 };
	size_t large = MIN_LARGE_RING;
	void *data;

	while (cache > 0 && large < 2 * (size_t)cache)
		large *= 2;
	data = mmap(NULL, large, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (data == MAP_FAILED)
		err(1, "mmap");
	/* The kernel writes through its linear map, which has large pages too. */
	madvise(data, large, MADV_HUGEPAGE);
	memset(data, 1, large);

	for (int round = 0; round < ROUNDS; round++) {
		for (int work = 0; work < WORKS; work++) {
			keep_least(&hot[work], time_laps(data, SMALL_RING, large / 16, work));
			keep_least(&cold[work], time_laps(data, large, large, work));
		}
	}
	printf("%-38s%12s%8zu MiB\n", "nanoseconds here, in a ring of", "16 KiB", large >> 20);
	for (int work = 0; work < WORKS; work++)
		printf("  %-36s%12.1f%12.1f\n", names[work], hot[work], cold[work]);
	return 0;
}
