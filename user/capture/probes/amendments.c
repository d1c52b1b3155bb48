// SPDX-License-Identifier: GPL-2.0
/* Completing a probe's sample: its fetched strings, its absent values, its sizes and its caller. */
#include "capture/probes/amendments.h"

#include "capture/probes/conditions.h"
#include "capture/probes/gate.h"
#include "capture/probes/payload.h"
#include "capture/probes/sites.h"
#include "capture/probes/witnesses.h"
#include "decode/trace/probe-fields.h"
#include "resolve/unwind/unwind.h"

/* Where a record is nearly full, each later field is left this much for the start of its text. */
#define LEAST_ROOM 512

struct keyed {
	const struct field *key, *value;
};

struct sized {
	const struct field *value, *size;
};

struct amendments {
	struct event_format *format;
	struct witnesses witnesses;
	VEC(struct keyed) keyed;
	const struct field *tid;
	VEC(struct sized) sized;
	/* NULL unless the chains may lack a caller. */
	const struct field *caller, *prologue;
	/* Only a kprobe has these. */
	const struct field *trampolines[2];
	/* NULL unless some site is on a branch. */
	const struct field *condition, *tested;
	/* NULL unless the samples are entries that a tail call may lead to. */
	const struct field *new_call, *ip, *frame;
	/* NULL unless the samples are exits that may end a chain of tail calls. */
	const struct field *repeats;
	u32 fixed_size;
};

/* The field that @hidden is about, if its name is @prefix and the number of a bit; or else NULL. */
static const struct field *value_of(const struct event_format *format, const struct field *hidden,
				    const char *prefix)
{
	u64 bit;

	if (strncmp(hidden->name, prefix, strlen(prefix)) != 0)
		return NULL;
	bit = 1ULL << strtoul(hidden->name + strlen(prefix), NULL, 10) % 64;
	vec_for_each(field, &format->fields) {
		if (probe_absent_mask(format, field) == bit)
			return field;
	}
	return NULL;
}

struct amendments *amendments_new(struct event_format *format)
{
	struct amendments *amendments;

	if (!format)
		return NULL;
	amendments = xcalloc(1, sizeof(*amendments));
	amendments->format = format;
	amendments->witnesses.has_room = format_field(format, PROBE_ROOM);
	amendments->tid = format_field(format, "common_pid");
	amendments->condition = format_field(format, PROBE_CONDITION);
	amendments->tested = format_field(format, PROBE_TESTED);
	amendments->new_call = format_field(format, PROBE_NEW_CALL);
	amendments->repeats = format_field(format, PROBE_REPEATS);
	amendments->ip = format_field(format, "__probe_ip");
	amendments->frame = call_fields_of(format).frame.frame;
	amendments->prologue = format_field(format, PROBE_PROLOGUE);
	amendments->caller =
		format_field(format, amendments->prologue ? PROBE_CALLER : PROBE_KERNEL_CALLER);
	amendments->trampolines[0] = format_field(format, PROBE_KRETPROBE_TRAMPOLINE);
	amendments->trampolines[1] = format_field(format, PROBE_GRAPH_TRAMPOLINE);
	vec_for_each(field, &format->fields) {
		const struct field *size = probe_size_field(format, field);
		const struct field *keyed = value_of(format, field, PROBE_KEY);

		if (keyed)
			vec_push(&amendments->keyed, { field, keyed });
		if (size)
			vec_push(&amendments->sized, { field, size });
		amendments->fixed_size = max(amendments->fixed_size, field->offset + field->size);
		if (field->place == FIELD_DATA_LOC && !probe_lacks_strings(format))
			vec_push(&amendments->witnesses.all,
				 { field, value_of(format, field, PROBE_BYTES) ?: field });
	}
	if (probe_reads_memory(format) || amendments->sized.len || amendments->caller ||
	    amendments->condition || amendments->new_call || amendments->repeats)
		return amendments;
	amendments_free(amendments);
	return NULL;
}

void amendments_free(struct amendments *amendments)
{
	if (!amendments)
		return;
	format_free(amendments->format);
	vec_free(&amendments->witnesses.all);
	vec_free(&amendments->keyed);
	vec_free(&amendments->sized);
	free(amendments);
}

bool amendments_keep(const struct amendments *amendments, const struct sample *sample)
{
	u32 condition = probe_number(amendments->condition, sample);

	return !condition || condition_holds(condition, probe_number(amendments->tested, sample));
}

/* Adds @value to @strings, which will start at @start of the payload. Returns its location. */
static u32 add_string(struct buffer *strings, u32 start, struct fetched_value value, u32 most)
{
	size_t first = strings->len;

	buffer_add(strings, value.text, min(value.len, most));
	buffer_puts(strings, value.len > most || value.outcome == FETCH_CUT ? CUT_MARK : "");
	buffer_putc(strings, 0);
	return (u32)(strings->len - first) << 16 | (u32)(start + first);
}

bool amendments_fetch(const struct amendments *amendments, const struct fetched *fetched,
		      const struct sample *sample, u32 room, struct buffer *strings)
{
	u8 *raw = (u8 *)sample->raw;
	bool complete = true;
	u32 tid;

	if (sample->raw_size < amendments->fixed_size)
		return true;
	tid = probe_number(amendments->tid, sample);
	if (amendments->new_call && fetched)
		raw[amendments->new_call->offset] = gate_found_left_call(
			fetched, probe_number(amendments->ip, sample),
			probe_number(amendments->frame, sample), tid, sample->time);
	vec_for_each(keyed, &amendments->keyed) {
		const struct field *field = keyed->value;
		u32 key = payload_u32(raw + keyed->key->offset, false);
		size_t taken = strings->len + sizeof(CUT_MARK) +
			       (vec_last(&amendments->keyed) - keyed) * LEAST_ROOM;
		struct fetched_value value = { .outcome = key ? FETCH_UNREADABLE : FETCH_WHOLE };
		bool text = field->kind == FIELD_STRING;

		if (key && fetched)
			value = fetched_find(fetched, key, tid, sample->cpu, sample->time);
		if (text && key && room < taken)
			value.outcome = FETCH_MISSING;
		complete &= value.outcome != FETCH_MISSING;
		if (value.outcome < FETCH_CUT || (text && !key)) {
			set_absent(field, raw);
			if (text)
				set_empty(field, raw);
		} else if (text) {
			*(unaligned_u32 *)(raw + field->offset) = add_string(
				strings, sample->raw_size, value, min(room - taken, MAX_STRING));
		} else if (key) {
			memcpy(raw + field->offset, value.text, min(value.len, field->size));
		}
	}
	return complete;
}

bool amendments_repeats(const struct amendments *amendments, const struct fetched *fetched,
			const struct sample *sample, u64 *repeats)
{
	u32 key = probe_number(amendments->repeats, sample);

	*repeats = 0;
	return !key || !fetched ||
	       gate_find_repeats(fetched, key, probe_number(amendments->tid, sample), sample->time,
				 repeats);
}

static void extend(const struct sized *sized, u8 *raw)
{
	s64 size = (s64)field_integer(sized->size, raw + sized->size->offset);
	u32 bits = llabs(size) % FIRST_BIT_UNIT, first = llabs(size) / FIRST_BIT_UNIT;
	u8 *at = raw + sized->value->offset;
	u64 value;

	if (!bits || first + bits > 64)
		return;
	value = field_integer(sized->value, at) << (64 - first - bits);
	value = size < 0 ? (u64)((s64)value >> (64 - bits)) : value >> (64 - bits);
	memcpy(at, &value, min(sized->value->size, sizeof(value)));
}

static u64 length_in(const struct sized *sized, const struct sample *sample)
{
	return max((s64)probe_number(sized->size, sample), 0);
}

/* Ends a string at the length that the probe has found for it. */
static void shorten(const struct sized *sized, u8 *raw, u32 size)
{
	struct sample sample = { .raw = raw, .raw_size = size };
	const struct field *string = sized->value;
	s64 length = (s64)(length_in(sized, &sample) & ~AT_MOST);
	struct field_data text;

	if (field_find(string, &sample, &text) && length < text.size) {
		memset((u8 *)text.bytes + length, 0, text.size - length);
		*(unaligned_u32 *)(raw + string->offset) = (length + 1) << 16 | (text.bytes - raw);
	}
	/* An empty string may have no address. */
	if (!field_is_present(sized->size, &sample))
		raw[string->absent_offset] |= string->absent_bit;
	else if (!length)
		raw[string->absent_offset] &= ~string->absent_bit;
}

void amendments_apply(const struct amendments *amendments, u8 *raw, u32 size)
{
	if (size < amendments->fixed_size)
		return;
	if (amendments->witnesses.all.len)
		witnesses_apply(&amendments->witnesses, raw, size);
	vec_for_each(sized, &amendments->sized) {
		if (sized->value->kind == FIELD_STRING)
			shorten(sized, raw, size);
		else
			extend(sized, raw);
	}
}

static bool is_marked(const struct field_data *text)
{
	size_t len = strlen(CUT_MARK);

	return text->size >= len && !memcmp(text->bytes + text->size - len, CUT_MARK, len);
}

void amendments_mark_nuls(const struct amendments *amendments, const struct sample *sample,
			  u32 room, struct buffer *strings)
{
	vec_for_each(sized, &amendments->sized) {
		u64 length = length_in(sized, sample);
		struct field_data text;
		struct fetched_value value = { .outcome = FETCH_CUT };

		/* A length may count the NUL that ends the string. */
		if (sized->value->kind != FIELD_STRING || length & AT_MOST ||
		    !field_find(sized->value, sample, &text) || length <= text.size + 1 ||
		    is_marked(&text) || strings->len + text.size + sizeof(CUT_MARK) > room)
			continue;
		value.text = (const char *)text.bytes;
		value.len = text.size;
		*(unaligned_u32 *)(sample->raw + sized->value->offset) =
			add_string(strings, sample->raw_size, value, text.size);
	}
}

void amendments_drop(const struct field *field, const struct sample *sample)
{
	struct field_data data;

	if (!field->absent_bit || !field_find(field, sample, &data))
		return;
	memset((u8 *)data.bytes, 0, data.size);
	set_absent(field, (u8 *)sample->raw);
	if (field->kind == FIELD_STRING)
		set_empty(field, (u8 *)sample->raw);
}

u64 amendments_caller(const struct amendments *amendments, const struct sample *sample, u32 *after)
{
	u64 caller = probe_number(amendments->caller, sample);
	bool kernel = amendments->trampolines[0], there;
	u64 marker = kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	u32 at = 0;

	while (at < sample->chain_len && sample->chain[at++] != marker)
		;
	*after = at;
	/* With a copy of the stack, the unwinder finds a program's caller. */
	if (at == sample->chain_len || (!kernel && attr_stack_to_unwind(&sample->event->attr)) ||
	    caller == probe_number(amendments->trampolines[0], sample) ||
	    caller == probe_number(amendments->trampolines[1], sample))
		return 0;
	there = at + 1 < sample->chain_len && sample->chain[at + 1] == caller;
	/* Elsewhere than at a prologue, an equal word is the next level of a recursion. */
	return there && (kernel || probe_number(amendments->prologue, sample)) ? 0 : caller;
}
