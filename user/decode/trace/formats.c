// SPDX-License-Identifier: GPL-2.0
/*
 * The formats of a recording's events, from its tracing data. That section has a signature and a
 * version, the machine's byte order and sizes, two headers of ftrace's ring, ftrace's own formats,
 * each system's, kallsyms, and the kernel's constant strings.
 */
#include "decode/trace/fields.h"

#include <endian.h>

#include "decode/perf/cursor.h"

#define SIGNATURE "\027\010Dtracing"

struct format_entry {
	u64 key;
	struct event_format *format;
};

/* A format's text that has been parsed. */
struct parsed_text {
	/* The text's hash. */
	u64 key;
};

struct constant_string {
	u64 key;
	const char *text;
};

struct formats {
	TABLE(struct format_entry) by_id;
	TABLE(struct parsed_text) parsed;
	TABLE(struct constant_string) strings;
	struct arena arena;
	/* Tracing data that came in several records lies end to end. This is where the last began. */
	size_t last_part;
};

struct tracing {
	struct cursor cursor;
	unsigned int long_size, malformed;
	const char *arch;
};

static const char *take_string(struct cursor *cursor)
{
	return cursor_take(cursor, strnlen((const char *)cursor->next, cursor->left) + 1);
}

/* Lines such as 0xffffffff82825f24 : "thaw_processes". */
const char *constant_string_next(char **lines, u64 *address)
{
	for (char *line; (line = strsep(lines, "\n"));) {
		char *open = strchr(line, '"'), *close = strrchr(line, '"');

		if (open == close)
			continue;
		*address = strtoull(line, NULL, 16);
		*close = 0;
		return open + 1;
	}
	return NULL;
}

static void take_constant_strings(struct formats *formats, struct cursor cursor)
{
	const char *section, *text;
	char *lines;
	u64 address;
	u32 size;

	cursor_take(&cursor, cursor_u32(&cursor)); /* kallsyms */
	size = cursor_u32(&cursor);
	section = cursor_take(&cursor, size);
	if (!section || !size)
		return;
	table_free(&formats->strings);
	arena_free(&formats->arena);
	lines = arena_strndup(&formats->arena, section, size);
	while ((text = constant_string_next(&lines, &address)))
		table_add(&formats->strings, &address)->text = text;
}

static void take_system(struct formats *formats, struct tracing *data, const char *system)
{
	struct cursor *cursor = &data->cursor;

	for (u64 count = cursor_u32(cursor); count && !cursor->overrun; count--) {
		u64 size = cursor_u64(cursor);
		const char *text = cursor_take(cursor, size);
		struct event_format *format;
		struct format_entry *entry;
		u64 hash;

		if (!text)
			return;
		hash = hash_bytes(text, size);
		if (table_find(&formats->parsed, &hash))
			continue;
		table_add(&formats->parsed, &hash);
		format = format_parse(system, text, size, cursor->swapped, data->long_size);
		if (!format) {
			data->malformed++;
			continue;
		}
		format->formats = formats;
		format_name_syscalls(format, data->arch);
		entry = table_add(&formats->by_id, &format->id);
		format_free(entry->format);
		entry->format = format;
	}
}

static void take_formats(struct formats *formats, struct tracing *data)
{
	struct cursor *cursor = &data->cursor;
	const char *signature = take_string(cursor);
	const u8 *machine = cursor_take(cursor, 2);

	cursor->overrun |= !machine || strncmp(signature, SIGNATURE, strlen(SIGNATURE)) != 0;
	if (cursor->overrun)
		return;
	cursor->swapped = !!machine[0] != (BYTE_ORDER == BIG_ENDIAN);
	data->long_size = machine[1] == 4 ? 4 : 8;
	cursor_u32(cursor); /* the page size */
	for (int header = 0; header < 2; header++) {
		take_string(cursor);
		cursor_take(cursor, cursor_u64(cursor));
	}
	take_system(formats, data, "ftrace");
	for (u32 systems = cursor_u32(cursor); systems && !cursor->overrun; systems--)
		take_system(formats, data, take_string(cursor));
	take_constant_strings(formats, *cursor);
}

void formats_update(struct formats *formats, const struct recording *recording,
		    struct warnings *warnings)
{
	const struct buffer *section = &recording->features[FEATURE_TRACING_DATA];
	struct tracing data = {};
	const char *part;

	if (!section->len)
		return;
	data.arch = recording->host.arch;
	for (part = section->items + min(formats->last_part, section->len);
	     part && !data.cursor.overrun;
	     part = memmem(data.cursor.next, data.cursor.left, SIGNATURE, strlen(SIGNATURE))) {
		formats->last_part = part - section->items;
		data.cursor = (struct cursor){ .next = (const u8 *)part,
					       .left = section->len - formats->last_part };
		take_formats(formats, &data);
	}
	if (data.cursor.overrun || data.malformed)
		warnings_add(warnings, "the tracing data is %s, so some events have no fields",
			     data.cursor.overrun ? "cut or corrupt" : "partly malformed");
	vec_for_each(event, &recording->events) {
		struct event_format *format = (struct event_format *)formats_find(formats, *event);

		if (format && !(*event)->named)
			event_set_name(*event, format->name, strlen(format->name));
		/* A probe has another name in tracefs than the one that was typed. */
		else if (format &&
			 (format_field(format, "__probe_ip") ||
			  format_field(format, "__probe_func")) &&
			 strcmp(format->name, (*event)->name) != 0)
			format->name = arena_strndup(&format->arena, (*event)->name,
						     strlen((*event)->name));
	}
}

struct formats *formats_new(const struct recording *recording, struct warnings *warnings)
{
	struct formats *formats = xcalloc(1, sizeof(*formats));

	formats_update(formats, recording, warnings);
	return formats;
}

void formats_free(struct formats *formats)
{
	if (!formats)
		return;
	table_for_each(entry, &formats->by_id)
		format_free(entry->format);
	table_free(&formats->by_id);
	table_free(&formats->parsed);
	table_free(&formats->strings);
	arena_free(&formats->arena);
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

const struct event_format *formats_at(const struct formats *formats, u32 index)
{
	return formats && index < formats->by_id.len ? formats->by_id.items[index].format : NULL;
}

const char *formats_string(const struct formats *formats, u64 address)
{
	const struct constant_string *entry =
		formats ? table_find(&formats->strings, &address) : NULL;

	return entry ? entry->text : NULL;
}
