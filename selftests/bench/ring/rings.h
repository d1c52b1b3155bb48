/* SPDX-License-Identifier: GPL-2.0 */
/* The reading end of each ring that the benchmark measures. */
#ifndef RINGS_H
#define RINGS_H

#include <stdbool.h>
#include <stddef.h>

/**
 * struct ring - while it is open, the benchmark's module writes into it
 * @open: for payloads of @size bytes, or with 0 for the typed ones; or for profring's @event
 * @drain: empties @cpu's ring, and returns how many records it held
 * @close: undoes @open
 */
struct ring {
	void (*open)(const char *event, unsigned int size);
	size_t (*drain)(int cpu);
	void (*close)(void);
};

/* The benchmark runs on CPU 0, and once on CPU 1 as well. */
#define BENCH_CPUS 2

extern const struct ring profring_ring, perf_ring, ftrace_ring, bpf_ring;

/* profring with samples in place of dense records, with two sessions, and its black box. */
extern const struct ring profring_samples, profring_twice, profring_box;

/* The bytes that a record took in the last ring of profring's or perf's that was drained. */
extern size_t record_size;

/* Of the box on CPU 0: its records of @size bytes, and the KiB that it may take. */
size_t box_records(size_t size);
size_t box_kb(void);

/* Ends the program if @result is negative. */
long must(long result, const char *what);

#endif
