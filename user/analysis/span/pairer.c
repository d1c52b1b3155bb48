// SPDX-License-Identifier: GPL-2.0
#include "analysis/span/pairer.h"

#include "analysis/span/open-spans.h"
#include "base/parse.h"

#define MAX_SPAN_KEYS 8

enum {
	BEGIN,
	END,
	SIDES
};

enum key_source {
	FROM_TID,
	FROM_PID,
	FROM_CPU,
	FROM_FIELD
};

struct span_key {
	enum key_source source;
	const struct field *field;
};

struct time_span {
	u64 from, to;
};

struct pairer {
	struct span_side sides[SIDES];
	struct span_key keys[SIDES][MAX_SPAN_KEYS];
	u32 nr_keys;
	/* By event's index, a bit for each side that the event is. */
	VEC(u8) roles;

	struct open_spans open;
	struct span_counts counts;

	/* The gaps that have not begun yet; unless @gaps_added, the latest first. */
	VEC(struct time_span) gaps;
	bool gaps_added;
	/* One past the last moment of any gap that has begun. */
	u64 gaps_end;
};

/* An event may be named without its system, or without its modifiers. */
static bool is_short_for(const char *name, const char *whole)
{
	const char *colon = strchr(whole, ':');
	size_t len = strlen(name);

	return colon && (!strcmp(colon + 1, name) ||
			 (whole + len == strrchr(whole, ':') && !strncmp(whole, name, len)));
}

static int no_such_event(const struct recording *recording, const char *name, bool ambiguous,
			 struct error *err)
{
	struct buffer names = {};

	vec_for_each(event, &recording->events)
		if (!ambiguous || is_short_for(name, (*event)->name))
			buffer_printf(&names, "%s%s", names.len ? ", " : "", (*event)->name);
	error_format(err, ENOENT,
		     ambiguous ? "--span: '%s' could be any of: %s" :
				 "--span: the recording has no event '%s'; it has: %s",
		     name, buffer_text(&names));
	vec_free(&names);
	return -ENOENT;
}

static int find_event(const struct recording *recording, const char *name,
		      const struct event **found, struct error *err)
{
	bool ambiguous = false;

	vec_for_each(event, &recording->events) {
		if (!strcmp((*event)->name, name)) {
			*found = *event;
			return 0;
		}
		if (is_short_for(name, (*event)->name)) {
			*found = *found ?: *event;
			ambiguous |= strcmp((*found)->name, (*event)->name) != 0;
		}
	}
	return *found && !ambiguous ? 0 : no_such_event(recording, name, ambiguous, err);
}

static int settle_side(struct pairer *pairer, int which, const char *name,
		       const struct recording *recording, const struct formats *formats,
		       struct error *err)
{
	struct span_side *side = &pairer->sides[which];
	int ret = find_event(recording, name, &side->event, err);

	if (ret)
		return ret;
	if (!(side->event->attr.sample_type & PERF_SAMPLE_TIME))
		return error_set(err, EINVAL, "--span: %s was recorded without times",
				 side->event->name);
	vec_for_each(event, &recording->events)
		if (!strcmp((*event)->name, side->event->name))
			pairer->roles.items[(*event)->index] |= 1 << which;
	if (side->event->attr.sample_type & PERF_SAMPLE_RAW)
		side->format = formats ? formats_find(formats, side->event) : NULL;
	for (size_t i = 0; side->format && i < side->format->fields.len; i++) {
		const struct field *field = &side->format->fields.items[i];

		side->fixed_size = max(side->fixed_size, field->offset + field->size);
	}
	return 0;
}

static int no_such_key(const struct span_side *side, const char *name, struct error *err)
{
	struct buffer names = {};

	for (size_t i = 0; side->format && i < side->format->fields.len; i++)
		if (!side->format->fields.items[i].common)
			buffer_printf(&names, "%s, ", side->format->fields.items[i].name);
	error_format(err, EUSAGE, "--span: %s has no field '%s'; its keys are %stid, pid and cpu",
		     side->event->name, name, buffer_text(&names));
	vec_free(&names);
	return -EUSAGE;
}

static int settle_key(const struct span_side *side, const char *name, bool fields,
		      struct span_key *key, struct error *err)
{
	static const char *const names[] = { "tid", "pid", "cpu" };

	key->source = FROM_FIELD;
	key->field = fields && side->format ? format_field(side->format, name) : NULL;
	for (size_t i = 0; !key->field && i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			key->source = i;
	if (key->source == FROM_FIELD)
		return key->field ? 0 : no_such_key(side, name, err);
	if (side->event->attr.sample_type &
	    (key->source == FROM_CPU ? PERF_SAMPLE_CPU : PERF_SAMPLE_TID))
		return 0;
	return error_set(err, EINVAL, "--span: %s was recorded without each sample's %s",
			 side->event->name, name);
}

static bool has_field(const struct span_side *side, const char *name)
{
	return side->format && format_field(side->format, name);
}

static bool is_number(const struct span_key *key)
{
	return !key->field || key->field->kind <= FIELD_ENUM;
}

/* A lone "cpu" that only one of the events has as a field means the sample's CPU for both. */
static int add_key(struct pairer *pairer, char *name, bool typed, struct error *err)
{
	struct span_key *begin = &pairer->keys[BEGIN][pairer->nr_keys];
	struct span_key *end = &pairer->keys[END][pairer->nr_keys++];
	const struct span_side *sides = pairer->sides;
	char *equals = strchr(name, '=');
	const char *end_name = equals ? equals + 1 : name;
	bool builtin = !strcmp(name, "tid") || !strcmp(name, "pid") || !strcmp(name, "cpu");
	bool fields = !builtin ||
		      (typed && has_field(&sides[BEGIN], name) && has_field(&sides[END], name));
	int ret;

	if (equals)
		*equals = 0;
	ret = settle_key(&sides[BEGIN], name, fields, begin, err);
	ret = ret ?: settle_key(&sides[END], end_name, fields, end, err);
	if (!ret && is_number(begin) != is_number(end))
		return error_set(err, EUSAGE,
				 "--span: the key %s is a number in only one of the events", name);
	return ret;
}

static int settle(struct pairer *pairer, const struct words *words,
		  const struct recording *recording, const struct formats *formats,
		  struct error *err)
{
	int ret = 0;

	if (words->len < SIDES || words->len > SIDES + MAX_SPAN_KEYS)
		return error_set(err, EUSAGE, "--span takes BEGIN,END and at most %d keys",
				 MAX_SPAN_KEYS);
	for (int side = 0; !ret && side < SIDES; side++)
		ret = settle_side(pairer, side, words->items[side], recording, formats, err);
	for (size_t i = SIDES; !ret && i < words->len; i++)
		ret = add_key(pairer, words->items[i], true, err);
	return ret || pairer->nr_keys ? ret : add_key(pairer, (char[]){ "tid" }, false, err);
}

struct pairer *pairer_new(const char *spec, const struct recording *recording,
			  const struct formats *formats, struct error *err)
{
	struct pairer *pairer = xcalloc(1, sizeof(*pairer));
	struct words words = {};

	pairer->roles.len = recording->events.len;
	pairer->roles.items = xcalloc(recording->events.len + 1, 1);
	words_split(&words, spec);
	if (settle(pairer, &words, recording, formats, err)) {
		pairer_free(pairer);
		pairer = NULL;
	}
	words_free(&words);
	return pairer;
}

void pairer_free(struct pairer *pairer)
{
	if (!pairer)
		return;
	open_spans_free(&pairer->open);
	vec_free(&pairer->roles);
	vec_free(&pairer->gaps);
	free(pairer);
}

const struct span_side *pairer_sides(const struct pairer *pairer)
{
	return pairer->sides;
}

static unsigned int roles_of(const struct pairer *pairer, const struct event *event)
{
	return event->index < pairer->roles.len ? pairer->roles.items[event->index] : 0;
}

bool pairer_takes(const struct pairer *pairer, const struct event *event)
{
	return roles_of(pairer, event);
}

bool pairer_is_end_key(const struct pairer *pairer, const struct field *field)
{
	for (u32 i = 0; i < pairer->nr_keys; i++)
		if (pairer->keys[END][i].field == field && pairer->keys[BEGIN][i].field)
			return true;
	return false;
}

static __always_inline bool key_word(const struct span_key *key, const struct sample *sample,
				     u64 *word)
{
	const struct field *field = key->field;
	struct field_data data;

	if (!field) {
		*word = key->source == FROM_TID ? sample->tid :
			key->source == FROM_PID ? sample->pid :
						  sample->cpu;
		/* Every CPU has an idle task of its own, and all of them have the id 0. */
		if (!*word && key->source != FROM_CPU)
			*word = ~(u64)sample->cpu;
	} else if (is_number(key)) {
		*word = field_integer(field, sample->raw + field->offset);
	} else if (field_find(field, sample, &data)) {
		*word = hash_bytes(data.bytes, data.size);
	} else {
		return false;
	}
	return true;
}

/* One number is the key itself. Text, or several keys, are hashed to 64 bits. */
static __always_inline bool find_key(struct pairer *pairer, int side, const struct sample *sample,
				     u64 *key)
{
	bool sound = sample->raw_size >= pairer->sides[side].fixed_size;
	u64 word = 0;

	sound = sound && key_word(pairer->keys[side], sample, key);
	for (u32 i = 1; unlikely(i < pairer->nr_keys) && sound; i++) {
		sound = key_word(&pairer->keys[side][i], sample, &word);
		*key = hash_mix(hash_mix(0, *key), word);
	}
	if (unlikely(!sound))
		pairer->counts.malformed++;
	return sound;
}

int pairer_read_losses(struct pairer *pairer, struct input *input, struct error *err)
{
	struct losses losses = {};
	int ret = input_read_losses(input, &losses, err);

	vec_for_each(window, &losses.windows) {
		if (window->event == NO_ID || pairer->roles.items[window->event])
			vec_push(&pairer->gaps, { window->from, min(window->to, U64_MAX - 1) });
	}
	pairer->gaps_added = true;
	losses_free(&losses);
	return ret;
}

static int latest_first(const void *a, const void *b)
{
	return compare(((const struct time_span *)b)->from, ((const struct time_span *)a)->from);
}

/* @to never goes back, so the gaps that began by then come down to the latest of their ends. */
static bool overlaps_gap(struct pairer *pairer, u64 from, u64 to)
{
	if (unlikely(pairer->gaps_added)) {
		vec_sort(&pairer->gaps, latest_first);
		pairer->gaps_added = false;
	}
	for (; pairer->gaps.len && vec_last(&pairer->gaps)->from <= to; pairer->gaps.len--)
		pairer->gaps_end = max(pairer->gaps_end, vec_last(&pairer->gaps)->to + 1);
	return from < pairer->gaps_end;
}

static bool end_span(struct pairer *pairer, u64 key, u64 time, struct span_pair *pair)
{
	const struct open_span *begin = open_spans_pop(&pairer->open, key);

	if (!begin) {
		pairer->counts.unbegun++;
		return false;
	}
	/* In a file whose rounds break their promise, an end can come after a later begin. */
	*pair = (struct span_pair){ &begin->record, min(begin->time, time),
				    overlaps_gap(pairer, begin->time, time) };
	pairer->counts.spans++;
	pairer->counts.across_loss += pair->across_loss;
	return true;
}

bool pairer_add(struct pairer *pairer, const struct record *record, const struct sample *sample,
		struct span_pair *pair)
{
	unsigned int roles = roles_of(pairer, sample->event);
	bool ended = false;
	u64 key = 0;

	if (roles & 1 << END && find_key(pairer, END, sample, &key))
		ended = end_span(pairer, key, sample->time, pair);
	if (roles & 1 << BEGIN && find_key(pairer, BEGIN, sample, &key))
		open_spans_push(&pairer->open, key, sample->time, record);
	return ended;
}

struct span_counts pairer_counts(const struct pairer *pairer)
{
	struct span_counts counts = pairer->counts;

	counts.abandoned = pairer->open.abandoned;
	counts.unended = pairer->open.count + counts.abandoned;
	return counts;
}
