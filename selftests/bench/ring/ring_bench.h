/* SPDX-License-Identifier: GPL-2.0 */
/* Between the benchmark's module, which writes records, and its program, which sets up readers. */
#ifndef RING_BENCH_H
#define RING_BENCH_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define BENCH_MAX_PAYLOAD 1024
#define BENCH_RING_SIZE (4 << 20)
#define BENCH_BATCH 2048 /* records that fit any of the rings, at any size */
#define BENCH_CROWD 1000

enum bench_loop {
	BENCH_EMPTY,
	BENCH_MEMCPY,
	BENCH_CLOCK,
	BENCH_BLOB,
	BENCH_TYPED,
	BENCH_TEXT,
	BENCH_IN_PLACE,
	BENCH_TRACEPOINT,
	BENCH_FTRACE_RING,
	BENCH_RELAY,
	/* These write the same three fields as BENCH_TYPED. */
	BENCH_TYPED_IN_IRQ,
	BENCH_TYPED_TRACEPOINT,
	BENCH_TYPED_FTRACE_RING,
	BENCH_TYPED_RELAY,
	BENCH_PRINTK,
	BENCH_PRINTK_STRING,
	BENCH_TRACE_PRINTK,
	BENCH_LOOPS,
	/* No loop of the module's: the program switches between two threads. */
	BENCH_SWITCH
};

/**
 * struct bench_run - one timed loop, on the calling CPU with interrupts off
 * @loop: enum bench_loop
 * @size: payload bytes
 * @count: iterations
 */
struct bench_run {
	__u32 loop;
	__u32 size;
	__u32 count;
};

/* Returns nanoseconds. ENOSPC: a ring that the module owns could not hold the records. */
#define BENCH_RUN _IOW('B', 0, struct bench_run)
/* Registers BENCH_CROWD more events, until the module is unloaded. */
#define BENCH_ADD_CROWD _IO('B', 1)

#endif
