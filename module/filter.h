/* SPDX-License-Identifier: GPL-2.0 */
/* A session's filter on an event's fields. */
#ifndef _PROFRING_FILTER_H
#define _PROFRING_FILTER_H

#include <linux/compiler.h>
#include <linux/profring_abi.h>
#include <linux/types.h>

/**
 * struct profring_step - a test, made ready to run
 * @low: the least number that matches, shifted to the field's place in its word
 * @mask: the field's bits in its word
 * @range: how far above @low a number may be
 * @word: the offset of the field's word in the payload
 * @end: the offset after the field; U32_MAX for a test that is no such range
 * @next: the step after a mismatch and after a match, or one of the two verdicts
 * @test: as the reader gave it
 *
 * Every comparison of a number is one range that wraps within the field's bits.
 */
struct profring_step {
	u64 low;
	u64 mask;
	u64 range;
	u32 word;
	u32 end;
	const struct profring_step *next[2];
	const struct profring_test *test;
};

#define PROFRING_REJECT ((const struct profring_step *)NULL)
#define PROFRING_ACCEPT ((const struct profring_step *)1)

/**
 * struct profring_filter - a checked filter
 * @rcu: frees it
 * @payload_offset: where the payload starts in the raw data, after the common fields
 * @steps: the first is run first.  The tests follow the steps.
 */
struct profring_filter {
	struct rcu_head rcu;
	u32 payload_offset;
	struct profring_step steps[];
};

/*
 * Runs the steps from @step on that are ranges within @size bytes of payload, which is readable to
 * the end of its last word.  Returns a verdict, or the first step that is no such range.
 */
static __always_inline const struct profring_step *
profring_filter_run(const struct profring_step *step, const void *payload, u32 size)
{
	while (likely(step->end <= size)) {
		u64 word = *(const u64 *)(payload + step->word);

		step = step->next[((word - step->low) & step->mask) <= step->range];
		if (likely(step <= PROFRING_ACCEPT))
			break;
	}
	return step;
}

struct profring_filter *profring_filter_from_user(const void __user *from, u32 count,
						  u32 payload_offset);
bool profring_filter_accepts(const struct profring_filter *filter, const void *common,
			     const void *payload, u32 size);

#endif /* _PROFRING_FILTER_H */
