// SPDX-License-Identifier: GPL-2.0
/*
 * The section is a series of entries, each a letter, then numbers in hex with a space after each,
 * then a text, then a NUL. It has no byte order, and grows by new letters.
 *
 *   O kind major minor inode pid anchor size ID-SIZE ID-BYTE… path	an object
 *   S start end name		its next symbol; they count from 1
 *   A address symbol		an address in it; symbol 0 is none
 *   L line file		the address's next source frame, innermost first
 *   I name			that frame is of an inlined function
 *   R signal addend STEP…	the address's unwind rule, CFA first: target base load offset
 */
#include "resolve/objects/embed.h"

#include "base/reader.h"

#define MAX_SOURCE_FRAMES 128

struct embedded_address {
	u64 key;
	/* @symbol and @rule count from 1. */
	u32 symbol, rule, first_frame, nr_frames;
};

struct embedded_object {
	struct identity key;
	struct symbol_list list;
	TABLE(struct embedded_address) addresses;
	VEC(struct source_frame) frames;
	VEC(struct frame_rule) rules;
};

/* By the address of a pooled name when reading, and of a symbol when writing. */
struct known_symbol {
	u64 key;
	const struct symbol *symbol;
	u32 number;
};

struct embedded {
	TABLE(struct embedded_object) objects;
	TABLE(struct known_symbol) inlined;
	struct strings strings;
};

struct writer {
	struct buffer *out;
	struct object *object;
	TABLE(struct known_symbol) symbols;
};

static void put_text(struct buffer *out, const char *text)
{
	buffer_add(out, text, strlen(text) + 1);
}

static void put_step(struct buffer *out, const struct frame_step *step)
{
	buffer_printf(out, "%x %x %x %x ", step->target, step->base, step->load, step->offset);
}

static void put_rule(struct writer *writer, u64 addr)
{
	struct frame_rule rule;

	if (!object_frame_rule(writer->object, addr, &rule))
		return;
	buffer_printf(writer->out, "R%x %x ", rule.signal, rule.cfa_addend);
	put_step(writer->out, &rule.cfa);
	for (int i = 0; i < rule.nr_steps; i++)
		put_step(writer->out, &rule.steps[i]);
	put_text(writer->out, "");
}

static u32 put_symbol(struct writer *writer, const struct symbol *symbol)
{
	u64 key = (uintptr_t)symbol;
	struct known_symbol *known;

	if (!symbol)
		return 0;
	known = table_add(&writer->symbols, &key);
	if (!known->number) {
		known->number = writer->symbols.len;
		buffer_printf(writer->out, "S%llx %llx ", symbol->start, symbol->end);
		put_text(writer->out, symbol->name);
	}
	return known->number;
}

static void put_address(struct writer *writer, u64 addr, bool rules)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t count = object_source(writer->object, addr, frames, ARRAY_SIZE(frames));
	u32 symbol = put_symbol(writer, object_symbol(writer->object, addr));

	buffer_printf(writer->out, "A%llx %x ", addr, symbol);
	put_text(writer->out, "");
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

void embed_object(struct buffer *section, struct object_state *state, bool rules)
{
	struct writer writer = { .out = section, .object = &state->object };
	const struct object_desc *desc = &state->object.desc;

	buffer_printf(section, "O%x %x %x %llx %x %llx %llx %x ", desc->kind, desc->major,
		      desc->minor, desc->inode, desc->pid, desc->anchor, desc->size,
		      desc->build_id.size);
	for (int i = 0; i < desc->build_id.size; i++)
		buffer_printf(section, "%x ", desc->build_id.bytes[i]);
	put_text(section, desc->path);
	table_for_each(noted, &state->noted) {
		u64 call = noted->key - 1;

		/* The source of a return address is that of the call before it. */
		if (!table_find(&state->noted, &call))
			put_address(&writer, call, false);
		put_address(&writer, noted->key, rules);
	}
	table_free(&writer.symbols);
}

struct parser {
	struct embedded *embedded;
	/* Over one entry. */
	struct reader entry;
	bool malformed;
	/* What later entries belong to, or NULL. */
	struct embedded_object *object;
	struct embedded_address *address;
};

static u64 get_number(struct parser *parser)
{
	u64 value;

	if (!reader_hex(&parser->entry, &value) || reader_char(&parser->entry) != ' ')
		parser->malformed = true;
	return value;
}

static const char *get_text(struct parser *parser)
{
	return strings_addn(&parser->embedded->strings, parser->entry.next,
			    parser->entry.end - parser->entry.next);
}

static void get_object(struct parser *parser)
{
	struct object_desc desc = {};
	struct identity identity;

	desc.kind = get_number(parser) & 0xff;
	desc.major = get_number(parser);
	desc.minor = get_number(parser);
	desc.inode = get_number(parser);
	desc.pid = get_number(parser);
	desc.anchor = get_number(parser);
	desc.size = get_number(parser);
	desc.build_id.size = min(get_number(parser), BUILD_ID_MAX);
	for (int i = 0; i < desc.build_id.size; i++)
		desc.build_id.bytes[i] = get_number(parser);
	desc.path = get_text(parser);
	identity = identity_of(&desc);
	parser->address = NULL;
	parser->object = NULL;
	/* The numbers of a second description's symbols would be those of the first's. */
	if (!parser->malformed && !table_find(&parser->embedded->objects, &identity))
		parser->object = table_add(&parser->embedded->objects, &identity);
}

static void get_symbol(struct parser *parser)
{
	struct symbol symbol;

	symbol.start = get_number(parser);
	symbol.end = get_number(parser);
	symbol.name = get_text(parser);
	vec_push(&parser->object->list.symbols, symbol);
}

static void get_address(struct parser *parser)
{
	struct embedded_object *object = parser->object;
	u64 addr = get_number(parser), symbol = get_number(parser);

	parser->address = NULL;
	if (parser->malformed || symbol > object->list.symbols.len)
		return;
	parser->address = table_add(&object->addresses, &addr);
	*parser->address = (struct embedded_address){ addr, symbol, 0, object->frames.len, 0 };
}

static void get_line(struct parser *parser)
{
	struct source_frame frame = { .line = get_number(parser) };
	const char *file = get_text(parser);

	frame.file = *file ? file : NULL;
	vec_push(&parser->object->frames, frame);
	parser->address->nr_frames++;
}

static void get_inlined(struct parser *parser)
{
	struct embedded *embedded = parser->embedded;
	const char *name = get_text(parser);
	u64 key = (uintptr_t)name;
	struct known_symbol *known = table_add(&embedded->inlined, &key);

	if (!known->symbol) {
		struct symbol *symbol = arena_alloc(&embedded->strings.arena, sizeof(*symbol));

		symbol->name = name;
		known->symbol = symbol;
	}
	vec_last(&parser->object->frames)->inlined = known->symbol;
}

static struct frame_step get_step(struct parser *parser)
{
	struct frame_step step;

	step.target = get_number(parser);
	step.base = get_number(parser);
	step.load = get_number(parser);
	step.offset = (s32)get_number(parser);
	parser->malformed |= step.target > FRAME_RETURN || step.base > FRAME_CFA;
	return step;
}

static void get_rule(struct parser *parser)
{
	struct frame_rule rule = { .signal = get_number(parser) };

	rule.cfa_addend = (s32)get_number(parser);
	rule.cfa = get_step(parser);
	while (rule.nr_steps < ARRAY_SIZE(rule.steps) && reader_peek(&parser->entry) != READER_END)
		rule.steps[rule.nr_steps++] = get_step(parser);
	if (parser->malformed || rule.cfa.base == FRAME_CFA ||
	    (rule.nr_steps && rule.steps[0].target != FRAME_RETURN))
		return;
	vec_push(&parser->object->rules, rule);
	parser->address->rule = parser->object->rules.len;
}

static void get_entry(struct parser *parser)
{
	int letter = reader_char(&parser->entry);

	parser->malformed = false;
	if (letter == 'O')
		get_object(parser);
	else if (letter == 'S' && parser->object)
		get_symbol(parser);
	else if (letter == 'A' && parser->object)
		get_address(parser);
	else if (letter == 'L' && parser->address)
		get_line(parser);
	else if (letter == 'I' && parser->address && parser->address->nr_frames)
		get_inlined(parser);
	else if (letter == 'R' && parser->address)
		get_rule(parser);
}

struct embedded *embedded_parse(const void *section, size_t size)
{
	struct parser parser = { .embedded = xcalloc(1, sizeof(struct embedded)) };
	const char *at = section, *end = at + size, *nul;

	for (; (nul = memchr(at, 0, end - at)); at = nul + 1) {
		reader_init_memory(&parser.entry, at, nul - at);
		get_entry(&parser);
	}
	table_for_each(object, &parser.embedded->objects)
		list_finish(&object->list);
	return parser.embedded;
}

void embedded_free(struct embedded *embedded)
{
	if (!embedded)
		return;
	table_for_each(object, &embedded->objects) {
		list_free(&object->list);
		table_free(&object->addresses);
		vec_free(&object->frames);
		vec_free(&object->rules);
	}
	table_free(&embedded->objects);
	table_free(&embedded->inlined);
	strings_free(&embedded->strings);
	free(embedded);
}

const struct embedded_object *embedded_find(const struct embedded *embedded,
					    const struct object_desc *desc)
{
	struct identity identity = identity_of(desc);
	const struct embedded_object *object = table_find(&embedded->objects, &identity);

	/* An id from the recording's table is one that the recorder's mapping did not have. */
	memset(identity.build_id, 0, sizeof(identity.build_id));
	return object ?: table_find(&embedded->objects, &identity);
}

bool embedded_symbol(const struct embedded_object *object, u64 addr, const struct symbol **symbol)
{
	const struct embedded_address *address = table_find(&object->addresses, &addr);

	if (address)
		*symbol = address->symbol ? &object->list.symbols.items[address->symbol - 1] : NULL;
	else
		*symbol = list_find(&object->list, addr, NULL);
	return address || *symbol;
}

bool embedded_source(const struct embedded_object *object, u64 addr, struct source_frame *frames,
		     size_t limit, size_t *count)
{
	const struct embedded_address *address = table_find(&object->addresses, &addr);

	if (!address)
		return false;
	*count = min(address->nr_frames, limit);
	for (size_t i = 0; i < *count; i++)
		frames[i] = object->frames.items[address->first_frame + i];
	return true;
}

bool embedded_rule(const struct embedded_object *object, u64 addr, struct frame_rule *rule)
{
	const struct embedded_address *address = table_find(&object->addresses, &addr);

	if (!address || !address->rule)
		return false;
	*rule = object->rules.items[address->rule - 1];
	return true;
}
