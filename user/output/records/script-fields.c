// SPDX-License-Identifier: GPL-2.0
/* Parses -F, the columns of --format script. */
#include "output/records/script-fields.h"

#include <strings.h>

#include "analysis/stream/stream.h"
#include "base/parse.h"

#define LOCATION (SCRIPT_IP | SCRIPT_SYM | SCRIPT_SYMOFF | SCRIPT_DSO)

static u32 find_field(const char *name)
{
	const char *word = SCRIPT_FIELD_NAMES;

	for (size_t len, bit = 1; (len = strcspn(word, " "));
	     word += len + !!word[len], bit <<= 1) {
		if (strlen(name) == len && !strncasecmp(word, name, len))
			return bit;
	}
	return 0;
}

/* The types that "TYPE:" at the start of *@text stands for, as bits; 0 if it is unknown. */
static u32 take_types(const char **text)
{
	static const char *const names[PERF_TYPE_MAX] = {
		"hw", "sw", "trace", "hw", "raw", "break"
	};
	size_t len = strcspn(*text, ":");
	u32 types = 0;

	if (!(*text)[len])
		return U32_MAX;
	for (size_t type = 0; type < PERF_TYPE_MAX; type++)
		types |= (strlen(names[type]) == len && !strncmp(names[type], *text, len)) << type;
	*text += types ? len + 1 : 0;
	return types;
}

/* Sorts the list's fields into @sets: those with no sign, with '+' and with '-'. */
static int parse_list(const char *text, u32 sets[3], struct error *err)
{
	struct words words = {};
	int ret = 0;

	words_split(&words, text);
	for (size_t i = 0; !ret && i < words.len; i++) {
		const char *word = words.items[i];
		int sign = *word == '+' ? 1 : *word == '-' ? 2 : 0;
		u32 field = find_field(word + !!sign);

		sets[sign] |= field;
		if (!field)
			ret = error_set(
				err, EUSAGE,
				"-F: '%s' is not one of: %s; --format json has all that was recorded",
				word + !!sign, SCRIPT_FIELD_NAMES);
	}
	words_free(&words);
	if (!ret && sets[0] && sets[1] | sets[2])
		return error_set(err, EUSAGE, "-F: give a whole list, or only fields with + and -");
	return ret;
}

int script_fields_parse(struct script_fields *fields, const char *text, struct error *err)
{
	u32 types = take_types(&text), sets[3] = {};

	if (!types)
		return error_set(err, EUSAGE,
				 "-F: the type in '%s' is not hw, sw, trace, raw or break", text);
	if (parse_list(text, sets, err))
		return -EUSAGE;
	for (size_t type = 0; type < PERF_TYPE_MAX; type++) {
		if (!(types >> type & 1))
			continue;
		if (!sets[1] && !sets[2]) {
			/* As in perf, a list for one type takes the place of a list for all. */
			if (fields->listed_for[type] != types)
				fields->added[type] = 0;
			fields->added[type] |= sets[0];
			fields->listed_for[type] = types;
			fields->removed[type] = U32_MAX;
		}
		fields->added[type] = (fields->added[type] | sets[1]) & ~sets[2];
		fields->removed[type] |= sets[2];
	}
	fields->given = true;
	return 0;
}

bool script_fields_have(const struct script_fields *fields, u32 field)
{
	u32 all = 0;

	for (size_t type = 0; type < PERF_TYPE_MAX; type++)
		all |= fields->added[type];
	return all & field;
}

static u32 default_fields(const struct event *event)
{
	u32 fields = SCRIPT_COMM | SCRIPT_TID | SCRIPT_CPU | SCRIPT_TIME | SCRIPT_EVENT;

	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		fields |= SCRIPT_PERIOD;
	if (event_is_written(event))
		fields |= SCRIPT_TRACE;
	if (event_is_located(event) ||
	    event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
		fields |= LOCATION;
	return fields;
}

u32 script_fields_of(const struct script_fields *fields, const struct event *event,
		     struct warnings *warnings)
{
	static const struct {
		const char *name;
		u64 sample_type;
	} needs[] = {
		{ "cpu", PERF_SAMPLE_CPU },
		{ "trace", PERF_SAMPLE_RAW },
		{ "addr", PERF_SAMPLE_ADDR },
		{ "weight", PERF_SAMPLE_WEIGHT_TYPE },
		{ "ip", PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN },
		{ "brstack", PERF_SAMPLE_BRANCH_STACK },
		{ "brstacksym", PERF_SAMPLE_BRANCH_STACK },
		{ "phys_addr", PERF_SAMPLE_PHYS_ADDR },
	};
	u32 type = event->attr.type < PERF_TYPE_MAX ? event->attr.type : PERF_TYPE_RAW;
	u32 chosen = (default_fields(event) & ~fields->removed[type]) | fields->added[type];

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		if (event->attr.sample_type & needs[i].sample_type)
			continue;
		if (fields->added[type] & find_field(needs[i].name))
			warnings_add(warnings,
				     "-F: %s was recorded without '%s', so that is left out",
				     event->name, needs[i].name);
		chosen &= ~find_field(needs[i].name);
	}
	return chosen;
}
