/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of the events of decode/perf/waits.h, and how their samples are put together. */
#ifndef PROFRING_CAPTURE_OFFCPU_WAIT_SAMPLES_H
#define PROFRING_CAPTURE_OFFCPU_WAIT_SAMPLES_H

#include "capture/backend/extents.h"
#include "decode/perf/processes.h"
#include "decode/perf/waits.h"

/* How a sample of a context switch or of a wake-up begins. A wake-up's raw data follows. */
struct stack_sample {
	struct profring_sample head;
	u64 period;
	u64 nr, ips[];
};

/* The raw data of all three events, of which each one's format names a part. */
struct wait_fields {
	u16 common_type;
	u8 common_flags, common_preempt_count;
	u32 common_pid;
	char waker[COMM_SIZE];
	u32 waker_pid, waker_tid, tid_woken, cut, softirq_tid;
};

struct wait {
	const struct event *event;
	u32 pid, tid;
	u64 start, end;
	/* It gives the stack, and has raw data if @has_raw. */
	const struct stack_sample *source;
	bool has_raw;
	/* @source was made up, and ends after its chain. */
	bool chain_only;
	/* Leave out the user part of the stack. */
	bool kernel_only;
	struct wait_fields fields;
};

/* Makes @event, whose attr is that of the counter behind it, an event of @kind. */
void wait_event_declare(struct event *event, enum wait_kind kind);

/* Appends the text of tracefs's format file for @kind. */
void wait_event_format(enum wait_kind kind, struct buffer *text);

void put_wait(struct buffer *out, const struct wait *wait);

#endif
