// SPDX-License-Identifier: GPL-2.0
/* From what was typed after --span to the events and keys of one recording. */
#include "analysis/span/pairer.h"

#include "base/parse.h"
#include "decode/perf/event-names.h"

const struct event *pairer_find_event(const struct pairer *pairer, const char *name)
{
	vec_for_each(event, &pairer->recording->events) {
		if (!strcmp((*event)->name, name))
			return *event;
	}
	return NULL;
}

struct paired_event *pairer_add_event(struct pairer *pairer, const struct event *event)
{
	struct paired_event **paired = &pairer->events.items[event->index];
	const struct event_format *format = NULL;

	if (*paired)
		return *paired;
	if (event->attr.sample_type & PERF_SAMPLE_RAW)
		format = formats_find(pairer->formats, event);
	*paired = xcalloc(1, sizeof(**paired));
	span_side_init(&(*paired)->side, event, format);
	(*paired)->shape =
		hash_mix(hash_bytes(event->name, strlen(event->name)), format ? format->digest : 0);
	return *paired;
}

struct paired_event *pairer_add_side(struct pairer *pairer, const struct event *event, int side)
{
	struct paired_event *paired = pairer_add_event(pairer, event);

	paired->is[side] = true;
	if (side == SPAN_BEGIN)
		pairer->only_begin = pairer->first[side] ? NULL : event;
	pairer->first[side] = pairer->first[side] ?: paired;
	return paired;
}

static const struct field *field_of(const struct paired_event *event, const char *name)
{
	return event->side.format ? format_field(event->side.format, name) : NULL;
}

bool paired_event_find_fields(struct paired_event *event, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		event->fields[i] = field_of(event, names[i]);
		if (!event->fields[i] || event->fields[i]->kind > FIELD_ENUM)
			return false;
	}
	return true;
}

static int no_such_event(const struct recording *recording, const char *name, bool ambiguous,
			 struct error *err)
{
	struct buffer names = {};

	vec_for_each(event, &recording->events) {
		if (!ambiguous || event_answers_to((*event)->name, name))
			buffer_printf(&names, "%s%s", names.len ? ", " : "", (*event)->name);
	}
	error_format(err, ENOENT,
		     ambiguous ? "--span: '%s' could be any of: %s" :
				 "--span: the recording has no event '%s'; it has: %s",
		     name, buffer_text(&names));
	vec_free(&names);
	return -ENOENT;
}

/* Adds the event that @name names, in each of its layouts. */
static int add_named(struct pairer *pairer, int side, const char *name, struct error *err)
{
	const struct event *first = pairer_find_event(pairer, name);
	bool whole = first;

	vec_for_each(each, &pairer->recording->events) {
		const struct event *event = *each;

		if (whole ? strcmp(event->name, name) != 0 : !event_answers_to(event->name, name))
			continue;
		first = first ?: event;
		if (strcmp(first->name, event->name) != 0)
			return no_such_event(pairer->recording, name, true, err);
		if (event == first || event_is_reloaded(&first->attr, &event->attr))
			pairer_add_side(pairer, event, side);
	}
	return first ? 0 : no_such_event(pairer->recording, name, false, err);
}

static int no_such_key(const struct span_side *side, const char *name, struct error *err)
{
	struct buffer names = {};

	for (size_t i = 0; side->format && i < side->format->fields.len; i++) {
		if (!side->format->fields.items[i].common)
			buffer_printf(&names, "%s, ", side->format->fields.items[i].name);
	}
	error_format(err, EUSAGE, "--span: %s has no field '%s'; its keys are %stid, pid and cpu",
		     side->event->name, name, buffer_text(&names));
	vec_free(&names);
	return -EUSAGE;
}

static int own_key(const char *name)
{
	return !strcmp(name, "tid") ? KEY_OF_TID :
	       !strcmp(name, "pid") ? KEY_OF_PID :
	       !strcmp(name, "cpu") ? KEY_OF_CPU :
				      KEY_OF_FIELD;
}

static int settle_key(const struct paired_event *event, const char *name, bool fields,
		      struct span_key *key, struct error *err)
{
	key->field = fields ? field_of(event, name) : NULL;
	key->source = key->field ? KEY_OF_FIELD : own_key(name);
	if (key->source == KEY_OF_FIELD)
		return key->field ? 0 : no_such_key(&event->side, name, err);
	if (event->side.event->attr.sample_type &
	    (key->source == KEY_OF_CPU ? PERF_SAMPLE_CPU : PERF_SAMPLE_TID))
		return 0;
	return error_set(err, EINVAL, "--span: %s was recorded without each sample's %s",
			 event->side.event->name, name);
}

static bool is_number(const struct span_key *key)
{
	return !key->field || key->field->kind <= FIELD_ENUM;
}

/*
 * The key is found by name in each layout. A layout that lacks it keeps a key with no field, so
 * that its records are counted as malformed; only a key that no layout of a side has is an error.
 */
static int settle_side_key(struct pairer *pairer, int side, const char *name, bool fields,
			   const struct span_key **found, struct error *err)
{
	static const struct field missing = { .kind = FIELD_BYTES, .offset = U32_MAX, .size = 1 };

	vec_for_each(event, &pairer->events) {
		struct span_key *key = *event ? &(*event)->keys[side][pairer->nr_keys] : NULL;

		if (!key || !(*event)->is[side])
			continue;
		if (settle_key(*event, name, fields, key, err))
			*key = (struct span_key){ KEY_OF_FIELD, &missing };
		else
			*found = key;
	}
	return *found ? 0 : -err->code;
}

static int add_key(struct pairer *pairer, const char *key, bool fields, struct error *err)
{
	const struct span_key *found[SPAN_SIDES] = {};
	const char *equals = strchrnul(key, '=');
	char *begin = xstrndup(key, equals - key);
	int ret = settle_side_key(pairer, SPAN_BEGIN, begin, fields, &found[SPAN_BEGIN], err);

	ret = ret   ?:
		      settle_side_key(pairer, SPAN_END, *equals ? equals + 1 : key, fields,
				      &found[SPAN_END], err);
	if (found[SPAN_BEGIN] && found[SPAN_END] &&
	    is_number(found[SPAN_BEGIN]) != is_number(found[SPAN_END]))
		ret = error_set(err, EUSAGE,
				"--span: the key %s is a number in only one of the events", begin);
	pairer->nr_keys++;
	free(begin);
	return ret;
}

/* A lone "cpu" that only one of the events has as a field means the sample's CPU for both. */
int pairer_add_key(struct pairer *pairer, const char *key, struct error *err)
{
	return add_key(pairer, key,
		       own_key(key) == KEY_OF_FIELD || (field_of(pairer->first[SPAN_BEGIN], key) &&
							field_of(pairer->first[SPAN_END], key)),
		       err);
}

static int usage(struct error *err)
{
	struct buffer kinds = {};

	for (size_t i = 0; pair_kinds[i]; i++)
		buffer_printf(&kinds, "%s%s", i ? ", " : "", pair_kinds[i]->name);
	error_format(err, EUSAGE, "--span takes BEGIN,END and at most %d keys, or one of: %s",
		     MAX_SPAN_KEYS, buffer_text(&kinds));
	vec_free(&kinds);
	return -EUSAGE;
}

int pairer_spell(struct pairer *pairer, const char *spelled, struct error *err)
{
	struct words words = {};
	int ret = 0;

	words_split(&words, spelled);
	if (words.len < SPAN_SIDES || words.len > SPAN_SIDES + MAX_SPAN_KEYS)
		ret = usage(err);
	for (int side = 0; !ret && side < SPAN_SIDES; side++)
		ret = add_named(pairer, side, words.items[side], err);
	for (size_t i = SPAN_SIDES; !ret && i < words.len; i++)
		ret = pairer_add_key(pairer, words.items[i], err);
	words_free(&words);
	return ret;
}

static int check_times(const struct pairer *pairer, struct error *err)
{
	vec_for_each(event, &pairer->events) {
		if (*event && !((*event)->side.event->attr.sample_type & PERF_SAMPLE_TIME))
			return error_set(err, EINVAL, "--span: %s was recorded without times",
					 (*event)->side.event->name);
	}
	return 0;
}

void pairer_unbind(struct pairer *pairer)
{
	vec_for_each(event, &pairer->events)
		free(*event);
	vec_free(&pairer->events);
	table_free(&pairer->layouts);
	pairer->first[SPAN_BEGIN] = pairer->first[SPAN_END] = NULL;
	pairer->recent_layout = NULL;
	pairer->nr_keys = 0;
}

int pairer_bind(struct pairer *pairer, const struct recording *recording,
		const struct formats *formats, struct error *err)
{
	const struct pair_kind *const *kind = pair_kinds;
	int ret;

	pairer_unbind(pairer);
	pairer->recording = recording;
	pairer->formats = formats;
	pairer->events.len = recording->events.len;
	pairer->events.items = xcalloc(recording->events.len, sizeof(void *));
	while (*kind && strcmp((*kind)->name, pairer->spec) != 0)
		kind++;
	pairer->by_name = *kind;
	ret = *kind ? (*kind)->choose(pairer, err) : pairer_spell(pairer, pairer->spec, err);
	if (!ret && !pairer->nr_keys)
		ret = add_key(pairer, "tid", false, err);
	if (ret)
		return ret;
	for (kind = pairer->by_name ? kind : pair_kinds; *kind && !(*kind)->adopt(pairer); kind++) {
		if (pairer->by_name)
			return error_set(err, EINVAL,
					 "--span %s: its events lack their usual fields",
					 pairer->spec);
	}
	if (pairer->state && pairer->kind != *kind)
		return error_set(err, EINVAL, "--span %s: the pieces of the recording differ",
				 pairer->spec);
	pairer->kind = *kind;
	pairer->state = pairer->state ?: xcalloc(1, *kind ? (*kind)->state_size : 0);
	return check_times(pairer, err);
}
