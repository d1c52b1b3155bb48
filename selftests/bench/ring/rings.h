/* SPDX-License-Identifier: GPL-2.0 */
/* The reading end of each ring that the benchmark measures. */
#ifndef RINGS_H
#define RINGS_H

#include <stdbool.h>
#include <stddef.h>

/**
 * struct ring - while it is open, the benchmark's module writes into it
 * @open: for payloads of @size bytes, or with 0 for the typed ones; or for @event, which is
 *	a producer's name or a tracepoint's SYSTEM/EVENT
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

/* profring with the box and a session; with a filter of one comparison that passes or rejects all. */
extern const struct ring profring_box_and_reader, profring_passing, profring_rejecting;

/* A tracepoint into profring: direct, for one thread, for two sessions, and through a counter. */
extern const struct ring profring_direct, profring_direct_thread, profring_direct_twice,
	profring_counter;

/* Only in the program that is built with LTTng's headers. */
extern const struct ring lttng_ring __attribute__((weak));

/* The bytes that a record took in the last ring of profring's or perf's that was drained. */
extern size_t record_size;

/* Of the box on CPU 0: its records of @size bytes, and the KiB that it may take. */
size_t box_records(size_t size);
size_t box_kb(void);

/* Ends the program if @result is negative. */
long must(long result, const char *what);

#endif
