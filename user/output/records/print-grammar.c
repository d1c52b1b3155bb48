// SPDX-License-Identifier: GPL-2.0
/*
 * libtraceevent believes a print format: it recurses without limit, divides by what it is told to,
 * and takes widths and indexes from the payload. Ours come from files, so this recognises the part
 * of the language that has none of that, which is what nearly all tracepoints use.
 */
#include "output/records/print-format.h"

#include <ctype.h>

#define MAX_DEPTH 200
#define MAX_LENGTH 65536
#define DIGITS "0123456789"

struct parser {
	const struct event_format *format;
	const char *at;
	unsigned int depth;
	/* Within a name's value, which is worked out at once, with no payload. */
	bool constant;
};

static bool expression(struct parser *parser);

static char peek(struct parser *parser)
{
	parser->at += strspn(parser->at, " \n");
	return *parser->at;
}

static bool take(struct parser *parser, const char *text)
{
	peek(parser);
	if (strncmp(parser->at, text, strlen(text)) != 0)
		return false;
	parser->at += strlen(text);
	return true;
}

/* An identifier or a number. Returns its length. */
static size_t word(struct parser *parser)
{
	size_t len = 0;

	peek(parser);
	while (isalnum((u8)parser->at[len]) || parser->at[len] == '_')
		len++;
	parser->at += len;
	return len;
}

static bool string(struct parser *parser)
{
	if (!take(parser, "\""))
		return false;
	for (; *parser->at && *parser->at != '"'; parser->at++)
		parser->at += parser->at[0] == '\\' && parser->at[1];
	return take(parser, "\"");
}

static bool strings(struct parser *parser)
{
	while (string(parser)) {
		if (peek(parser) != '"')
			return true;
	}
	return false;
}

static const struct field *field_name(struct parser *parser)
{
	size_t len = word(parser);

	vec_for_each(field, &parser->format->fields) {
		if (strlen(field->name) == len && !memcmp(field->name, parser->at - len, len))
			return parser->constant ? NULL : field;
	}
	return NULL;
}

static bool field_use(struct parser *parser)
{
	const struct field *field = field_name(parser);

	if (!field || field->place != FIELD_FIXED || !take(parser, "["))
		return field;
	return field->kind == FIELD_ARRAY && isdigit((u8)peek(parser)) &&
	       strtoull(parser->at, NULL, 0) < field->size / field->item_size && word(parser) &&
	       take(parser, "]");
}

static bool dynamic_field(struct parser *parser)
{
	const struct field *field = field_name(parser);

	return field && field->place >= FIELD_DATA_LOC && take(parser, ")");
}

static bool name(struct parser *parser)
{
	return take(parser, "((void *)0)") || strings(parser);
}

/* , { VALUE, NAME } ... ) */
static bool names(struct parser *parser)
{
	bool sound;

	parser->constant = true;
	do {
		sound = take(parser, ",") && take(parser, "{") && expression(parser) &&
			take(parser, ",") && name(parser) && take(parser, "}");
	} while (sound && !take(parser, ")"));
	parser->constant = false;
	return sound;
}

/* A length that cannot pass the room that the payload is given. */
static bool length(struct parser *parser)
{
	if (take(parser, "__get_dynamic_array_len("))
		return dynamic_field(parser);
	return isdigit((u8)peek(parser)) && word(parser) < 4;
}

static bool array(struct parser *parser)
{
	if (take(parser, "__get_dynamic_array("))
		return dynamic_field(parser);
	return take(parser, "REC->") && field_name(parser);
}

static bool call(struct parser *parser)
{
	if (parser->constant)
		return false;
	if (take(parser, "__get_str(") || take(parser, "__get_rel_str(") ||
	    take(parser, "__get_dynamic_array_len("))
		return dynamic_field(parser);
	if (take(parser, "__print_symbolic("))
		return expression(parser) && names(parser);
	if (take(parser, "__print_flags("))
		return expression(parser) && take(parser, ",") && string(parser) && names(parser);
	if (take(parser, "__print_hex(") || take(parser, "__print_hex_str("))
		return array(parser) && take(parser, ",") && length(parser) && take(parser, ")");
	return take(parser, "__print_array(") && array(parser) && take(parser, ",") &&
	       length(parser) && take(parser, ",") && strchr("1248", peek(parser)) &&
	       word(parser) == 1 && take(parser, ")");
}

/* After '(': words and perhaps a star, then ')' and something to convert. */
static bool cast(struct parser *parser)
{
	const char *start = parser->at;

	while ((isalpha((u8)peek(parser)) || *parser->at == '_') && word(parser))
		;
	if (parser->at > start + strspn(start, " ")) {
		take(parser, "*");
		if (take(parser, ")") &&
		    (isalnum((u8)peek(parser)) || *parser->at == '(' || *parser->at == '_'))
			return true;
	}
	parser->at = start;
	return false;
}

static bool operand(struct parser *parser)
{
	if (take(parser, "-") || take(parser, "!") || take(parser, "~"))
		return !strchr("-!~=", peek(parser)) && operand(parser);
	if (take(parser, "REC->") || take(parser, "(REC)->"))
		return field_use(parser);
	if (take(parser, "(")) {
		if (cast(parser))
			return ++parser->depth < MAX_DEPTH && operand(parser);
		return expression(parser) && take(parser, ")");
	}
	if (peek(parser) == '"')
		return !parser->constant && strings(parser);
	if (!strncmp(parser->at, "__", 2))
		return call(parser);
	if (parser->at[0] == '\'' && parser->at[1] && !strchr("\\'", parser->at[1])) {
		parser->at += 2;
		return *parser->at == '\'' && take(parser, "'");
	}
	return strncmp(parser->at, "REC", 3) != 0 && strncmp(parser->at, "sizeof", 6) != 0 &&
	       word(parser) && peek(parser) != '(';
}

static bool binary_operator(struct parser *parser)
{
	static const char operators[][3] = { "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
					     "<",  ">",	 "&",  "|",  "^",  "+",	 "-",  "*" };

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (take(parser, operators[i]))
			return true;
	}
	return false;
}

static bool expression(struct parser *parser)
{
	unsigned int depth = parser->depth;
	bool sound;

	do {
		sound = ++parser->depth < MAX_DEPTH && operand(parser);
	} while (sound && binary_operator(parser));
	/* Only by a number that is not 0, and that nothing else could be grouped with. */
	if (sound && !parser->constant && (take(parser, "/") || take(parser, "%")))
		sound = isdigit((u8)peek(parser)) && *parser->at != '0' && word(parser) < 16;
	else if (sound && !parser->constant && take(parser, "?"))
		sound = expression(parser) && take(parser, ":") && expression(parser);
	parser->depth = depth;
	return sound;
}

/* Counts the arguments that the text from @at to @end takes; -1 if a conversion is not plain. */
static int conversions(const char *at, const char *end)
{
	int count = 0;

	while ((at = memchr(at, '%', end - at))) {
		size_t width;

		if (at[1] == '%') {
			at += 2;
			continue;
		}
		if (!strncmp(at, "%.*s", 4)) {
			at += 4;
			count += 2;
			continue;
		}
		at += 1 + min(strspn(at + 1, "#-"), 2U);
		width = strspn(at, DIGITS ".");
		at += width;
		at += min(strspn(at, "hlLzZ"), 2U);
		if (width > 5 || strspn(at - width, DIGITS) > 3 || !strchr("diuxXocsp", *at))
			return -1;
		count++;
	}
	return count;
}

bool print_format_is_tame(const struct event_format *format)
{
	struct parser parser = { .format = format, .at = format->print };
	const struct field *type = format->fields.items;
	int arguments;

	if (!format->fields.len || strcmp(type->name, "common_type") != 0 || !type->common ||
	    type->kind != FIELD_INTEGER || strlen(format->print) > MAX_LENGTH || !string(&parser))
		return false;
	for (arguments = conversions(format->print, parser.at); arguments > 0; arguments--) {
		if (!take(&parser, ",") || !expression(&parser))
			return false;
	}
	return !arguments && !peek(&parser);
}
