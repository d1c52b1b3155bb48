/* SPDX-License-Identifier: GPL-2.0 */
/* Per-CPU room in which a record is filled before it is filtered or copied. */
#ifndef _PROFRING_STAGE_H
#define _PROFRING_STAGE_H

#include "output.h"

/**
 * struct profring_stage - a record that is filled outside the rings, and then copied to them
 * @ops: ends it
 * @record: all but its payload
 * @payload: aligned and padded as in a ring
 */
struct profring_stage {
	const struct profring_ops *ops;
	struct profring_record record;
	u8 payload[];
};

/* With the registry's lock held. */
int profring_stages_get(void);
void profring_stages_put(void);

/* The largest record from each of task, softirq, IRQ and NMI. */
#define PROFRING_STAGES_SIZE \
	(4 * ALIGN(sizeof(struct profring_stage) + PROFRING_MAX_PAYLOAD, sizeof(u64)))

struct profring_stage_stack {
	void *base;
	size_t used;
};

DECLARE_PER_CPU(struct profring_stage_stack, profring_stage_stacks);

/*
 * With preemption off.  Returns NULL if there is no room.  Stages are popped in the reverse order,
 * so a writer that interrupts a push restores the count.
 */
static __always_inline struct profring_stage *profring_stage_push(size_t size)
{
	struct profring_stage_stack *stack = raw_cpu_ptr(&profring_stage_stacks);
	size_t start = READ_ONCE(stack->used);
	size_t end = start + ALIGN(sizeof(struct profring_stage) + size, sizeof(u64));

	if (unlikely(end > PROFRING_STAGES_SIZE))
		return NULL;
	WRITE_ONCE(stack->used, end);
	barrier();
	return stack->base + start;
}

static __always_inline void profring_stage_pop(struct profring_stage *stage)
{
	struct profring_stage_stack *stack = raw_cpu_ptr(&profring_stage_stacks);

	barrier();
	WRITE_ONCE(stack->used, (void *)stage - stack->base);
}

#endif /* _PROFRING_STAGE_H */
