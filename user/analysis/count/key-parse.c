// SPDX-License-Identifier: GPL-2.0
/* From what was typed after --sort or --value to a key, given the events that it is for. */
#include <strings.h>

#include "analysis/count/keys.h"
#include "decode/perf/waits.h"

#define LOG2_SUFFIX ".log2"

static bool names_event(const char *full, const char *name, size_t len)
{
	const char *colon = strchr(full, ':');

	if (colon && !memchr(name, ':', len))
		full = colon + 1;
	return !strncasecmp(full, name, len) && !full[len];
}

/* A span has the fields of two events, and each field answers to the event that it came from. */
static const struct field *borrowed_field(const struct event_format *format, const char *name,
					  const char *dot)
{
	vec_for_each(field, &format->fields) {
		const char *own = field->name + (strncmp(field->name, "end_", 4) ? 0 : 4);

		if (field->shift && field->format &&
		    names_event(field->format->name, name, dot - name) &&
		    (!strcasecmp(field->name, dot + 1) || !strcasecmp(own, dot + 1)))
			return field;
	}
	return NULL;
}

const struct field *key_field(const struct key *key, const struct event_format *format)
{
	const char *name = key->field, *dot = name ? strrchr(name, '.') : NULL;

	if (!name || !format)
		return NULL;
	if (!dot)
		return format_field(format, name);
	return borrowed_field(format, name, dot)		   ?:
		       names_event(format->name, name, dot - name) ? format_field(format, dot + 1) :
								     NULL;
}

static u64 field_as_text(const struct key *key, const struct entry *entry)
{
	(void)key;
	if (!entry->field || !field_text(entry->field, entry->sample, &entry->texts->scratch))
		buffer_puts(&entry->texts->scratch, "N/A");
	return key_pool_scratch(entry);
}

static void pointer_text(struct buffer *out, u64 word)
{
	buffer_printf(out, "0x%llx", word);
}

/* Returns a bit for each field_kind that @name has among @events. The key reads it as a number. */
static u32 find_field(struct key *key, const char *name, const struct keyed_events *events,
		      struct strings *pool)
{
	u32 kinds = 0;

	*key = (struct key){ .scope = SCOPE_SAMPLE,
			     .flags = KEY_NUMBER,
			     .field = strings_add(pool, name) };
	vec_for_each(each, events) {
		const struct field *field = key_field(key, each->format);

		if (!field)
			continue;
		if (!kinds)
			key->name = key->title = strchr(name, '.') ? key->field : field->name;
		kinds |= 1U << field->kind;
		key->flags |= field->is_signed ? KEY_SIGNED : 0;
		key->flags |= field->either_sign ? KEY_EITHER_SIGN : 0;
		key->flags |= field->syscalls ? KEY_SYSCALL : 0;
	}
	return kinds;
}

static bool parse_field(struct key *key, const char *name, const struct keyed_events *events,
			struct strings *pool)
{
	u32 kinds = find_field(key, name, events, pool);

	if (kinds == 1U << FIELD_INTEGER && !(key->flags & KEY_EITHER_SIGN)) {
		key->flags |= KEY_NUMERIC;
	} else if (kinds == 1U << FIELD_POINTER) {
		key->text = pointer_text;
	} else {
		key->flags = 0;
		key->word = field_as_text;
	}
	return kinds;
}

static u64 period(const struct key *key, const struct entry *entry)
{
	(void)key;
	return entry->sample->period;
}

static bool periods_are_times(const struct keyed_events *events)
{
	vec_for_each(each, events) {
		if (!attr_is_clock(&each->event->attr) && wait_kind(each->event) == WAIT_NONE)
			return false;
	}
	return true;
}

static void list_fields(const struct keyed_events *events, bool numbers, struct buffer *out)
{
	struct strings names = {};

	vec_for_each(each, events) {
		for (size_t i = 0; each->format && i < each->format->fields.len; i++) {
			const struct field *field = &each->format->fields.items[i];

			if (!field->common && (!numbers || field->kind < FIELD_STRING))
				strings_add(&names, field->name);
		}
	}
	table_for_each(name, &names.index) {
		if (out->len > 300) {
			buffer_puts(out, "..., ");
			break;
		}
		buffer_printf(out, "%s, ", name->text);
	}
	strings_free(&names);
}

int key_parse_number(struct key *key, const char *name, const struct keyed_events *events,
		     struct strings *pool, struct error *err)
{
	const struct key *known = key_find(name);
	struct buffer numbers = {};
	int ret;

	if (find_field(key, name, events, pool) & ((1U << FIELD_STRING) - 1)) {
		key->flags |= KEY_AS_SHOWN;
		return 0;
	}
	if (known && known->flags & KEY_NUMERIC && known->scope <= SCOPE_SAMPLE) {
		*key = *known;
		key->flags &= ~(KEY_SUMMED | KEY_TASK_ID);
		return 0;
	}
	*key = (struct key){ .name = "period",
			     .title = "Period",
			     .scope = SCOPE_SAMPLE,
			     .flags =
				     KEY_NUMBER | (periods_are_times(events) ? KEY_NANOSECONDS : 0),
			     .word = period };
	if (!strcasecmp(name, key->name))
		return 0;
	list_fields(events, true, &numbers);
	ret = error_set(err, EUSAGE, "'%s' is not a numeric field; use one of %speriod, weight",
			name, buffer_text(&numbers));
	vec_free(&numbers);
	return ret;
}

static int parse_log2(struct key *key, const char *name, size_t len,
		      const struct keyed_events *events, struct strings *pool, struct error *err)
{
	int ret = key_parse_number(key, strings_addn(pool, name, len), events, pool, err);

	key->name = key->title = strings_addf(pool, "%s" LOG2_SUFFIX, key->name);
	key->flags = (key->flags & ~KEY_NUMERIC) | KEY_LOG2;
	return ret;
}

static int unknown_key(const char *name, const struct keyed_events *events, struct error *err)
{
	struct buffer known = {};
	int ret;

	if (!strcasecmp(name, "waker"))
		return error_set(err, EUSAGE,
				 "the sort key waker needs a recording made with --off-cpu");
	list_fields(events, false, &known);
	keys_list(&known);
	ret = error_set(err, EUSAGE,
			"unknown sort key '%s'; use a field of a recorded event, or one of %s",
			name, buffer_text(&known));
	vec_free(&known);
	return ret;
}

int key_parse(struct key *key, const char *name, const struct keyed_events *events,
	      struct strings *pool, struct error *err)
{
	size_t stem = strlen(name) - min(strlen(name), strlen(LOG2_SUFFIX));
	const struct key *known = key_find(name);

	if ((!known || known->flags & KEY_YIELDS) && parse_field(key, name, events, pool))
		return 0;
	if (known) {
		*key = *known;
		return 0;
	}
	if (stem && !strcasecmp(name + stem, LOG2_SUFFIX))
		return parse_log2(key, name, stem, events, pool, err);
	return unknown_key(name, events, err);
}
