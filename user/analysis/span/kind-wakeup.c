// SPDX-License-Identifier: GPL-2.0
/*
 * From a wake-up until the thread has a CPU. A thread can be woken after it has prepared to sleep
 * and before it has left its CPU. It then goes on with no switch, and the wake-up has no end.
 */
#include "analysis/span/pairer.h"

#define WAKING "sched:sched_waking"
#define WAKEUP "sched:sched_wakeup"
#define WAKEUP_NEW "sched:sched_wakeup_new"
#define SWITCH "sched:sched_switch"

/* The states in prev_state. A thread that was preempted has a higher bit. */
#define SLEEPING 0xff
/* A waker on another CPU waits for a thread that is leaving its own, but not for longer than this. */
#define LONGEST_RACE (200 * NSEC_PER_USEC)

/* In open_span.note, above the waker's CPU: where the thread was when it was woken. */
#define WAS_ON_CPU (1ULL << 32)
#define WAS_OFF_CPU (1ULL << 33)

enum {
	PID,
	PREV_PID,
	PREV_STATE
};

struct scheduled_thread {
	/* The id in the tracepoints' fields. In a pid namespace, the samples have other ids. */
	u64 key;
	u32 pid, tid;
	/* WAS_ON_CPU, WAS_OFF_CPU, or 0 before the thread's first switch. */
	u64 place;
};

struct scheduled_threads {
	TABLE(struct scheduled_thread) by_id;
};

static int choose(struct pairer *pairer, struct error *err)
{
	const struct event *waking =
		pairer_find_event(pairer, WAKING) ?: pairer_find_event(pairer, WAKEUP);
	const struct event *born = pairer_find_event(pairer, WAKEUP_NEW);
	const struct event *switches = pairer_find_event(pairer, SWITCH);

	if (!waking || !switches)
		return error_set(err, ENOENT,
				 "--span wakeup needs a recording of -a -e " WAKING "," WAKEUP_NEW
				 "," SWITCH);
	pairer_add_side(pairer, waking, SPAN_BEGIN);
	if (born)
		pairer_add_side(pairer, born, SPAN_BEGIN);
	pairer_add_side(pairer, switches, SPAN_END);
	return pairer_add_key(pairer, "pid=next_pid", err);
}

static bool adopt(struct pairer *pairer)
{
	static const char *const woken[] = { "pid" };
	static const char *const switched[] = { "next_pid", "prev_pid", "prev_state" };

	vec_for_each(each, &pairer->events) {
		struct paired_event *event = *each;
		int side = event && event->is[SPAN_END] ? SPAN_END : SPAN_BEGIN;
		const char *name = event ? event->side.event->name : NULL;

		if (!event)
			continue;
		if (side == SPAN_END ?
			    strcmp(name, SWITCH) != 0 || event->is[SPAN_BEGIN] ||
				    !paired_event_find_fields(event, switched,
							      ARRAY_SIZE(switched)) :
			    strncmp(name, "sched:sched_wak", strlen("sched:sched_wak")) != 0 ||
				    !paired_event_find_fields(event, woken, ARRAY_SIZE(woken)))
			return false;
		if (pairer->nr_keys > 1 || event->keys[side]->field != event->fields[PID])
			return false;
		/* Only this event comes before the kernel has looked where the thread is. */
		event->role = !strcmp(name, WAKING);
	}
	return true;
}

static struct scheduled_thread *thread_of(struct pairer *pairer, u64 id)
{
	return table_add(&((struct scheduled_threads *)pairer->state)->by_id, &id);
}

static void take_switch(struct pairer *pairer, const struct paired_event *event,
			const struct sample *sample)
{
	u64 prev = paired_field(event, PREV_PID, sample), next = paired_field(event, PID, sample);
	struct open_span *begin = open_spans_top(&pairer->open, prev);

	*thread_of(pairer, prev) =
		(struct scheduled_thread){ prev, sample->pid, sample->tid, WAS_OFF_CPU };
	thread_of(pairer, next)->place = WAS_ON_CPU;
	if (begin && !(begin->note & WAS_ON_CPU && (u32)begin->note != sample->cpu &&
		       paired_field(event, PREV_STATE, sample) & SLEEPING &&
		       sample->time - begin->time < LONGEST_RACE))
		pairer_drop(pairer, begin, &pairer->counts.cancelled);
	/* A thread that was preempted gets its CPU back with no wake-up, which is no unpaired end. */
	begin = open_spans_top(&pairer->open, next);
	if (begin)
		pairer_end(pairer, begin, event, sample);
}

static void take(struct pairer *pairer, const struct paired_event *event,
		 const struct record *record, const struct sample *sample)
{
	u64 id = paired_field(event, PID, sample), place;
	struct open_span *begin;

	if (event->is[SPAN_END])
		return take_switch(pairer, event, sample);
	begin = open_spans_top(&pairer->open, id);
	if (begin)
		pairer_drop(pairer, begin, &pairer->counts.cancelled);
	place = thread_of(pairer, id)->place;
	if (place == WAS_ON_CPU && !event->role)
		place = 0;
	open_spans_push(&pairer->open, id, sample->time, record)->note = place | sample->cpu;
}

static bool is_open(struct pairer *pairer __maybe_unused, const struct open_span *begin)
{
	return begin->note & WAS_OFF_CPU;
}

/* Under its name, the span is the woken thread's. The waker's user stack is of another process. */
static void complete(struct pairer *pairer, const struct open_span *begin, struct span *span)
{
	const struct scheduled_thread *thread = thread_of(pairer, begin->key);
	bool known = thread->tid && thread->tid != NO_ID;
	struct sample *sample = &span->sample;
	u32 kernel = 0;

	span->thread = known ? thread->tid : thread->key;
	if (!pairer->by_name)
		return;
	sample->pid = known ? thread->pid : thread->key;
	sample->tid = span->thread;
	sample->cpu = span->end_cpu;
	while (kernel < sample->chain_len && sample->chain[kernel] != (u64)PERF_CONTEXT_USER)
		kernel++;
	sample->chain_len = kernel;
	sample->user_regs = NULL;
	sample->user_stack = NULL;
	sample->user_abi = sample->user_stack_size = 0;
}

static void free_threads(void *state)
{
	table_free(&((struct scheduled_threads *)state)->by_id);
}

const struct pair_kind wakeup_pairs = {
	.name = "wakeup",
	.choose = choose,
	.adopt = adopt,
	.take = take,
	.is_open = is_open,
	.complete = complete,
	.state_size = sizeof(struct scheduled_threads),
	.free_state = free_threads,
};
