/* SPDX-License-Identifier: GPL-2.0 */
/* The distinct stacks of waits and of CPU samples. Each is kept once, and named when it is first needed. */
#ifndef PROFRING_ANALYSIS_WHY_STACKS_H
#define PROFRING_ANALYSIS_WHY_STACKS_H

#include "analysis/count/scan.h"
#include "analysis/why/why.h"
#include "resolve/symbolizer.h"

struct kept_stack {
	/* A hash of the input, the thread and the addresses. */
	u64 key;
	/* Of the first sample that had it. @event is NULL in a stack that stands for a whole thread. */
	const struct event *event;
	u64 time, ip;
	const u64 *chain;
	u32 input, pid, tid, chain_len;
	/* The stack's index in @places, plus one; 0 until the stack is named. */
	u32 place;
	u8 cpumode;
	/* An enum thread_state. */
	u8 state;
	/* Once it is named: the stack is of a wait for the disk; of a thread that is sending to a socket. */
	bool on_disk, sending;
};

struct known_function {
	/* Pooled strings: a place's comm, dso, sym and reason. */
	const char *key[4];
};

struct known_place {
	/* A hash of its function and its callers. */
	u64 key;
	struct place *place;
};

/* Set @profile, and zero the rest. */
struct stacks {
	const struct profile *profile;
	TABLE(struct kept_stack) kept;
	TABLE(struct known_function) functions;
	TABLE(struct known_place) places;
	/* The input that is being read, and the input that @symbolizer is for. */
	u32 input, named_input;
	struct resolver resolver;
	struct symbolizer *symbolizer;
	struct buffer unwound;
	VEC(const char *) names;
	struct strings strings;
	struct arena arena;
};

void stacks_begin_input(struct stacks *stacks, u32 input);
void stacks_free(struct stacks *stacks);

/* Both return an index in @stacks->kept. The second is for time that no sample shows, and is shared by the threads of one name. */
u32 stacks_add(struct stacks *stacks, const struct sample *sample, enum thread_state state);
u32 stacks_add_thread(struct stacks *stacks, u32 pid, u32 tid, u64 time, u64 *until);

/* For stack_named(). */
void stack_name(struct stacks *stacks, struct kept_stack *stack);

static inline const struct kept_stack *stack_named(struct stacks *stacks, u32 index)
{
	struct kept_stack *stack = &stacks->kept.items[index];

	if (unlikely(!stack->place))
		stack_name(stacks, stack);
	return stack;
}

/* The name of the function that @sample of the present input is in, for stack_is_within(). */
const char *stacks_function_of(struct stacks *stacks, const struct sample *sample);
/* Whether the stack of this @index is in a call of @function. */
bool stack_is_within(struct stacks *stacks, u32 index, const char *function);

/* A sample with @stack's event, thread, time and addresses. */
struct sample stack_sample(const struct kept_stack *stack);

#endif
