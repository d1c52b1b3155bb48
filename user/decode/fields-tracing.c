// SPDX-License-Identifier: GPL-2.0
/*
 * Tracing data: a signature and a version, the machine's byte order and sizes, two headers of
 * ftrace's ring, ftrace's own formats, and each system's. What follows those is of no use here.
 */
#include "decode/fields.h"

#include <endian.h>

#define SIGNATURE "\027\010Dtracing"

struct format_entry {
	u64 key;
	struct event_format *format;
};

struct formats {
	TABLE(struct format_entry) by_id;
};

struct tracing {
	const char *at, *end;
	bool big_endian, bad;
	unsigned int long_size, malformed;
};

/* Once anything is missing, so is all that follows. */
static const char *take(struct tracing *data, u64 size)
{
	data->bad |= size > (u64)(data->end - data->at);
	if (data->bad)
		return NULL;
	data->at += size;
	return data->at - size;
}

static u64 take_number(struct tracing *data, unsigned int size)
{
	const u8 *bytes = (const u8 *)take(data, size);
	u64 value = 0;

	for (unsigned int i = 0; bytes && i < size; i++)
		value = value << 8 | bytes[data->big_endian ? i : size - 1 - i];
	return value;
}

static const char *take_string(struct tracing *data)
{
	return take(data, strnlen(data->at, data->end - data->at) + 1);
}

static void take_system(struct formats *formats, struct tracing *data, const char *system)
{
	bool swapped = data->big_endian != (BYTE_ORDER == BIG_ENDIAN);

	for (u64 count = take_number(data, 4); count && !data->bad; count--) {
		u64 size = take_number(data, 8);
		const char *text = take(data, size);
		struct event_format *format;
		struct format_entry *entry;

		if (!text)
			return;
		format = format_parse(system, text, size, swapped, data->long_size);
		if (!format) {
			data->malformed++;
			continue;
		}
		entry = table_add(&formats->by_id, &format->id);
		format_free(entry->format);
		entry->format = format;
	}
}

static void take_formats(struct formats *formats, struct tracing *data)
{
	const char *signature = take(data, strlen(SIGNATURE));

	data->bad |= signature && memcmp(signature, SIGNATURE, strlen(SIGNATURE)) != 0;
	take_string(data);
	data->big_endian = take_number(data, 1);
	data->long_size = take_number(data, 1) == 4 ? 4 : 8;
	take_number(data, 4);
	for (int header = 0; header < 2; header++) {
		take_string(data);
		take(data, take_number(data, 8));
	}
	take_system(formats, data, "ftrace");
	for (u64 systems = take_number(data, 4); systems && !data->bad; systems--) {
		const char *system = take_string(data);

		take_system(formats, data, system);
	}
}

struct formats *formats_new(const struct recording *recording, struct warnings *warnings)
{
	const struct buffer *section = &recording->features[FEATURE_TRACING_DATA];
	struct formats *formats = xcalloc(1, sizeof(*formats));
	struct tracing data = { .at = section->items };

	if (!section->len)
		return formats;
	data.end = data.at + section->len;
	take_formats(formats, &data);
	if (data.bad || data.malformed)
		warnings_add(warnings, "the tracing data is %s, so some events have no fields",
			     data.bad ? "cut or corrupt" : "partly malformed");
	return formats;
}

void formats_free(struct formats *formats)
{
	if (!formats)
		return;
	table_for_each(entry, &formats->by_id)
		format_free(entry->format);
	table_free(&formats->by_id);
	free(formats);
}

const struct event_format *formats_find(const struct formats *formats, const struct event *event)
{
	const struct format_entry *entry;
	u64 id = event->attr.config;

	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	entry = table_find(&formats->by_id, &id);
	return entry ? entry->format : NULL;
}
