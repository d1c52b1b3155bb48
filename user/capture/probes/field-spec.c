// SPDX-License-Identifier: GPL-2.0
/* From the text of --field to a place and a type in tracefs's syntax. */
#include "capture/probes/field-spec.h"

#include <ctype.h>

/* The kernel takes no longer argument, and so no deeper one. */
#define MAX_PLACE 55
#define MAX_DEPTH 10

struct parser {
	const char *spec, *at;
	const struct values *known;
	struct strings *texts;
	struct error *err;
	int depth;
};

/* A value: @base itself, or with @in_memory what lies at @base + @offset. */
struct operand {
	/* NULL if the site does not have it. */
	const char *base;
	bool in_memory, is_member;
	s64 offset;
	/* Of a bit field, whose @offset is that of its word. */
	u32 first_bit, bits;
	struct data_type type;
	const char *fetched_as;
	/* As in struct value. */
	const char *length, *length_as;
	/* Within a structure that is not all in memory: its parts, and how many bits precede the value. */
	const struct part *parts;
	u64 bit_offset;
};

static int expected(const struct parser *parser, const char *what)
{
	return error_set(parser->err, EUSAGE,
			 "--field %s: expected %s %s%s%s; the form is NAME=SOURCE:TYPE",
			 parser->spec, what, *parser->at ? "at '" : "at the end", parser->at,
			 *parser->at ? "'" : "");
}

static bool take(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " ");
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

/* "" if there is none. */
static const char *take_word(struct parser *parser)
{
	const char *start = parser->at += strspn(parser->at, " ");

	while (isalnum((u8)*parser->at) || *parser->at == '_')
		parser->at++;
	return strings_addn(parser->texts, start, parser->at - start);
}

static const char *place_of(const struct parser *parser, const struct operand *operand)
{
	if (!operand->base || !operand->in_memory)
		return operand->base;
	return strings_addf(parser->texts, "%+lld(%s)", operand->offset, operand->base);
}

static void dereference(const struct parser *parser, struct operand *operand, s64 offset)
{
	struct data_type target = offset ? (struct data_type){} : type_target(&operand->type);

	/* An array stands for its own address, as in C. */
	if (operand->type.layout.class == BTF_ARRAY && operand->in_memory)
		offset += operand->offset;
	else
		operand->base = place_of(parser, operand);
	*operand = (struct operand){
		.base = operand->base, .in_memory = true, .offset = offset, .type = target
	};
}

/* Makes @operand what is @bit_offset bits from where it is in memory or in its register. */
static void move(struct operand *operand, u64 bit_offset)
{
	u64 word_bits = operand->bits ? max(8ULL * operand->type.layout.size, 8ULL) : 8;

	if (!operand->in_memory) {
		operand->first_bit = bit_offset;
		operand->bits = operand->bits ?: bit_offset ? 8 * operand->type.layout.size : 0;
		return;
	}
	/* In a packed structure, a bit field may lie across two words of its type. */
	if (operand->bits && bit_offset % word_bits + operand->bits > word_bits)
		word_bits = 8;
	operand->first_bit = bit_offset % word_bits;
	operand->offset += (s64)((bit_offset - operand->first_bit) / 8);
}

/* Finds @operand among its parts. A structure that has several of them has no place of its own. */
static void find_part(const struct parser *parser, struct operand *operand)
{
	u64 size = operand->bits ? (operand->bit_offset % 8 + operand->bits + 7) / 8 :
				   operand->type.layout.size;
	const struct part *part = parts_find(operand->parts, operand->bit_offset / 8, size);
	char *base;

	operand->in_memory = part && strchr(part->place, '(');
	operand->base = part && operand->type.layout.class != BTF_ARRAY ? part->place : NULL;
	if (operand->in_memory) {
		operand->offset = strtoll(part->place, &base, 10);
		operand->base = strings_addn(parser->texts, base + 1, strlen(base) - 2);
		operand->parts = NULL;
	}
	if (part)
		move(operand, operand->bit_offset - 8ULL * part->offset);
}

static bool has_members(const struct operand *operand)
{
	return operand->in_memory || operand->parts;
}

static struct operand member_of(const struct parser *parser, struct operand operand,
				const struct member *member)
{
	for (u32 i = 0; i < member->nr_steps; i++) {
		operand.offset += member->steps[i].offset;
		operand.base = operand.in_memory && operand.base ?
				       strings_addf(parser->texts, ",%+d%s", member->steps[i].slot,
						    place_of(parser, &operand)) :
				       NULL;
		operand.in_memory = true;
		operand.offset = 0;
		operand.parts = NULL;
	}
	operand.type = member->type;
	operand.bits = member->bits;
	operand.fetched_as = NULL;
	operand.is_member = true;
	operand.bit_offset += member->bit_offset;
	if (operand.parts)
		find_part(parser, &operand);
	else
		move(&operand, member->bit_offset);
	return operand;
}

static int take_known(struct parser *parser, struct operand *operand)
{
	const char *name = take_word(parser);
	const struct value *value = values_find(parser->known, name);
	struct buffer names = {};

	if (!*name)
		return expected(parser, "an argument, a parameter or a register");
	if (value) {
		*operand = (struct operand){ .base = value->place,
					     .type = value->type,
					     .fetched_as = value->fetched_as,
					     .length = value->length,
					     .length_as = value->length_as,
					     .first_bit = value->first_bit,
					     .bits = value->bits,
					     .parts = value->parts };
		if (value->type.layout.class == BTF_STRUCT && !value->place)
			find_part(parser, operand);
		return 0;
	}
	vec_for_each(each, parser->known) {
		if (is_field_name(each->name))
			buffer_printf(&names, "%s%s", names.len ? ", " : "", each->name);
	}
	error_format(parser->err, EUSAGE, "--field %s: the probe has no '%s'; it has %s",
		     parser->spec, name, names.len ? buffer_text(&names) : "only registers");
	vec_free(&names);
	return -ENOENT;
}

static int take_member(struct parser *parser, struct operand *operand)
{
	const char *name = take_word(parser);
	struct member member;

	if (!*name)
		return expected(parser, "a member's name");
	if (!has_members(operand) || !type_member(&operand->type, name, &member)) {
		error_format(
			parser->err, EUSAGE,
			"--field %s: no debug information or BTF has a member '%s' there; without them, give its offset, as in +8(arg1)",
			parser->spec, name);
		return -ENOENT;
	}
	*operand = member_of(parser, *operand, &member);
	return 0;
}

static int take_offset(struct parser *parser, s64 *offset)
{
	char *end;

	*offset = strtoll(parser->at, &end, 0);
	if (end == parser->at || *offset != (s32)*offset)
		return expected(parser, "an offset");
	parser->at = end;
	return 0;
}

static int parse_source(struct parser *parser, struct operand *operand);

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static int parse_offset(struct parser *parser, struct operand *operand)
{
	s64 offset;
	int ret = take_offset(parser, &offset);

	if (ret)
		return ret;
	if (!take(parser, "("))
		return expected(parser, "'('");
	ret = parse_source(parser, operand);
	if (!ret && !take(parser, ")"))
		return expected(parser, "')'");
	dereference(parser, operand, offset);
	return ret;
}

/* The kernel knows x86's first registers as "ax" and so on. */
static int take_register(struct parser *parser, struct operand *operand)
{
	const char *name = take_word(parser);

	if (strlen(name) == 3 && *name == 'r' && isalpha((u8)name[1]))
		name++;
	*operand = (struct operand){ .base = strings_addf(parser->texts, "%%%s", name) };
	return *name ? 0 : expected(parser, "a register");
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static int parse_source(struct parser *parser, struct operand *operand)
{
	int ret;

	if (++parser->depth > MAX_DEPTH)
		return expected(parser, "fewer pointers");
	if (take(parser, "*")) {
		ret = parse_source(parser, operand);
		dereference(parser, operand, 0);
	} else if (*parser->at == '+' || *parser->at == '-') {
		ret = parse_offset(parser, operand);
	} else {
		ret = (take(parser, "%") ? take_register : take_known)(parser, operand);
	}
	while (!ret) {
		bool arrow = take(parser, "->");

		if (!arrow && !take(parser, "."))
			break;
		if (arrow || operand->type.layout.class == BTF_POINTER)
			dereference(parser, operand, 0);
		ret = take_member(parser, operand);
	}
	return ret;
}

static int take_type(struct parser *parser, const struct operand *operand, const char **type)
{
	static const char known[] = " string u8 u16 u32 u64 s8 s16 s32 s64 x8 x16 x32 x64 ";
	struct member address, length;

	if (take(parser, ":")) {
		const char *start = parser->at;

		*type = take_word(parser);
		if (strstr(known, strings_addf(parser->texts, " %s ", *type)))
			return 0;
		parser->at = start;
		return expected(parser, "string, u8 to u64, s8 to s64 or x8 to x64");
	}
	if (type_target(&operand->type).layout.is_char || operand->length ||
	    (has_members(operand) && type_text_members(&operand->type, &address, &length)))
		*type = "string";
	else if (operand->type.layout.class == BTF_VOID)
		*type = operand->fetched_as ?: "x64";
	else
		*type = type_fetched_as(&operand->type);
	return *type ? 0 : expected(parser, "a member or a type, as this is no number or text,");
}

/* The type that the program has given the number @operand, or NULL if that is only a guess. */
static const char *own_type(const struct operand *operand)
{
	bool declared = operand->is_member || operand->fetched_as;

	if (operand->type.layout.class)
		return declared ? type_fetched_as(&operand->type) : NULL;
	return operand->fetched_as && strchr("us", operand->fetched_as[0]) &&
			       isdigit((u8)operand->fetched_as[1]) ?
		       operand->fetched_as :
		       NULL;
}

/* A wider type than its own converts a number, as in C, and does not take in its neighbours. */
static void fit_number(struct value *value, const struct operand *operand, struct strings *texts)
{
	struct value own = { .fetched_as = own_type(operand) };
	u32 size = number_size(value);
	char form = *value->fetched_as;

	if (own.fetched_as && number_size(&own) < size) {
		size = number_size(&own);
		form = (char)(form == 's' && *own.fetched_as != 's' ? 'u' : form);
	}
	value->first_bit = operand->first_bit;
	value->bits = min(operand->bits, 8 * size);
	while (value->bits && size < sizeof(u64) && value->first_bit + value->bits > 8 * size)
		size *= 2;
	value->fetched_as = strings_addf(texts, "%c%u", form, 8 * size);
}

/* After "string[": a number, or a source. */
static int take_length(struct parser *parser, struct operand *text)
{
	struct operand length = {};
	int ret = 0;

	if (take(parser, "") && isdigit((u8)*parser->at))
		length.base =
			strings_addf(parser->texts, "\\%llu",
				     AT_MOST + (u32)strtoul(parser->at, (char **)&parser->at, 0));
	else
		ret = parse_source(parser, &length);
	if (!ret && length.bits)
		return error_set(
			parser->err, EUSAGE,
			"--field %s: a length must start at a byte in memory, or fill a register",
			parser->spec);
	text->length = place_of(parser, &length);
	text->length_as = own_type(&length) ?: type_fetched_as(&length.type) ?: "u64";
	/* A text whose length is not to be had would run on past its end. */
	text->base = text->length ? text->base : NULL;
	return ret ?: take(parser, "]") ? 0 : expected(parser, "']'");
}

/* "SOURCE+8" is a text that lies within what SOURCE points to. */
static int take_distance(struct parser *parser, struct operand *operand)
{
	s64 offset;
	int ret = take_offset(parser, &offset);

	if (ret)
		return ret;
	dereference(parser, operand, offset);
	operand->type = (struct data_type){ .layout = { BTF_INTEGER, 1, .is_char = true } };
	return strncmp(parser->at, ":string", strlen(":string")) ? expected(parser, "':string'") :
								   0;
}

/* Makes @operand the first character of the text that it stands for. */
static int find_text(struct parser *parser, struct operand *operand)
{
	struct data_type target = type_target(&operand->type);
	struct operand length = {};
	struct member members[2];

	if (operand->type.layout.class == BTF_POINTER && target.layout.class == BTF_STRUCT)
		dereference(parser, operand, 0);
	if (has_members(operand) && type_text_members(&operand->type, &members[0], &members[1])) {
		length = member_of(parser, *operand, &members[1]);
		length.length = length.bits ? NULL : place_of(parser, &length);
		length.length_as = type_fetched_as(&members[1].type);
		*operand = member_of(parser, *operand, &members[0]);
		operand->base = length.length ? operand->base : NULL;
	} else if (operand->length) {
		length = *operand;
	} else if (!operand->type.layout.class && operand->parts && operand->parts[1].place) {
		length = (struct operand){ .length = operand->parts[1].place, .length_as = "s64" };
	} else if (operand->type.layout.class == BTF_STRUCT) {
		return error_set(
			parser->err, EUSAGE,
			"--field %s: that is a structure; name the member that has its text",
			parser->spec);
	} else if (operand->type.layout.class == BTF_ARRAY && operand->type.layout.size > 1) {
		/* An array of one character at the end of a structure stands for a longer one. */
		length.length =
			strings_addf(parser->texts, "\\%llu", AT_MOST + operand->type.layout.size);
		length.length_as = "u64";
	}
	/* A number is the address of its text, unless it was read as the text's first character. */
	if (!(operand->in_memory && operand->type.layout.is_char))
		dereference(parser, operand, 0);
	operand->length = length.length;
	operand->length_as = length.length_as;
	return take(parser, "[") ? take_length(parser, operand) : 0;
}

int field_spec_value(const char *spec, const struct values *known, struct value *value,
		     struct strings *texts, struct error *err)
{
	struct parser parser = {
		.spec = spec, .at = spec, .known = known, .texts = texts, .err = err
	};
	struct operand operand = {};
	int ret;

	*value = (struct value){ .name = take_word(&parser), .asked = true };
	if (!is_field_name(value->name)) {
		parser.at = spec;
		return expected(&parser, "a name of at most 32 letters, digits and underscores");
	}
	if (!take(&parser, "="))
		return expected(&parser, "'='");
	ret = parse_source(&parser, &operand);
	if (!ret && take(&parser, "+"))
		ret = take_distance(&parser, &operand);
	ret = ret ?: take_type(&parser, &operand, &value->fetched_as);
	value->type = operand.type;
	value->may_be_in_text = operand.in_memory && !operand.is_member;
	if (!ret && is_string(value))
		ret = find_text(&parser, &operand);
	if (ret || (take(&parser, "") && *parser.at))
		return ret ?: expected(&parser, "nothing more");
	if (is_string(value)) {
		value->length = operand.length;
		value->length_as = operand.length_as;
	} else {
		fit_number(value, &operand, texts);
	}
	/* A packed bit field may reach into a ninth byte. */
	value->place = value->first_bit + value->bits <= 64 ? place_of(&parser, &operand) : NULL;
	if (max(strlen(value->place ?: ""), strlen(value->length ?: "")) > MAX_PLACE)
		return error_set(err, EUSAGE, "--field %s: the kernel follows fewer pointers",
				 spec);
	return 0;
}
