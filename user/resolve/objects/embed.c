// SPDX-License-Identifier: GPL-2.0
/*
 * Writing the section of embedded symbols.
 *
 * The section is a series of entries, each a letter, then numbers in hex with a space after each,
 * then a text, then a NUL. It has no byte order, and grows by new letters.
 *
 *   O kind major minor inode pid anchor size ID-SIZE ID-BYTE… path	an object
 *   G				it is written in Go
 *   S start end name		its next symbol; they count from 1
 *   A address symbol		an address in it; symbol 0 is none
 *   N				it starts its symbol, and the instruction before it is no call
 *   C distance		the instruction before it calls the address that lies this far from it
 *   B startup			it has no symbol, and this is its enum startup
 *   L line file		the address's next source frame, innermost first
 *   I name			that frame is of an inlined function
 *   X switches BYTE…		the next rule's flag and DWARF expressions, if it has either
 *   R signal addend STEP…	the address's unwind rule, CFA first: target base load offset
 *
 * JIT code has one object for all of its generations, with these entries instead:
 *
 *   J running jvm		it is such an object; its process had not exited; an enum jvm_frames
 *   P offset line file		a line of the next function
 *   U BYTE…			the next function's .eh_frame
 *   F number time start end name	a function
 */
#include "resolve/objects/embed.h"

#include "base/sort.h"
#include "resolve/objects/jit-code.h"

#define MAX_SOURCE_FRAMES 128

struct numbered_symbol {
	const struct symbol *key;
};

struct embed_writer {
	struct buffer *out;
	struct object *object;
	TABLE(struct numbered_symbol) symbols;
};

static void put_text(struct buffer *out, const char *text)
{
	buffer_add(out, text, strlen(text) + 1);
}

static void put_step(struct buffer *out, const struct frame_step *step)
{
	buffer_printf(out, "%x %x %x %x ", step->target, step->base, step->load, step->offset);
}

static void put_rule(struct embed_writer *writer, u64 addr)
{
	struct frame_rule rule;

	if (!object_frame_rule(writer->object, addr, &rule))
		return;
	if (rule.switches || rule.code_size) {
		buffer_printf(writer->out, "X%x ", rule.switches);
		for (int i = 0; i < rule.code_size; i++)
			buffer_printf(writer->out, "%x ", rule.code[i]);
		put_text(writer->out, "");
	}
	buffer_printf(writer->out, "R%x %x ", rule.signal, rule.cfa_addend);
	put_step(writer->out, &rule.cfa);
	for (int i = 0; i < rule.nr_steps; i++)
		put_step(writer->out, &rule.steps[i]);
	put_text(writer->out, "");
}

static u32 put_symbol(struct embed_writer *writer, const struct symbol *symbol)
{
	const struct numbered_symbol *known;

	if (!symbol)
		return 0;
	known = table_find(&writer->symbols, &symbol);
	if (!known) {
		known = table_add(&writer->symbols, &symbol);
		buffer_printf(writer->out, "S%llx %llx ", symbol->start, symbol->end);
		put_text(writer->out, symbol->name);
	}
	return table_index(&writer->symbols, known) + 1;
}

static void put_address(struct embed_writer *writer, u64 addr, bool rules)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t count = object_source(writer->object, addr, frames, ARRAY_SIZE(frames));
	const struct symbol *symbol = object_symbol(writer->object, addr);
	u32 number = put_symbol(writer, symbol);
	struct call_site call;
	s32 distance;

	buffer_printf(writer->out, "A%llx %x ", addr, number);
	put_text(writer->out, "");
	if (symbol && symbol->start == addr && object_call_before(writer->object, addr, &call) &&
	    call.kind == CALL_NONE)
		put_text(writer->out, "N");
	if (rules && table_find(&state_of(writer->object)->noted, &addr) &&
	    object_direct_call(writer->object, addr, &distance)) {
		buffer_printf(writer->out, "C%x ", (u32)distance);
		put_text(writer->out, "");
	}
	if (!symbol && rules) {
		buffer_printf(writer->out, "B%x ", object_startup(writer->object, addr));
		put_text(writer->out, "");
	}
	for (size_t i = 0; i < count; i++) {
		buffer_printf(writer->out, "L%x ", frames[i].line);
		put_text(writer->out, frames[i].file ?: "");
		if (frames[i].inlined) {
			buffer_putc(writer->out, 'I');
			put_text(writer->out, frames[i].inlined->name);
		}
	}
	if (rules)
		put_rule(writer, addr);
}

static void put_object(struct buffer *section, const struct object_desc *desc)
{
	buffer_printf(section, "O%x %x %x %llx %x %llx %llx %x ", desc->kind, desc->major,
		      desc->minor, desc->inode, desc->pid, desc->anchor, desc->size,
		      desc->build_id.size);
	for (int i = 0; i < desc->build_id.size; i++)
		buffer_printf(section, "%x ", desc->build_id.bytes[i]);
	put_text(section, desc->path);
}

void embed_object(struct buffer *section, struct object_state *state, bool rules)
{
	struct embed_writer writer = { .out = section, .object = &state->object };

	put_object(section, &state->object.desc);
	if (rules && object_is_go(&state->object))
		put_text(section, "G");
	table_for_each(noted, &state->noted) {
		u64 call = noted->key - 1;

		/* The source of a return address is that of the call before it. */
		if (!table_find(&state->noted, &call))
			put_address(&writer, call, rules);
		put_address(&writer, noted->key, rules);
	}
	/* The rule there tells whether a function keeps a frame pointer. */
	for (u32 i = 0, count = writer.symbols.len; rules && i < count; i++) {
		const struct symbol *symbol = writer.symbols.items[i].key;

		for (int guess = 0; guess < NR_BODY_GUESSES; guess++)
			put_address(&writer, function_body(symbol->start, symbol->end, guess),
				    true);
	}
	table_free(&writer.symbols);
}

static void put_jit_function(struct buffer *out, const struct jit_function *function)
{
	for (u32 i = 0; i < function->nr_lines; i++) {
		buffer_printf(out, "P%x %x ", function->lines[i].offset, function->lines[i].line);
		put_text(out, function->lines[i].file);
	}
	if (function->frames_size) {
		buffer_putc(out, 'U');
		for (u32 i = 0; i < function->frames_size; i++)
			buffer_printf(out, "%x ", function->frames[i]);
		put_text(out, "");
	}
	buffer_printf(out, "F%llx %llx %llx %llx ", function->number, function->time,
		      function->symbol.start, function->symbol.end);
	put_text(out, function->symbol.name);
}

void embed_jit_code(struct buffer *section, const struct jit_code *code)
{
	struct directory directory = {};
	VEC(u64) noted = {};

	put_object(section, &(struct object_desc){ .kind = OBJECT_JIT,
						   .path = "//anon",
						   .anchor = code->life,
						   .pid = code->pid });
	buffer_printf(section, "J%x %x ", !code->gone, code->jvm_frames);
	put_text(section, "");
	table_for_each(address, &code->noted)
		vec_push(&noted, address->key);
	vec_sort_by_key(&noted, 0, U64_MAX);
	directory_of(&directory, &noted);
	vec_for_each(function, &code->table.functions) {
		/* A return address may lie just past its function. */
		u32 last = directory_find(&directory, sizeof(u64), (*function)->symbol.end);

		/* A map that was begun after the program ended is the next one's. */
		if (code->restart_time >= code->until && (*function)->number > code->before_restart)
			break;
		if (last < noted.len && noted.items[last] >= (*function)->symbol.start)
			put_jit_function(section, *function);
	}
	directory_free(&directory);
	vec_free(&noted);
}
