// SPDX-License-Identifier: GPL-2.0
/* Writes events' formats as the tracing data of a perf.data. */
#include "decode/trace/tracing-data.h"

#include <unistd.h>

#include "decode/perf/cursor.h"

#define put_number(out, type, value) buffer_add(out, &(type){ value }, sizeof(type))

/* Each event goes in as a system of its own, which readers take as they take any other. */
void tracing_data_add(struct tracing_data *data, const char *name, const struct buffer *format)
{
	if (!format->len)
		return;
	buffer_add(&data->systems, name, strcspn(name, ":"));
	buffer_putc(&data->systems, 0);
	put_number(&data->systems, u32, 1);
	put_number(&data->systems, u64, format->len);
	buffer_add(&data->systems, format->items, format->len);
	data->count++;
}

static void put_file(struct buffer *out, const char *name, const char *text)
{
	buffer_add(out, name, strlen(name) + 1);
	put_number(out, u64, strlen(text));
	buffer_puts(out, text);
}

/* The layout of ftrace's own ring. No record here has that layout, but readers insist on one. */
static void put_head(struct buffer *out)
{
	static const char magic[] = "\x17\x08\x44tracing0.6";

	buffer_add(out, magic, sizeof(magic));
	buffer_putc(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	buffer_putc(out, sizeof(long));
	put_number(out, u32, sysconf(_SC_PAGESIZE));
	put_file(out, "header_page",
		 "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		 "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
		 "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		 "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n");
	put_file(out, "header_event", "# unused\n");
	/* No formats of ftrace's own. */
	put_number(out, u32, 0);
}

static void put_section(struct tracing_data *data, struct buffer *out)
{
	put_head(out);
	put_number(out, u32, data->count);
	buffer_add(out, data->systems.items, data->systems.len);
	/* No kallsyms before the strings, and no saved command names after them. */
	put_number(out, u32, 0);
	put_number(out, u32, data->strings.len);
	buffer_add(out, buffer_text(&data->strings), data->strings.len);
	put_number(out, u64, 0);
}

void tracing_data_finish(struct tracing_data *data, struct recording *recording)
{
	struct buffer section = {};

	if (data->count) {
		put_section(data, &section);
		recording_add_feature(recording, FEATURE_TRACING_DATA, section.items, section.len);
	}
	vec_free(&section);
	vec_free(&data->systems);
	vec_free(&data->strings);
}

void tracing_data_tail(const struct buffer *section, u32 *count, struct buffer *out)
{
	struct cursor cursor = { .next = (const u8 *)section->items, .left = section->len };
	struct tracing_data tail = {};
	u32 all;

	put_head(&tail.systems);
	cursor_take(&cursor, tail.systems.len);
	tail.systems.len = 0;
	all = cursor_u32(&cursor);
	for (u32 i = 0; i < all; i++) {
		const u8 *system = cursor.next;

		cursor_take(&cursor, strlen((const char *)system) + 1 + sizeof(u32));
		cursor_take(&cursor, cursor_u64(&cursor));
		if (i >= *count)
			buffer_add(&tail.systems, system, cursor.next - system);
	}
	tail.count = all - min(all, *count);
	*count = all;
	if (tail.count)
		put_section(&tail, out);
	vec_free(&tail.systems);
	vec_free(&tail.strings);
}
