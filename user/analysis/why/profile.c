// SPDX-License-Identifier: GPL-2.0
/* The time within the slow spans as a feed of samples, so that it can be shown as any profile is. */
#include "analysis/why/state.h"

static int open_input(struct sample_feed *feed, const struct feed_input *from,
		      struct fed_events *events, struct error *err __maybe_unused)
{
	struct why *why = container_of(feed, struct why, feed);

	why->input = from->first ? 0 : why->input + 1;
	why->next_span = why->next_part = 0;
	vec_for_each(spans, &why->compared)
		vec_push(events,
			 { &spans->event, NULL, spans->histogram ? FED_COUNTED : FED_UNUSED });
	return 0;
}

static int next_sample(struct sample_feed *feed, const struct sample **sample,
		       struct error *err __maybe_unused)
{
	struct why *why = container_of(feed, struct why, feed);

	for (; why->next_span < why->compared.len; why->next_span++, why->next_part = 0) {
		const struct compared_spans *spans = &why->compared.items[why->next_span];

		while (why->next_part < spans->slow.parts.len) {
			const struct part *part = &spans->slow.parts.items[why->next_part++];
			const struct cause *cause = &why->paths.causes.items[part->cause];
			const struct kept_stack *stacks = why->paths.history.stacks.kept.items;

			if (!part->amount || cause->key.kind == CAUSE_RECORDS ||
			    stacks[cause->key.stack].input != why->input)
				continue;
			why->sample = stack_sample(&stacks[cause->key.stack]);
			why->sample.event = &spans->event;
			why->sample.period = part->amount;
			*sample = &why->sample;
			return 1;
		}
	}
	return 0;
}

struct sample_feed *why_profile(struct why *why)
{
	vec_for_each(spans, &why->compared) {
		const char *name = spans->histogram ? spans->histogram->event->name : "";

		spans->event = (struct event){
			.attr = { .type = PERF_TYPE_SOFTWARE,
				  .config = PERF_COUNT_SW_CPU_CLOCK,
				  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						 PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
						 PERF_SAMPLE_CALLCHAIN },
			.name = (char *)strings_addf(&why->paths.history.stacks.strings,
						     "time in slow %s", name),
			.index = spans - why->compared.items,
		};
	}
	why->feed = (struct sample_feed){ .open = open_input, .next = next_sample };
	return &why->feed;
}
