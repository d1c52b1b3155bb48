/* SPDX-License-Identifier: GPL-2.0 */
/* The context in which kernel code wrote a sample, and what the code had turned off. */
#ifndef PROFRING_DECODE_MODULE_CONTEXT_H
#define PROFRING_DECODE_MODULE_CONTEXT_H

#include <linux/profring_abi.h>

#include "decode/perf/sample.h"

/*
 * The 32 bits after a sample's CPU, which perf leaves zero and never reads, hold this plus an enum
 * profring_context. So a file that has no contexts does not seem to be all tasks.
 */
#define CONTEXT_MARK 0x100U

/* "task", "softirq", "irq" or "nmi"; NULL if the sample @record of @event does not say. */
static inline const char *sample_context(const struct record *record, const struct event *event)
{
	static const char *const names[] = { "task", "softirq", "irq", "nmi" };
	const u64 head =
		PROFRING_SAMPLE_BASE | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;
	u32 context;

	if ((event->attr.sample_type & head) != PROFRING_SAMPLE_BASE)
		return NULL;
	context = *(const unaligned_u32 *)((const u8 *)record +
					   offsetof(struct profring_sample, reserved));
	return context - CONTEXT_MARK < ARRAY_SIZE(names) ? names[context - CONTEXT_MARK] : NULL;
}

/* What the common fields of a tracepoint or a typed event say of the code that wrote it. */
struct writer_state {
	const char *context;
	bool irqs_off, preempt_off;
};

/* False if @sample has no such fields. The bits are ftrace's. */
static inline bool sample_writer_state(const struct sample *sample, struct writer_state *state)
{
	const u8 *raw = sample->raw;

	if (sample->event->attr.type != PERF_TYPE_TRACEPOINT || !raw || sample->raw_size < 4)
		return false;
	state->context = raw[2] & 0x40 ? "nmi" :
			 raw[2] & 0x08 ? "irq" :
			 raw[2] & 0x10 ? "softirq" :
					 "task";
	state->irqs_off = raw[2] & 0x01;
	state->preempt_off = raw[3] & 0x0f;
	return true;
}

#endif
