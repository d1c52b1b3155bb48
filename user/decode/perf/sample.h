/* SPDX-License-Identifier: GPL-2.0 */
/* Samples, and the few of their fields that other records carry in a trailer. */
#ifndef PROFRING_DECODE_PERF_SAMPLE_H
#define PROFRING_DECODE_PERF_SAMPLE_H

#include "decode/perf/recording.h"

/* A pid, tid or CPU that the record does not give. */
#define NO_ID U32_MAX

struct branch {
	u64 from, to, flags;
} __packed;

/* In attr.branch_sample_type; newer than some <linux/perf_event.h>. */
#define BRANCH_HAS_COUNTERS (1U << 19)

#define BRANCH_MISPREDICTED (1 << 0)
#define BRANCH_PREDICTED (1 << 1)
#define BRANCH_IN_TX (1 << 2)
#define BRANCH_ABORT (1 << 3)
#define BRANCH_CYCLES(flags) ((flags) >> 4 & 0xffff)

/* Pointers lead into the record. What the record lacks is 0, or NO_ID. */
struct sample {
	const struct event *event;
	u64 ip, time, id, addr;
	/* The attr's, where the record has none. */
	u64 period;
	u32 pid, tid, cpu;
	/* PERF_RECORD_MISC_KERNEL, _USER and so on. */
	u32 cpumode;

	/* Innermost first, with PERF_CONTEXT_* markers. */
	const unaligned_u64 *chain;
	const struct branch *branches;
	/* PERF_SAMPLE_READ: see counter_value(). */
	const unaligned_u64 *counters;
	const u8 *raw;
	/* One for each bit of attr.sample_regs_user; NULL when user_abi is none. */
	const unaligned_u64 *user_regs;
	const u8 *user_stack;
	u32 chain_len, nr_branches, nr_counters, raw_size, user_abi;
	/* Only the bytes that were really copied. */
	u32 user_stack_size;

	/* The low 32 bits, under PERF_SAMPLE_WEIGHT_STRUCT. */
	u64 weight;
	u64 data_src, phys_addr, cgroup;
	u16 insn_latency;
	/* For sample_parse_over(): the sample_type and the head's size, if the type is a plain one. */
	u16 head_size;
	u32 plain_type;
};

/**
 * sample_parse() - decode a PERF_RECORD_SAMPLE
 *
 * Return: 0, -ENOENT when its id belongs to no event, or -EBADMSG when its fields overrun it.
 */
int sample_parse(const struct recording *recording, const struct record *record,
		 struct sample *sample);

/*
 * The same, but quicker when @sample, which is zeroed or was decoded before, had the same fields.
 */
int sample_parse_over(const struct recording *recording, const struct record *record,
		      struct sample *sample);

/* The same again, for a record that is known to be of @event. */
int sample_parse_as(const struct recording *recording, const struct event *event,
		    const struct record *record, struct sample *sample);

/**
 * sample_parse_trailer() - decode the event, id, time, pid, tid and CPU of any other record
 *
 * Records that tools write have none; a record with no known id counts as the first event's.
 *
 * Return: the size of the record's body less the trailer, or -EBADMSG.
 */
int sample_parse_trailer(const struct recording *recording, const struct record *record,
			 struct sample *sample);

/* The event of a sample, or NULL; and its time, or 0. Neither decodes the rest. */
const struct event *sample_find_event(const struct recording *recording,
				      const struct record *record);
u64 sample_find_time(const struct recording *recording, const struct record *record);

/* Starts the load that finding @record's event will wait for, when there are very many ids. */
void sample_prefetch(const struct recording *recording, const struct record *record);

/* As sample_parse() or sample_parse_trailer(), but swaps the bytes of each field in place. */
int sample_swap(const struct recording *recording, struct record *record);

/*
 * The offset in a sample of @type at which @field begins, or would begin. @field is one of the
 * words that open a sample, or is PERF_SAMPLE_READ for whatever comes after them all.
 */
size_t sample_offset(u64 type, u64 field);

/* Where in its record every sample has its time; 0 if the events differ in that, or have none. */
size_t sample_time_offset(const struct recording *recording);

/* Where the samples of one event have their fields, as offsets in the record; 0 for none. */
struct sample_layout {
	/* @size is that of all but the words of a chain. */
	u16 size, id, ip, tid, time, period;
	bool has_chain;
};

/* False unless @event's samples have nothing but fields of the head, and perhaps a chain. */
bool sample_simple_layout(const struct event *event, struct sample_layout *layout);

static inline bool is_chain_marker(u64 word)
{
	return word >= (u64)PERF_CONTEXT_MAX;
}

/* The mode of what follows @word in a chain, which begins in user mode. */
static inline u32 chain_cpumode(u64 word, u32 cpumode)
{
	if (!is_chain_marker(word))
		return cpumode;
	switch (word) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	}
	return PERF_RECORD_MISC_HYPERVISOR;
}

/* The marker that addresses of @cpumode follow. */
static inline u64 chain_marker(u32 cpumode)
{
	switch (cpumode) {
	case PERF_RECORD_MISC_KERNEL:
		return PERF_CONTEXT_KERNEL;
	case PERF_RECORD_MISC_USER:
		return PERF_CONTEXT_USER;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return PERF_CONTEXT_GUEST_KERNEL;
	case PERF_RECORD_MISC_GUEST_USER:
		return PERF_CONTEXT_GUEST_USER;
	}
	return PERF_CONTEXT_HV;
}

struct counter_value {
	u64 value, id;
};

/* The @i-th of @sample->nr_counters values. */
struct counter_value counter_value(const struct sample *sample, u32 i);

/* The size that a sample declares for its stack, of which the copy may fill only a part. */
static inline unaligned_u64 *stack_room(const struct sample *sample)
{
	return (unaligned_u64 *)sample->user_stack - 1;
}

#endif
