// SPDX-License-Identifier: GPL-2.0
/* Reading the section of embedded symbols, whose layout embed.c gives. */
#include "base/reader.h"
#include "resolve/objects/embed.h"

struct embedded_address {
	u64 key;
	/* @symbol and @rule count from 1. */
	u32 symbol, rule, first_frame, nr_frames;
	bool follows_no_call;
	u8 startup;
	/* To the function that the instruction before it calls, or 0. */
	s32 callee;
};

struct embedded_object {
	struct identity key;
	struct symbol_list list;
	TABLE(struct embedded_address) addresses;
	VEC(struct source_frame) frames;
	VEC(struct frame_rule) rules;
	struct jit_table *jit;
	enum jvm_frames jvm_frames;
	bool was_running, go;
};

/* By the address of a pooled name. */
struct known_symbol {
	u64 key;
	const struct symbol *symbol;
};

struct embedded {
	TABLE(struct embedded_object) objects;
	TABLE(struct known_symbol) inlined;
	struct strings strings;
};

struct embed_parser {
	struct embedded *embedded;
	/* Over one entry. */
	struct reader entry;
	bool malformed;
	/* What later entries belong to, or NULL. */
	struct embedded_object *object;
	struct embedded_address *address;
	/* What an X entry has said of the next rule. */
	struct frame_rule rule;
	/* What P and U entries have said of the next function. */
	VEC(struct jit_line) lines;
	struct buffer frames;
};

static u64 get_number(struct embed_parser *parser)
{
	u64 value;

	if (!reader_hex(&parser->entry, &value) || reader_char(&parser->entry) != ' ')
		parser->malformed = true;
	return value;
}

static const char *get_text(struct embed_parser *parser)
{
	return strings_addn(&parser->embedded->strings, parser->entry.next,
			    parser->entry.end - parser->entry.next);
}

static void get_object(struct embed_parser *parser)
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

static void get_symbol(struct embed_parser *parser)
{
	struct symbol symbol;

	symbol.start = get_number(parser);
	symbol.end = get_number(parser);
	symbol.name = get_text(parser);
	vec_push(&parser->object->list.symbols, symbol);
}

static void get_address(struct embed_parser *parser)
{
	struct embedded_object *object = parser->object;
	u64 addr = get_number(parser), symbol = get_number(parser);

	parser->address = NULL;
	if (parser->malformed || symbol > object->list.symbols.len)
		return;
	parser->address = table_add(&object->addresses, &addr);
	*parser->address =
		(struct embedded_address){ addr, symbol, .first_frame = object->frames.len };
}

static void get_line(struct embed_parser *parser)
{
	struct source_frame frame = { .line = get_number(parser) };
	const char *file = get_text(parser);

	frame.file = *file ? file : NULL;
	vec_push(&parser->object->frames, frame);
	parser->address->nr_frames++;
}

static void get_inlined(struct embed_parser *parser)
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

static struct frame_step get_step(struct embed_parser *parser, const struct frame_rule *rule)
{
	struct frame_step step;

	step.target = get_number(parser);
	step.base = get_number(parser);
	step.load = get_number(parser);
	step.offset = (s32)get_number(parser);
	if (step.base == FRAME_EXPRESSION)
		parser->malformed |= (u32)step.offset >= rule->code_size ||
				     step.offset + rule->code[step.offset] >= rule->code_size;
	else
		parser->malformed |= step.base > FRAME_CFA;
	parser->malformed |= step.target > FRAME_RETURN;
	return step;
}

static void get_expressions(struct embed_parser *parser)
{
	struct frame_rule *rule = &parser->rule;

	*rule = (struct frame_rule){ .switches = get_number(parser) };
	while (rule->code_size < FRAME_CODE_SIZE && reader_peek(&parser->entry) != READER_END)
		rule->code[rule->code_size++] = get_number(parser);
}

static void get_rule(struct embed_parser *parser)
{
	struct frame_rule rule = parser->rule;

	parser->rule = (struct frame_rule){};
	rule.signal = get_number(parser);
	rule.cfa_addend = (s32)get_number(parser);
	rule.cfa = get_step(parser, &rule);
	while (rule.nr_steps < ARRAY_SIZE(rule.steps) && reader_peek(&parser->entry) != READER_END)
		rule.steps[rule.nr_steps++] = get_step(parser, &rule);
	if (parser->malformed || rule.cfa.base == FRAME_CFA ||
	    (rule.nr_steps && rule.steps[0].target != FRAME_RETURN))
		return;
	vec_push(&parser->object->rules, rule);
	parser->address->rule = parser->object->rules.len;
}

static void get_jit_function(struct embed_parser *parser, struct jit_table *table)
{
	struct jit_function function = { .lines = parser->lines.items,
					 .nr_lines = parser->lines.len,
					 .frames = (const u8 *)parser->frames.items,
					 .frames_size = parser->frames.len };

	function.number = get_number(parser);
	function.time = get_number(parser);
	function.symbol.start = get_number(parser);
	function.symbol.end = get_number(parser);
	/* The entry's NUL ends it. */
	function.symbol.name = parser->entry.next;
	table->finds_reuse = function.time;
	if (!parser->malformed)
		jit_table_add(table, &function);
	parser->lines.len = parser->frames.len = 0;
}

static void get_jit_entry(struct embed_parser *parser, int letter)
{
	struct embedded_object *object = parser->object;
	struct jit_line line;

	if (letter == 'J' && !object->jit) {
		object->jit = xcalloc(1, sizeof(*object->jit));
		object->was_running = get_number(parser);
		object->jvm_frames = min(get_number(parser), JVM_KEEPS_FP);
	} else if (letter == 'P') {
		line.offset = get_number(parser);
		line.line = get_number(parser);
		line.file = get_text(parser);
		vec_push(&parser->lines, line);
	} else if (letter == 'U') {
		while (!parser->malformed && reader_peek(&parser->entry) != READER_END)
			buffer_putc(&parser->frames, (u8)get_number(parser));
	} else if (letter == 'F' && object->jit) {
		get_jit_function(parser, object->jit);
	}
}

static void get_entry(struct embed_parser *parser)
{
	int letter = reader_char(&parser->entry);

	parser->malformed = false;
	if (letter == 'O')
		get_object(parser);
	else if (letter == 'S' && parser->object)
		get_symbol(parser);
	else if (letter == 'A' && parser->object)
		get_address(parser);
	else if (letter == 'N' && parser->address)
		parser->address->follows_no_call = true;
	else if (letter == 'C' && parser->address)
		parser->address->callee = (s32)get_number(parser);
	else if (letter == 'B' && parser->address)
		parser->address->startup = get_number(parser) & 3;
	else if (letter == 'G' && parser->object)
		parser->object->go = true;
	else if (letter == 'L' && parser->address)
		get_line(parser);
	else if (letter == 'I' && parser->address && parser->address->nr_frames)
		get_inlined(parser);
	else if (letter == 'X')
		get_expressions(parser);
	else if (letter == 'R' && parser->address)
		get_rule(parser);
	else if (parser->object)
		get_jit_entry(parser, letter);
}

struct embedded *embedded_parse(const void *section, size_t size)
{
	struct embed_parser parser = { .embedded = xcalloc(1, sizeof(struct embedded)) };
	const char *at = section, *end = at + size, *nul;

	for (; (nul = memchr(at, 0, end - at)); at = nul + 1) {
		reader_init_memory(&parser.entry, at, nul - at);
		get_entry(&parser);
	}
	table_for_each(object, &parser.embedded->objects)
		list_finish(&object->list);
	vec_free(&parser.lines);
	vec_free(&parser.frames);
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
		if (object->jit)
			jit_table_free(object->jit);
		free(object->jit);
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

	if (!object && desc->kind == OBJECT_JIT) {
		/* Older recorders took all the programs of a pid for one. */
		identity.anchor = 0;
		object = table_find(&embedded->objects, &identity);
		return object && !object->jit ? object : NULL;
	}
	/* An id from the recording's table is one that the recorder's mapping did not have. */
	memset(identity.build_id, 0, sizeof(identity.build_id));
	return object ?: table_find(&embedded->objects, &identity);
}

const struct jit_table *embedded_jit_table(const struct embedded_object *object)
{
	return object->jit;
}

bool embedded_jit_was_running(const struct embedded_object *object)
{
	return object->was_running;
}

enum jvm_frames embedded_jvm_frames(const struct embedded_object *object)
{
	return object->jvm_frames;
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

bool embedded_follows_no_call(const struct embedded_object *object, u64 addr)
{
	const struct embedded_address *address = table_find(&object->addresses, &addr);

	return address && address->follows_no_call;
}

s32 embedded_callee(const struct embedded_object *object, u64 addr)
{
	const struct embedded_address *address = table_find(&object->addresses, &addr);

	return address ? address->callee : 0;
}

enum startup embedded_startup(const struct embedded_object *object, u64 addr)
{
	const struct embedded_address *address = table_find(&object->addresses, &addr);

	return address ? address->startup : STARTUP_UNKNOWN;
}

bool embedded_is_go(const struct embedded_object *object)
{
	return object->go;
}

bool embedded_rule(const struct embedded_object *object, u64 addr, struct frame_rule *rule)
{
	const struct embedded_address *address = table_find(&object->addresses, &addr);

	if (!address || !address->rule)
		return false;
	*rule = object->rules.items[address->rule - 1];
	return true;
}
