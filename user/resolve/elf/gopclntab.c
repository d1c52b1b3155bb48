// SPDX-License-Identifier: GPL-2.0
/* Reading .gopclntab, whose layout is pcHeader and _func in Go's package runtime. */
#include "resolve/elf/gopclntab.h"

#include "base/search.h"
#include "resolve/elf/texts.h"

#define GO_1_16 0xfffffffa
#define GO_1_18 0xfffffff0
#define GO_1_20 0xfffffff1

#define FUNC_WRITES_SP 2
/* The place of "text" among the words of runtime.moduledata, whose first points at the table. */
#define MODULE_TEXT 22

struct gopclntab {
	const struct image *image;
	u32 version, quantum;
	u64 nr_functions, text;
	/* Each reaches to the end of the whole table. */
	struct cursor names, units, files, values, functions;
};

struct go_function {
	u64 start;
	const char *name;
	/* Offsets among the tables of values, and the first of the unit's files. */
	u32 frame_sizes, files, lines, unit;
	u8 flags;
};

static struct cursor from(struct cursor cursor, u64 offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

static u64 take_word(const struct image *image, struct cursor *cursor)
{
	return image->wide ? cursor_u64(cursor) : cursor_u32(cursor);
}

static const char *text_at(struct cursor texts, u64 offset)
{
	cursor_take(&texts, offset);
	return cursor_text(&texts);
}

/* Where Go's own code begins, when the header leaves that to the dynamic linker or to the module. */
static u64 find_text(const struct image *image, u64 header)
{
	const struct section *data = image_section(image, ".go.module");
	const struct section *text = image_section(image, ".text");
	struct cursor words = image_cursor(image, data ?: image_section(image, ".noptrdata"));

	while (text && words.left && !words.overrun) {
		if (take_word(image, &words) == header) {
			struct cursor member =
				from(words, (MODULE_TEXT - 1) * (image->wide ? 8 : 4));
			u64 start = take_word(image, &member);

			if (start - text->addr < text->size)
				return start;
		}
	}
	return text ? text->addr : 0;
}

static bool read_header(struct gopclntab *table, struct cursor whole, u64 addr)
{
	struct cursor *parts[] = { &table->names, &table->units, &table->files, &table->values,
				   &table->functions };
	const struct image *image = table->image;
	struct cursor header = whole;

	table->version = cursor_u32(&header);
	if ((table->version != GO_1_16 && table->version != GO_1_18 && table->version != GO_1_20) ||
	    cursor_u16(&header))
		return false;
	table->quantum = cursor_u8(&header);
	if (cursor_u8(&header) != (image->wide ? 8 : 4))
		return false;
	table->nr_functions = take_word(image, &header);
	take_word(image, &header);
	table->text = 0;
	if (table->version != GO_1_16)
		table->text = take_word(image, &header) ?: find_text(image, addr);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		*parts[i] = from(whole, take_word(image, &header));
	return !table->functions.overrun && table->nr_functions < table->functions.left / 8;
}

struct gopclntab *gopclntab_open(const struct image *image)
{
	const struct section *section = image_section(image, ".gopclntab");
	struct gopclntab table = { .image = image };
	struct cursor whole;

	section = section ?: image_section(image, ".data.rel.ro.gopclntab");
	/* An external linker merges the table into a section of its own. */
	if (!section && image_section(image, ".go.buildinfo"))
		section = image_section(image, ".data.rel.ro");
	whole = image_cursor(image, section);
	for (u64 at = 0; section && at < whole.left; at += 8)
		if (read_header(&table, from(whole, at), section->addr + at))
			return xmemdup(&table, sizeof(table));
	return NULL;
}

/* The list of functions has two numbers for each: its start, and the offset of its description. */
static u64 listed_number(const struct gopclntab *table, u64 i)
{
	bool wide = table->version == GO_1_16 && table->image->wide;
	struct cursor at = from(table->functions, i * (wide ? 8 : 4));

	return wide ? cursor_u64(&at) : cursor_u32(&at);
}

static u64 function_start(const struct gopclntab *table, u64 i)
{
	return table->text + listed_number(table, 2 * i);
}

static bool read_function(const struct gopclntab *table, u64 i, struct go_function *function)
{
	struct cursor at = from(table->functions, listed_number(table, 2 * i + 1));

	function->start = function_start(table, i);
	cursor_take(&at, table->version == GO_1_16 && table->image->wide ? 8 : 4);
	function->name = text_at(table->names, cursor_u32(&at));
	/* The size of the arguments, and the offset of the deferred calls. */
	cursor_take(&at, 8);
	function->frame_sizes = cursor_u32(&at);
	function->files = cursor_u32(&at);
	function->lines = cursor_u32(&at);
	cursor_take(&at, 4);
	function->unit = cursor_u32(&at);
	/* The first line, from 1.20 on, and the function's id. */
	cursor_take(&at, table->version == GO_1_20 ? 5 : 1);
	function->flags = cursor_u8(&at);
	return function->name && !at.overrun;
}

static bool find_function(const struct gopclntab *table, u64 addr, struct go_function *function)
{
	u64 low = count_leading(i, table->nr_functions + 1, function_start(table, i) <= addr);

	return low && low <= table->nr_functions && read_function(table, low - 1, function);
}

/* A table of values is pairs of a change, in zigzag form, and the length of code that has it. */
static bool value_at(const struct gopclntab *table, u64 start, u32 offset, u64 addr, s32 *value)
{
	struct cursor pairs = from(table->values, offset);
	u32 sum = -1;

	for (u64 end = start; offset && !pairs.overrun;) {
		u32 change = cursor_leb128(&pairs, false);

		if (!change && end != start)
			break;
		sum += (change >> 1) ^ -(change & 1);
		end += cursor_leb128(&pairs, false) * table->quantum;
		*value = (s32)sum;
		if (addr < end)
			return *value >= 0;
	}
	return false;
}

bool gopclntab_is_since_1_18(const struct gopclntab *table)
{
	return table->version != GO_1_16;
}

void gopclntab_list(const struct gopclntab *table, struct symbol_list *list)
{
	struct go_function function;

	for (u64 i = 0; i < table->nr_functions; i++) {
		u64 start, size = function_start(table, i + 1) - function_start(table, i);

		if (!read_function(table, i, &function) || !function.frame_sizes || size > U32_MAX)
			continue;
		start = image_offset(table->image, function.start);
		vec_push(&list->symbols, (struct symbol){ start, start + size, function.name });
	}
}

bool gopclntab_line(const struct gopclntab *table, u64 addr, struct source_frame *frame)
{
	struct go_function function;
	struct cursor entry;
	s32 file, line;

	if (!find_function(table, addr, &function) ||
	    !value_at(table, function.start, function.files, addr, &file) ||
	    !value_at(table, function.start, function.lines, addr, &line))
		return false;
	entry = from(table->units, ((u64)function.unit + file) * sizeof(u32));
	*frame = (struct source_frame){ NULL, text_at(table->files, cursor_u32(&entry)), line };
	return frame->file && !entry.overrun;
}

/* What called these is gone, or is no longer running. */
static bool is_outermost(const struct gopclntab *table, const struct go_function *function)
{
	static const char *const names[] = { "runtime.goexit", "runtime.mstart", "runtime.rt0_go",
					     "runtime.mcall", "runtime.clone" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(function->name, names[i]))
			return true;
	/* Newer runtimes clear the frame pointer in morestack, so no chain leads past it. */
	return table->version == GO_1_20 && !strcmp(function->name, "runtime.morestack");
}

bool gopclntab_rule(const struct gopclntab *table, u64 addr, struct frame_rule *rule)
{
	u16 machine = table->image->machine;
	s32 size, word = table->image->wide ? 8 : 4;
	struct go_function function;

	if (!find_function(table, addr, &function) ||
	    !value_at(table, function.start, function.frame_sizes, addr, &size) ||
	    size > INT32_MAX - word)
		return false;
	*rule = (struct frame_rule){ .switches = function.flags & FUNC_WRITES_SP };
	if (machine == EM_AARCH64) {
		rule->cfa = (struct frame_step){ FRAME_CFA, 31, false, size };
		rule_add_step(rule, FRAME_RETURN, size ? 31 : 30, size, 0);
	} else {
		rule->cfa = (struct frame_step){ FRAME_CFA, word == 8 ? 7 : 4, false, size + word };
		rule_add_step(rule, FRAME_RETURN, FRAME_CFA, true, -word);
	}
	if (is_outermost(table, &function))
		rule->nr_steps = 0;
	return true;
}
