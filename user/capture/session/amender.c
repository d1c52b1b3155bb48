// SPDX-License-Identifier: GPL-2.0
/* Passes a round's samples through their events' amendments and exact filters. */
#include "capture/session/amender.h"

#include "capture/probes/builds.h"
#include "decode/trace/probe-fields.h"
#include "resolve/chain-rules.h"

/* A record has 16 bits for its size, and is made of whole words. */
#define MAX_RECORD 0xfff8U
/* A copy of the stack that fills its record yields this much of what it holds to strings. */
#define STACK_YIELDS 2048U
/* A round has this much room for repeated samples. It loses the rest, as a full ring would. */
#define MAX_REPEATED (128U << 20)

/* Whether the event @index has the entries or the returns of calls that are filtered. */
static bool has_filtered_calls(const struct event_plan *plan, size_t index)
{
	const struct planned *event = &plan->events.items[index];

	return event->call_returns ? event[-1].filter.loose :
				     event->call_entries && event->filter.loose;
}

/* A call may be given a filter while the session runs, when it is too late to learn the names. */
static bool needs_names(const struct event_plan *plan)
{
	vec_for_each(event, &plan->events) {
		if (event->exact.needs_comm || event->call_entries)
			return true;
	}
	return false;
}

static void add_event(struct amender *amender, const struct event_plan *plan, size_t index)
{
	const struct event_desc *desc = &plan->events.items[index].desc;
	struct amended_event event = {};

	if (event_desc_is_probe(desc))
		event.amendments = amendments_new(event_desc_format(desc));
	if (plan->events.items[index].call_entries || plan->events.items[index].call_returns)
		event.format = event_desc_format(desc);
	event.call = call_fields_of(event.format);
	vec_push(&amender->events, event);
}

static bool is_amended(const struct amended_event *event)
{
	return event->amendments || event->reloaded;
}

static bool has_work(struct amender *amender, const struct event_plan *plan)
{
	bool found = false;

	for (size_t i = 0; i < plan->events.len; i++) {
		const struct event_desc *desc = &plan->events.items[i].desc;
		struct amended_event *event;

		if (i == amender->events.len)
			add_event(amender, plan, i);
		event = &amender->events.items[i];
		event->reloaded =
			desc->source == SOURCE_TRACEPOINT &&
			module_builds_may_differ(probes_builds(amender->probes), desc->config);
		if (event->reloaded && !event->format)
			event->format = event_desc_format(desc);
		found |= is_amended(event) || plan->events.items[i].filter.loose;
	}
	return found;
}

/* The recording learns of a producer's new event only after the round with its first samples. */
static const struct event *find_event(const struct event_plan *plan,
				      const struct recording *recording,
				      const struct record *record, struct event *late)
{
	const struct event *event = sample_find_event(recording, record);

	for (u32 i = recording->events.len; !event && i < plan->events.len; i++) {
		*late = (struct event){ .attr = plan->events.items[i].attr, .index = i };
		event = plan->events.items[i].id == record_origin(record).id ? late : NULL;
	}
	return event && event->index < plan->events.len ? event : NULL;
}

/* Opens a gap of @size bytes at @at, within @record. */
static void make_room(struct record *record, void *at, size_t size)
{
	memmove((u8 *)at + size, at, (u8 *)record + record->size - (u8 *)at);
	record->size += size;
}

/* Completes the chain of @sample, after which only @record is valid. */
static void add_caller(const struct amendments *probe, struct record *record,
		       const struct sample *sample)
{
	unaligned_u64 *chain = (unaligned_u64 *)sample->chain;
	u32 after;
	u64 caller = amendments_caller(probe, sample, &after);

	if (!caller)
		return;
	/* A chain that the kernel has cut is known by its length, which therefore stays. */
	if (!has_kernel_depth(sample) && record->size < MAX_RECORD) {
		make_room(record, &chain[after + 1], sizeof(caller));
		chain[-1]++;
	} else if (after + 2 <= sample->chain_len) {
		memmove(&chain[after + 2], &chain[after + 1],
			(sample->chain_len - after - 2) * sizeof(caller));
	} else {
		return;
	}
	chain[after + 1] = caller;
}

static u32 stack_to_spare(const struct sample *sample)
{
	u32 filled = ALIGN(sample->user_stack_size, sizeof(u64));

	if (!sample->user_stack)
		return 0;
	return *stack_room(sample) - max(filled - min(filled, STACK_YIELDS), sizeof(u64));
}

static void shorten_stack(struct record *record, struct sample *sample, u32 less)
{
	u64 size = *stack_room(sample) -= less;
	u8 *end = (u8 *)sample->user_stack + size;

	record->size -= less;
	memmove(end, end + less, (u8 *)record + record->size - end);
	*(unaligned_u64 *)end = sample->user_stack_size = min(sample->user_stack_size, size);
}

static u32 room_for_strings(const struct record *record, const struct sample *sample)
{
	return MAX_RECORD - record->size + stack_to_spare(sample);
}

/* Moves @strings to the end of the payload. Of @sample's later members, only its stack stays valid. */
static void add_strings(struct record *record, struct sample *sample, struct buffer *strings)
{
	u32 room = MAX_RECORD - record->size;
	u8 *raw = (u8 *)sample->raw;

	if (!strings->len)
		return;
	while (strings->len % sizeof(u64))
		buffer_putc(strings, 0);
	if (strings->len > room)
		shorten_stack(record, sample, strings->len - room);
	make_room(record, raw + sample->raw_size, strings->len);
	memcpy(raw + sample->raw_size, strings->items, strings->len);
	sample->raw_size += strings->len;
	((unaligned_u32 *)raw)[-1] = sample->raw_size;
	if (sample->user_stack)
		sample->user_stack += strings->len;
	strings->len = 0;
}

static void amend_payload(struct amender *amender, struct amended_event *event,
			  struct record *record, struct sample *sample)
{
	struct buffer *strings = &amender->strings;

	event->incomplete += !amendments_fetch(event->amendments, probes_fetched(amender->probes),
					       sample, room_for_strings(record, sample), strings);
	add_strings(record, sample, strings);
	amendments_apply(event->amendments, (u8 *)sample->raw, sample->raw_size);
	amendments_mark_nuls(event->amendments, sample, room_for_strings(record, sample), strings);
	add_strings(record, sample, strings);
}

static void drop_stale(struct amender *amender, u64 id, const struct event_format *format,
		       const struct sample *sample)
{
	vec_for_each(field, &format->fields) {
		if (!field->common && module_builds_is_stale(probes_builds(amender->probes), id,
							     field->name, sample->time))
			amendments_drop(field, sample);
	}
}

static struct record *keep_copy(struct amender *amender, const void *record)
{
	u16 size = ((const struct record *)record)->size;

	return memcpy(arena_alloc(&amender->copies, size), record, size);
}

/* Keeps @record once more for each of the @repeats further calls that it ends. */
static void repeat(struct amender *amender, const struct record *record, u64 repeats)
{
	struct trailer origin = record_origin(record);
	struct buffer lost = {};

	for (; repeats && amender->repeated < MAX_REPEATED; repeats--) {
		vec_push(&amender->kept, keep_copy(amender, record));
		amender->repeated += record->size;
	}
	if (!repeats)
		return;
	put_lost(&lost, origin.id, origin.cpu,
		 &(struct loss_gap){ repeats, origin.time, origin.time });
	vec_push(&amender->kept, keep_copy(amender, lost.items));
	vec_free(&lost);
}

/* Returns @record, its amended copy, or NULL. */
static const struct record *amend(struct amender *amender, const struct event_plan *plan,
				  const struct recording *recording, const struct record *record)
{
	struct event late;
	const struct event *event = find_event(plan, recording, record, &late);
	const struct planned *planned = event ? &plan->events.items[event->index] : NULL;
	struct amended_event *amended = event ? &amender->events.items[event->index] : NULL;
	struct record *copy = NULL;
	struct sample sample = {};
	u64 repeats = 0;
	bool passes;

	if (!event || (!is_amended(amended) && !has_filtered_calls(plan, event->index) &&
		       !planned->filter.loose))
		return record;
	if (is_amended(amended))
		copy = memcpy(amender->copy.items, record, record->size);
	if (sample_parse_as(recording, event, copy ?: record, &sample))
		return record;
	if (amended->amendments) {
		if (!amendments_keep(amended->amendments, &sample))
			return NULL;
		amend_payload(amender, amended, copy, &sample);
	}
	if (amended->reloaded && amended->format)
		drop_stale(amender, planned->desc.config, amended->format, &sample);
	passes = field_filter_matches(
		&planned->exact, &sample, NULL,
		planned->exact.needs_comm ? thread_name_of(&amender->names, &sample) : NULL);
	if (has_filtered_calls(plan, event->index))
		vec_push(&amender->ends,
			 { planned->call_entries ? call_entry_of(&amended->call, &sample, passes) :
						   call_return_of(&amended->call, &sample, passes),
			   sample.time, amender->kept.len });
	/* A return that fails may yet be kept for its entry's sake. */
	if (!passes && !(planned->call_returns && has_filtered_calls(plan, event->index)))
		return NULL;
	if (!copy)
		return record;
	if (amended->amendments) {
		amended->unrepeated += !amendments_repeats(
			amended->amendments, probes_fetched(amender->probes), &sample, &repeats);
		add_caller(amended->amendments, copy, &sample);
	}
	if (repeats)
		repeat(amender, copy, repeats);
	return keep_copy(amender, copy);
}

static int compare_ends(const void *left, const void *right)
{
	const struct timed_end *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->index, b->index);
}

/* A round has one CPU's records after another's, and a call may return on any. */
static void filter_calls(struct amender *amender)
{
	vec_sort(&amender->ends, compare_ends);
	vec_for_each(timed, &amender->ends) {
		if (!call_filter_passes(&amender->calls, timed->end))
			amender->kept.items[timed->index] = NULL;
	}
	amender->ends.len = 0;
}

void amender_run(struct amender *amender, const struct event_plan *plan,
		 const struct recording *recording, struct extents *extents)
{
	if (needs_names(plan) || amender->names.spaces)
		thread_names_follow(&amender->names, recording, extents, plan->warnings);
	if (!has_work(amender, plan))
		return;
	arena_free(&amender->copies);
	amender->spare.len = amender->kept.len = amender->repeated = 0;
	vec_reserve(&amender->copy, MAX_RECORD);
	vec_for_each(extent, extents) {
		extent_for_each(record, extent) {
			const struct record *kept =
				record->type == PERF_RECORD_SAMPLE ?
					amend(amender, plan, recording, record) :
					record;

			vec_push(&amender->kept, kept);
		}
	}
	filter_calls(amender);
	vec_for_each(kept, &amender->kept) {
		if (*kept)
			extents_add(&amender->spare, *kept, (*kept)->size);
	}
	extents_swap(extents, &amender->spare);
}

void amender_warn(const struct amender *amender, const struct event_plan *plan)
{
	for (size_t i = 0; i < amender->events.len; i++) {
		if (amender->events.items[i].incomplete)
			warnings_add(
				plan->warnings,
				"%llu records of %s lack their fields in memory, for which the recorder had no room: raise -m",
				amender->events.items[i].incomplete,
				planned_name(&plan->events.items[i]));
		if (amender->events.items[i].unrepeated)
			warnings_add(
				plan->warnings,
				"%llu chains of tail calls may lack records of %s, as the recorder had no room for their counts: raise -m",
				amender->events.items[i].unrepeated,
				planned_name(&plan->events.items[i]));
	}
}

void amender_free(struct amender *amender)
{
	vec_for_each(event, &amender->events) {
		amendments_free(event->amendments);
		format_free(event->format);
	}
	call_filter_free(&amender->calls);
	thread_names_free(&amender->names);
	vec_free(&amender->kept);
	vec_free(&amender->ends);
	vec_free(&amender->events);
	vec_free(&amender->copy);
	vec_free(&amender->strings);
	arena_free(&amender->copies);
	vec_free(&amender->spare);
}
