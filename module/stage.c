// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU's stack of records that a filter, or more than one session, has yet to see.  It exists
 * while a session other than the black box has a producer's event.
 */
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include "stage.h"

/* The largest record from each of task, softirq, IRQ and NMI. */
#define STACK_SIZE (4 * ALIGN(sizeof(struct profring_stage) + PROFRING_MAX_PAYLOAD, sizeof(u64)))

struct stack {
	void *base;
	size_t used;
};

static DEFINE_PER_CPU(struct stack, stacks);
static unsigned int users;

void profring_stages_put(void)
{
	unsigned int cpu;

	if (--users)
		return;
	for_each_possible_cpu(cpu) {
		kvfree(per_cpu(stacks, cpu).base);
		per_cpu(stacks, cpu) = (struct stack){};
	}
}

int profring_stages_get(void)
{
	unsigned int cpu;

	if (users++)
		return 0;
	for_each_possible_cpu(cpu) {
		void *base = kvmalloc_node(STACK_SIZE, GFP_KERNEL | __GFP_NOWARN, cpu_to_node(cpu));

		if (!base) {
			profring_stages_put();
			return -ENOMEM;
		}
		per_cpu(stacks, cpu).base = base;
	}
	return 0;
}

/* Returns NULL if there is no room.  A writer that interrupts a push restores the count. */
struct profring_stage *profring_stage_push(size_t size)
{
	struct stack *stack = raw_cpu_ptr(&stacks);
	size_t start = READ_ONCE(stack->used);
	size_t end = start + ALIGN(sizeof(struct profring_stage) + size, sizeof(u64));

	if (end > STACK_SIZE)
		return NULL;
	WRITE_ONCE(stack->used, end);
	barrier();
	return stack->base + start;
}

void profring_stage_pop(struct profring_stage *stage)
{
	struct stack *stack = raw_cpu_ptr(&stacks);

	barrier();
	WRITE_ONCE(stack->used, (void *)stage - stack->base);
}
