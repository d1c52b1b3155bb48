// SPDX-License-Identifier: GPL-2.0
#include "capture/session/call-filter.h"

void call_filter_add(struct call_filter *filter, const struct call_fields *fields,
		     const struct sample *sample, struct call_end end)
{
	struct call_frame frame;

	frame_fields_read(&fields->frame, sample, &frame);
	end.time = sample->time;
	end.caller = probe_number(fields->caller, sample);
	end.function = probe_number(fields->function, sample);
	end.makes_tail_calls = probe_number(fields->tail, sample) & PROBE_MAKES_TAIL_CALLS;
	end.key.pid = sample->pid;
	end.key.position = frame.position;
	end.key.owner = frame.kernel ? end.function : frame.goroutine;
	vec_push(&filter->round, end);
}

static int compare_ends(const void *left, const void *right)
{
	const struct call_end *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->index, b->index);
}

/* One return ends a call and its tail call, so it stays if either does. */
static bool is_tail_call(const struct call_end *outer, const struct call_end *end)
{
	return outer->entry && outer->makes_tail_calls && outer->caller == end->caller &&
	       outer->function != end->function;
}

/* A return whose entry is unknown stays, as that may have come before the recording. */
void call_filter_run(struct call_filter *filter, const struct record **records)
{
	struct open_frames left = {};

	if (!filter->round.len)
		return;
	vec_sort(&filter->round, compare_ends);
	vec_for_each(end, &filter->round) {
		struct call_end *open = table_add(&filter->open.entries, &end->key);

		if (!end->entry && open->entry && !open->passes)
			records[end->index] = NULL;
		end->passes |= is_tail_call(open, end) && open->passes;
		*open = *end;
	}
	filter->round.len = 0;
	table_for_each(open, &filter->open.entries) {
		if (open->entry)
			*table_add(&left.entries, &open->key) = *open;
	}
	table_free(&filter->open.entries);
	filter->open = left;
}

void call_filter_free(struct call_filter *filter)
{
	vec_free(&filter->round);
	table_free(&filter->open.entries);
}
