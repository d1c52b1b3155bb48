// SPDX-License-Identifier: GPL-2.0
/* The default rule of pairing, and the making of a span from its two records. */
#include "analysis/span/pairer.h"

#include "resolve/space/spaces.h"

/* In a tracepoint's common_flags: a hard interrupt, a soft one, and an NMI. */
#define IN_INTERRUPT (0x08 | 0x10 | 0x40)
#define COMMON_FLAGS_OFFSET 2

static __always_inline bool key_word(const struct span_key *key, const struct sample *sample,
				     u64 *word)
{
	const struct field *field = key->field;
	struct field_data data;

	if (!field) {
		*word = key->source == KEY_OF_TID ? sample->tid :
			key->source == KEY_OF_PID ? sample->pid :
						    sample->cpu;
		/* Every CPU has an idle task of its own, and all of them have the id 0. */
		if (!*word && key->source != KEY_OF_CPU)
			*word = ~(u64)sample->cpu;
	} else if (field->kind <= FIELD_ENUM) {
		*word = field_integer(field, sample->raw + field->offset);
	} else if (field_find(field, sample, &data)) {
		*word = hash_bytes(data.bytes, data.size);
	} else {
		return false;
	}
	return true;
}

/* One number is the key itself. Text, or several keys, are hashed to 64 bits. */
bool pairer_key(struct pairer *pairer, const struct paired_event *event, int side,
		const struct sample *sample, u64 *key)
{
	bool sound = key_word(event->keys[side], sample, key);
	u64 word = 0;

	for (u32 i = 1; unlikely(i < pairer->nr_keys) && sound; i++) {
		sound = key_word(&event->keys[side][i], sample, &word);
		*key = hash_mix(hash_mix(0, *key), word);
	}
	if (unlikely(!sound))
		pairer->counts.malformed++;
	return sound;
}

/* @to never goes back, so the windows that opened by then come down to the latest of their ends. */
static bool overlaps_loss(struct pairer *pairer, u64 from, u64 to)
{
	for (; pairer->losses.len && vec_last(&pairer->losses)->from <= to; pairer->losses.len--)
		pairer->losses_end = max(pairer->losses_end, vec_last(&pairer->losses)->to + 1);
	return from < pairer->losses_end;
}

static struct span *next_span(struct made_spans *made)
{
	size_t known = made->room;

	vec_reserve(made, 1);
	if (unlikely(made->room > known))
		memset(made->items + known, 0, (made->room - known) * sizeof(*made->items));
	return &made->items[made->len];
}

/* NULL if @begin, which may be from an earlier piece of the recording, is nothing known here. */
static const struct span_layout *find_layout(struct pairer *pairer, const struct sample *begin,
					     const struct paired_event *end)
{
	const struct paired_event *event = pairer->events.items[begin->event->index];
	const struct layout_slot *slot = pairer->recent_layout;
	u64 key[SPAN_SIDES] = { event ? event->shape : 0, end ? end->shape : 0 };

	if (unlikely(!slot || slot->key[SPAN_BEGIN] != key[SPAN_BEGIN] ||
		     slot->key[SPAN_END] != key[SPAN_END]))
		slot = pairer->recent_layout = table_find(&pairer->layouts, &key);
	return slot && event && begin->raw_size >= event->side.fixed_size ? slot->layout : NULL;
}

static bool in_interrupt(const struct sample *sample)
{
	return sample->event->attr.type == PERF_TYPE_TRACEPOINT &&
	       sample->raw_size > COMMON_FLAGS_OFFSET &&
	       sample->raw[COMMON_FLAGS_OFFSET] & IN_INTERRUPT;
}

static int parse_begin(const struct pairer *pairer, const struct open_span *begin,
		       struct sample *sample)
{
	return sample_parse_as(pairer->recording,
			       pairer->only_begin ?:
				       sample_find_event(pairer->recording, &begin->record),
			       &begin->record, sample);
}

/* The only thread that can end the span of @begin, or NO_ID. */
static u32 owner_of(const struct pairer *pairer, const struct sample *begin)
{
	bool by_thread = pairer->first[SPAN_BEGIN]->keys[SPAN_BEGIN]->source == KEY_OF_TID;

	return by_thread && !in_interrupt(begin) ? begin->tid : NO_ID;
}

void pairer_note_exits(struct pairer *pairer, const struct spaces *spaces)
{
	struct sample sample;

	for (struct open_span *begin = pairer->open.oldest; begin; begin = begin->newer) {
		if (begin->exit_time == U64_MAX && !parse_begin(pairer, begin, &sample) &&
		    owner_of(pairer, &sample) != NO_ID)
			begin->exit_time = spaces_exit_time(spaces, sample.tid, begin->time);
	}
}

void pairer_end(struct pairer *pairer, struct open_span *begin, const struct paired_event *event,
		const struct sample *end)
{
	struct span *span = next_span(pairer->made);
	struct span_counts *counts = &pairer->counts;
	struct sample *sample = &span->sample;

	open_spans_remove(&pairer->open, begin);
	if (parse_begin(pairer, begin, sample) ||
	    !(span->layout = find_layout(pairer, sample, event))) {
		counts->malformed++;
		return;
	}
	/* In a live session, an end can come after a later begin. */
	sample->period = end->time - min(begin->time, end->time);
	span->across_loss = overlaps_loss(pairer, begin->time, event ? end->time : U64_MAX);
	span->end_cpu = event ? end->cpu : sample->cpu;
	span->skipped_end = !event && begin->overtaken && !pairer->nests;
	if (event) {
		span->thread = in_interrupt(end) ? NO_ID : end->tid;
		pairer->nests |= begin->overtaken;
		for (struct open_span *outer = begin->outer; outer && !outer->overtaken;
		     outer = outer->outer)
			outer->overtaken = true;
	} else {
		span->thread = owner_of(pairer, sample);
		sample->period = min(sample->period, begin->exit_time - begin->time);
		counts->skipped_ends += span->skipped_end;
	}
	span->marked = span->on_goroutine = false;
	span_join(span, end);
	if (pairer->kind && pairer->kind->complete)
		pairer->kind->complete(pairer, begin, span);
	pairer->made->len++;
	*(event ? &counts->spans : &counts->open) += 1;
	*(event ? &counts->across_loss : &counts->open_across_loss) += span->across_loss;
	counts->unended += !event;
}

void pairer_take(struct pairer *pairer, const struct paired_event *event,
		 const struct record *record, const struct sample *sample)
{
	struct open_span *begin;
	u64 key;

	if (event->is[SPAN_END] && pairer_key(pairer, event, SPAN_END, sample, &key)) {
		begin = open_spans_top(&pairer->open, key);
		if (begin)
			pairer_end(pairer, begin, event, sample);
		else
			pairer->counts.unbegun++;
	}
	if (event->is[SPAN_BEGIN] && pairer_key(pairer, event, SPAN_BEGIN, sample, &key))
		open_spans_push(&pairer->open, key, sample->time, record);
}
