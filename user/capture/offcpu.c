// SPDX-License-Identifier: GPL-2.0
#include "capture/offcpu.h"

#include "decode/records.h"

/* In the order that they take at equal times. */
enum step_kind {
	STEP_BORN,
	STEP_STACK,
	STEP_BLOCKED,
	STEP_PREEMPTED,
	STEP_RUNNING,
	STEP_EXITED,
	/* Some steps are missing, so no wait that is open can be trusted. */
	STEP_GAP,
};

struct switch_sample {
	struct profring_sample head;
	u64 period;
};

struct step {
	u64 time;
	u32 tid;
	enum step_kind kind;
	/* STEP_STACK: a copy. */
	struct switch_sample *sample;
};

struct waiter {
	/* The tid. */
	u64 key;
	struct switch_sample *sample;
	bool blocked;
	/* The last switch of a thread that has exited begins no wait. */
	bool exited;
};

struct offcpu {
	const struct recording *recording;
	const struct event *event;
	struct warnings *warnings;
	/* A thread's steps come from any CPU's ring, so they wait here to be put in order. */
	VEC(struct step) steps;
	TABLE(struct waiter) waiters;
	u64 last_gap;
	struct extents others;
	struct buffer waits;
};

int offcpu_plan(struct event_plan *plan, const struct session_options *options,
		struct warnings *warnings, struct error *err)
{
	int ret = event_plan_add(plan, options, "context-switches/period=1/", warnings, err);
	struct event_desc *desc = &vec_last(&plan->events)->desc;

	free(desc->name);
	desc->name = xstrdup("offcpu-time");
	return ret;
}

struct offcpu *offcpu_new(const struct recording *recording, const struct event *event,
			  struct warnings *warnings)
{
	struct offcpu *offcpu = xcalloc(1, sizeof(*offcpu));

	offcpu->recording = recording;
	offcpu->event = event;
	offcpu->warnings = warnings;
	return offcpu;
}

void offcpu_free(struct offcpu *offcpu)
{
	if (!offcpu)
		return;
	vec_for_each(step, &offcpu->steps)
		free(step->sample);
	table_for_each(waiter, &offcpu->waiters)
		free(waiter->sample);
	vec_free(&offcpu->steps);
	table_free(&offcpu->waiters);
	vec_free(&offcpu->others);
	vec_free(&offcpu->waits);
	free(offcpu);
}

/* The counters of SWITCH records belong to no event of the recording. */
static bool take_loss(struct offcpu *offcpu, const struct profring_lost *lost)
{
	const struct event *event = recording_find_id(offcpu->recording, lost->id);

	if (!event || event == offcpu->event)
		vec_push(&offcpu->steps, { .time = lost->last_time, .kind = STEP_GAP });
	if (!event)
		warnings_add(offcpu->warnings,
			     "context switches were lost, so some waits are missing: raise -m");
	return !event;
}

static enum step_kind switch_kind(const struct record *record)
{
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return STEP_RUNNING;
	return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? STEP_PREEMPTED : STEP_BLOCKED;
}

/* Notes what @record tells of a thread. True if it has no other use. */
static bool take(struct offcpu *offcpu, const struct record *record)
{
	struct trailer origin = record_origin(record);
	struct task_record task;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		if (recording_find_id(offcpu->recording, origin.id) != offcpu->event)
			return false;
		vec_push(&offcpu->steps,
			 { origin.time, origin.tid, STEP_STACK, xmemdup(record, record->size) });
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		vec_push(&offcpu->steps, { origin.time, origin.tid, switch_kind(record), NULL });
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (task_parse(record, record_body_size(record), &task))
			vec_push(&offcpu->steps,
				 { origin.time, task.tid,
				   record->type == PERF_RECORD_FORK ? STEP_BORN : STEP_EXITED,
				   NULL });
		return false;
	case PERF_RECORD_LOST:
		return take_loss(offcpu, record_aligned(record));
	default:
		return false;
	}
}

static void end_wait(struct offcpu *offcpu, const struct waiter *waiter, u64 time)
{
	struct switch_sample *sample = waiter->sample;

	if (!sample || !waiter->blocked || waiter->exited || sample->head.time < offcpu->last_gap ||
	    sample->head.time >= time)
		return;
	sample->period = time - sample->head.time;
	sample->head.time = time;
	buffer_add(&offcpu->waits, sample, sample->head.header.size);
}

static void apply(struct offcpu *offcpu, const struct step *step)
{
	u64 tid = step->tid;
	struct waiter *waiter;

	if (step->kind == STEP_GAP)
		offcpu->last_gap = step->time;
	/* The idle task, a thread outside our namespace, or one that has given up its id. */
	if (!step->tid || step->tid == NO_ID) {
		free(step->sample);
		return;
	}
	waiter = table_add(&offcpu->waiters, &tid);
	if (step->kind == STEP_RUNNING)
		end_wait(offcpu, waiter, step->time);
	if (step->kind == STEP_BORN || step->kind == STEP_EXITED)
		waiter->exited = step->kind == STEP_EXITED;
	waiter->blocked = step->kind == STEP_BLOCKED;
	if (!waiter->blocked) {
		free(waiter->sample);
		waiter->sample = step->sample;
	}
}

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->kind, b->kind);
}

static void apply_steps(struct offcpu *offcpu, u64 until)
{
	struct step *steps = offcpu->steps.items;
	size_t done = 0;

	vec_sort(&offcpu->steps, compare_steps);
	while (done < offcpu->steps.len && steps[done].time < until)
		apply(offcpu, &steps[done++]);
	offcpu->steps.len -= done;
	if (done)
		memmove(steps, steps + done, offcpu->steps.len * sizeof(*steps));
}

void offcpu_convert(struct offcpu *offcpu, struct extents *extents, u64 until, bool last)
{
	struct extents others = offcpu->others;

	others.len = offcpu->waits.len = 0;
	vec_for_each(extent, extents) {
		extent_for_each(record, extent)
		{
			if (!take(offcpu, record))
				extents_add(&others, record, record->size);
		}
	}
	apply_steps(offcpu, last ? U64_MAX : until);
	if (last) {
		table_for_each(waiter, &offcpu->waiters)
			end_wait(offcpu, waiter, until);
	}
	extents_add(&others, offcpu->waits.items, offcpu->waits.len);
	offcpu->others = *extents;
	*extents = others;
}
