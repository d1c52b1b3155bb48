// SPDX-License-Identifier: GPL-2.0
#include "decode/trace/call-filter.h"

#define MIN_FRAMES 1024

struct call_end call_entry_of(const struct call_fields *fields, const struct sample *sample,
			      bool passes)
{
	u64 function = probe_number(fields->function, sample);
	struct call_frame frame;

	frame_fields_read(&fields->frame, sample, &frame);
	return (struct call_end){ .key = { sample->event->index, sample->pid, frame.position,
					   frame.kernel ? function : frame.goroutine },
				  .caller = probe_number(fields->caller, sample),
				  .ip = sample->ip,
				  .tail = probe_number(fields->tail, sample),
				  .entry = true,
				  .new_call = probe_number(fields->new_call, sample),
				  .passes = passes };
}

struct call_end call_return_of(const struct call_fields *fields, const struct sample *sample,
			       bool passes)
{
	struct call_end end = call_entry_of(fields, sample, passes);

	end.key.event--;
	end.entry = false;
	return end;
}

static void forget_returned(struct call_filter *filter)
{
	struct call_filter left = {};

	table_for_each(frame, &filter->frames) {
		if (frame->entry)
			*table_add(&left.frames, &frame->key) = *frame;
	}
	left.most = 2 * left.frames.len + MIN_FRAMES;
	call_filter_free(filter);
	*filter = left;
}

bool call_filter_passes(struct call_filter *filter, struct call_end end)
{
	struct call_end *last;
	bool passes;

	if (filter->frames.len >= filter->most)
		forget_returned(filter);
	last = table_add(&filter->frames, &end.key);
	passes = end.entry || !last->entry ? end.passes : last->passes;
	/* One return ends a call and its tail call, so it passes if either does. */
	end.passes |= last->entry && last->passes && !end.new_call && last->caller == end.caller &&
		      probe_may_tail_call(last->tail, last->ip == end.ip);
	*last = end;
	return passes;
}

void call_filter_free(struct call_filter *filter)
{
	table_free(&filter->frames);
}
