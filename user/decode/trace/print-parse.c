// SPDX-License-Identifier: GPL-2.0
/* From the text of a print format to its pieces. Constant expressions are worked out at once. */
#include <ctype.h>
#include <endian.h>

#include "decode/trace/print-format.h"

/* These bound the recursion here and in the evaluator, at several times what the kernel needs. */
#define MAX_DEPTH 200
#define MAX_OPERATORS 2048
#define MAX_PIECES 256

struct parser {
	struct event_format *format;
	const char *at;
	unsigned int depth, operators;
};

static struct expr *parse_expr(struct parser *parser);
static struct expr *parse_operand(struct parser *parser);

static char peek(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t\n");
	return *parser->at;
}

static bool take(struct parser *parser, const char *text)
{
	if (peek(parser) != *text || strncmp(parser->at, text, strlen(text)) != 0)
		return false;
	parser->at += strlen(text);
	return true;
}

/* An identifier or a number, which ends at @parser->at. Returns its length. */
static size_t take_word(struct parser *parser)
{
	const char *start = peek(parser) ? parser->at : NULL;

	while (isalnum((u8)*parser->at) || *parser->at == '_')
		parser->at++;
	return start ? parser->at - start : 0;
}

static char take_character(struct parser *parser)
{
	char c = *parser->at++;

	if (c != '\\' || !*parser->at)
		return c;
	c = *parser->at++;
	return c == 'n' ? '\n' : c == 't' ? '\t' : c == '0' ? '\0' : c;
}

/* Adjacent strings are one. */
static const char *take_string(struct parser *parser)
{
	struct buffer text = {};
	const char *kept = NULL;
	bool whole = false;

	while (take(parser, "\"")) {
		while (*parser->at && *parser->at != '"')
			buffer_putc(&text, take_character(parser));
		whole = take(parser, "\"");
	}
	if (whole)
		kept = arena_strndup(&parser->format->arena, buffer_text(&text), text.len);
	vec_free(&text);
	return kept;
}

/* Notes which fields the operands read, and turns a constant into its value. */
static struct expr *finish(struct parser *parser, struct expr expr)
{
	const struct expr *operands[] = { expr.a, expr.b, expr.c };
	bool constant = expr.a && expr.op != EXPR_LABEL;

	for (size_t i = 0; i < ARRAY_SIZE(operands); i++) {
		const struct expr *operand = operands[i];

		if (!operand)
			continue;
		constant &= operand->op == EXPR_NUMBER;
		expr.several |= operand->several ||
				(expr.field && operand->field && expr.field != operand->field);
		expr.field = expr.field ?: operand->field;
	}
	if (constant && expr_number(&expr, NULL, &expr.value))
		expr = (struct expr){ EXPR_NUMBER, expr.is_signed, .value = expr.value };
	else if (expr.a && ++parser->operators > MAX_OPERATORS)
		return NULL;
	return memcpy(arena_alloc(&parser->format->arena, sizeof(expr)), &expr, sizeof(expr));
}

#define make(parser, ...) finish(parser, (struct expr){ .op = __VA_ARGS__ })

static struct expr *make_number(struct parser *parser, u64 value, bool is_signed)
{
	return make(parser, EXPR_NUMBER, .is_signed = is_signed, .value = value);
}

static struct expr *make_binary(struct parser *parser, u32 op, const struct expr *a,
				const struct expr *b)
{
	return a && b ?
		       make(parser, op, .is_signed = a->is_signed && b->is_signed, .a = a, .b = b) :
		       NULL;
}

static struct expr *parse_field(struct parser *parser, u32 op)
{
	size_t len = take_word(parser);

	vec_for_each(field, &parser->format->fields) {
		/* C promotes an integer that is narrower than int to int. */
		if (field->name_len == len && !memcmp(field->name, parser->at - len, len))
			return make(parser, op, .field = field,
				    .is_signed =
					    field->is_signed || field->item_size < sizeof(int));
	}
	return NULL;
}

static struct expr *parse_argument(struct parser *parser)
{
	return take(parser, ",") ? parse_expr(parser) : NULL;
}

/* , { VALUE, "NAME" } ... A label whose value is unknown is left out. */
static struct expr *parse_labels(struct parser *parser, struct expr call)
{
	const struct expr **next = &call.b;
	struct expr *label;

	while (take(parser, ",") && take(parser, "{")) {
		const struct expr *value = peek(parser) == '}' ? NULL : parse_expr(parser);
		const struct expr *name = parse_argument(parser);

		if (!take(parser, "}"))
			return NULL;
		if (!value || value->op != EXPR_NUMBER || !name || name->op != EXPR_STRING)
			continue;
		label = make(parser, EXPR_LABEL, .value = value->value, .text = name->text);
		*next = label;
		next = &label->b;
	}
	return call.a ? finish(parser, call) : NULL;
}

static bool is_word(const char *word, size_t len, const char *name)
{
	return strlen(name) == len && !memcmp(word, name, len);
}

/* How many bytes the function @name reverses on the format's machine: 0 for none, or -1 if it is no such function. */
static int bytes_reversed(const struct event_format *format, const char *name, size_t len)
{
	static const char *const by_size[] = {
		[2] = " __builtin_bswap16 __fswab16 ntohs htons be16_to_cpu le16_to_cpu ",
		[4] = " __builtin_bswap32 __fswab32 ntohl htonl be32_to_cpu le32_to_cpu ",
		[8] = " __builtin_bswap64 __fswab64 be64_to_cpu le64_to_cpu ",
	};
	bool big_endian = format->swapped != (BYTE_ORDER == BIG_ENDIAN);
	char word[24];

	snprintf(word, sizeof(word), " %.*s ", (int)min(len, 20U), name);
	for (size_t size = 2; size < ARRAY_SIZE(by_size); size *= 2) {
		if (strstr(by_size[size], word))
			return *name == '_' || (*name == 'l') == big_endian ? (int)size : 0;
	}
	return -1;
}

/* After the opening parenthesis of a call of the function that @name and @len give. */
static struct expr *parse_call(struct parser *parser, const char *name, size_t len)
{
	int reversed = bytes_reversed(parser->format, name, len);
	struct expr call = {}, *mask;

	if (len > 7 && !memcmp(name, "__get", 5)) {
		if (!memcmp(name + len - 4, "_len", 4))
			return parse_field(parser, EXPR_LENGTH);
		if (memcmp(name + len - 4, "mask", 4) != 0)
			return parse_field(parser, EXPR_FIELD);
		mask = parse_field(parser, EXPR_BITMASK);
		if (mask)
			mask->value = !memcmp(name + len - 7, "cpu", 3);
		return mask;
	}
	call.a = parse_expr(parser);
	if (call.a && reversed >= 0)
		return reversed ? make(parser, EXPR_SWAP, .value = reversed, .a = call.a) :
				  (struct expr *)call.a;
	if (call.a && is_word(name, len, "__builtin_constant_p"))
		return make_number(parser, call.a->op == EXPR_NUMBER, true);
	if (is_word(name, len, "__print_symbolic") || is_word(name, len, "__print_symbolic_u64")) {
		call.op = EXPR_SYMBOLIC;
		return parse_labels(parser, call);
	}
	if (is_word(name, len, "__print_flags") || is_word(name, len, "__print_flags_u64")) {
		call.op = EXPR_FLAGS;
		call.text = take(parser, ",") ? take_string(parser) : NULL;
		return call.text ? parse_labels(parser, call) : NULL;
	}
	call.b = parse_argument(parser);
	if (is_word(name, len, "__builtin_expect"))
		return (struct expr *)call.a;
	if (is_word(name, len, "__print_hex") || is_word(name, len, "__print_hex_str")) {
		call.op = EXPR_HEX;
		call.text = name[len - 1] == 'x' ? " " : "";
	} else if (is_word(name, len, "__print_array")) {
		call.c = parse_argument(parser);
		call.op = call.c ? EXPR_ARRAY : 0;
	}
	return call.op && call.a && call.b ? finish(parser, call) : NULL;
}

/* After '(': a type and ')'. A type that we do not know counts as 64 bits, with a @value of 0. */
static bool take_type(struct parser *parser, struct expr *cast)
{
	static const char *const by_size[] = {
		[1] = " char u8 s8 __u8 __s8 uint8_t ",
		[2] = " short u16 s16 __u16 __s16 uint16_t ",
		[4] = " int unsigned u32 s32 __u32 __s32 uint32_t ",
		[8] = " u64 s64 __u64 __s64 uint64_t ",
	};
	unsigned int words = 0, longs = 0;
	char word[16];

	*cast = (struct expr){ .op = EXPR_CAST, .is_signed = true };
	for (size_t len; !isdigit((u8)peek(parser)) && (len = take_word(parser)); words++) {
		snprintf(word, sizeof(word), " %.*s ", (int)min(len, 12U), parser->at - len);
		cast->is_signed &=
			word[1 + strspn(word + 1, "_")] != 'u' && strcmp(word, " size_t ") != 0;
		longs += !strcmp(word, " long ");
		for (size_t size = 1; size < ARRAY_SIZE(by_size); size *= 2) {
			if (strstr(by_size[size], word) && (!cast->value || size < cast->value))
				cast->value = size;
		}
	}
	while (words && take(parser, "*")) {
		cast->is_signed = false;
		longs = 1;
	}
	if (longs)
		cast->value = longs == 1 ? parser->format->long_size : sizeof(u64);
	return words && take(parser, ")");
}

static struct expr *parse_parenthesis(struct parser *parser)
{
	const char *start = parser->at;
	struct expr cast, *inner;

	if (take_type(parser, &cast) &&
	    (isalnum((u8)peek(parser)) || (*parser->at && strchr("(_~!\"", *parser->at)) ||
	     (cast.value && *parser->at && strchr("-&", *parser->at)))) {
		cast.a = parse_operand(parser);
		return cast.a ? finish(parser, cast) : NULL;
	}
	parser->at = start;
	inner = parse_expr(parser);
	return take(parser, ")") ? inner : NULL;
}

static struct expr *parse_word(struct parser *parser)
{
	size_t len = take_word(parser);
	const char *word = parser->at - len;
	struct expr type, *call;
	char *suffix;

	if (!len)
		return NULL;
	if (isdigit((u8)*word)) {
		u64 value = strtoull(word, &suffix, 0);

		len = parser->at - suffix;
		return make_number(parser, value,
				   !memchr(suffix, 'u', len) && !memchr(suffix, 'U', len));
	}
	if (is_word(word, len, "true") || is_word(word, len, "false"))
		return make_number(parser, *word == 't', true);
	if (!take(parser, "("))
		return make(parser, EXPR_UNKNOWN);
	if (is_word(word, len, "sizeof"))
		return take_type(parser, &type) && type.value ?
			       make_number(parser, type.value, false) :
			       NULL;
	call = parse_call(parser, word, len);
	return take(parser, ")") ? call : NULL;
}

static struct expr *parse_primary(struct parser *parser)
{
	const char *text;

	if (take(parser, "-"))
		return make_binary(parser, '-', make_number(parser, 0, true),
				   parse_operand(parser));
	if (take(parser, "~"))
		return make_binary(parser, '^', make_number(parser, U64_MAX, true),
				   parse_operand(parser));
	if (take(parser, "!"))
		return make_binary(parser, OPERATOR('=', '='), make_number(parser, 0, true),
				   parse_operand(parser));
	/* A field stands for its bytes where a pointer is wanted. */
	if (take(parser, "&"))
		return parse_operand(parser);
	if (take(parser, "REC->") || take(parser, "(REC)->"))
		return parse_field(parser, EXPR_FIELD);
	if (take(parser, "("))
		return parse_parenthesis(parser);
	if (take(parser, "'")) {
		char c = *parser->at ? take_character(parser) : '\0';

		return take(parser, "'") ? make_number(parser, (u8)c, true) : NULL;
	}
	if (peek(parser) != '"')
		return parse_word(parser);
	text = take_string(parser);
	return text ? make(parser, EXPR_STRING, .text = text) : NULL;
}

static struct expr *parse_operand(struct parser *parser)
{
	struct expr *expr = ++parser->depth < MAX_DEPTH ? parse_primary(parser) : NULL;

	if (expr && expr->op == EXPR_FIELD && take(parser, "[")) {
		expr = make_binary(parser, EXPR_INDEX, expr, parse_expr(parser));
		expr = take(parser, "]") ? expr : NULL;
	}
	parser->depth--;
	return expr;
}

/* Operands joined by operators that bind at least as tightly as @least. */
static struct expr *parse_binary(struct parser *parser, int least)
{
	static const struct {
		char text[3];
		int binding;
	} operators[] = {
		{ "||", 1 }, { "&&", 2 }, { "==", 6 }, { "!=", 6 }, { "<=", 7 }, { ">=", 7 },
		{ "<<", 8 }, { ">>", 8 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "<", 7 },
		{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
	};
	struct expr *left = parse_operand(parser);

	while (left) {
		const char *start = parser->at;
		size_t i = 0;

		while (i < ARRAY_SIZE(operators) && !take(parser, operators[i].text))
			i++;
		if (i == ARRAY_SIZE(operators) || operators[i].binding < least) {
			parser->at = start;
			break;
		}
		left = make_binary(parser, OPERATOR(operators[i].text[0], operators[i].text[1]),
				   left, parse_binary(parser, operators[i].binding + 1));
	}
	return left;
}

static struct expr *parse_expr(struct parser *parser)
{
	struct expr *test = parse_binary(parser, 0), *yes, *no;

	if (!test || !take(parser, "?"))
		return test;
	if (++parser->depth >= MAX_DEPTH)
		return NULL;
	yes = peek(parser) == ':' ? test : parse_expr(parser);
	no = yes && take(parser, ":") ? parse_expr(parser) : NULL;
	parser->depth--;
	if (no && test->op == EXPR_NUMBER)
		return test->value ? yes : no;
	return no ? make(parser, EXPR_CHOICE, .is_signed = yes->is_signed && no->is_signed,
			 .a = test, .b = yes, .c = no) :
		    NULL;
}

/* The next argument. One that cannot be parsed is passed over, so that those after it still count. */
static const struct expr *next_argument(struct parser *parser)
{
	const struct expr *expr;
	const char *start;

	if (!take(parser, ","))
		return NULL;
	start = parser->at;
	parser->depth = 0;
	expr = parse_expr(parser);
	if (expr && (!peek(parser) || *parser->at == ','))
		return expr;
	parser->at = start;
	for (int depth = 0; peek(parser) && (depth > 0 || *parser->at != ',');) {
		if (*parser->at == '"') {
			take_string(parser);
			continue;
		}
		depth += !!strchr("({[", *parser->at) - !!strchr(")}]", *parser->at);
		parser->at++;
	}
	return NULL;
}

static void parse_pieces(struct parser *parser)
{
	struct event_format *format = parser->format;
	const char *text = take_string(parser);
	bool has_arguments = true;

	while (text && format->pieces.len < MAX_PIECES) {
		size_t len = strcspn(text, "%");
		struct print_piece piece = { .before = arena_strndup(&format->arena, text, len),
					     .before_len = len };

		if (!text[len]) {
			vec_push(&format->pieces, piece);
			format->printable = has_arguments;
			return;
		}
		text = conversion_parse(text + len + 1, format->long_size, &piece.spec);
		if (piece.spec.width_argument)
			piece.width = next_argument(parser);
		if (piece.spec.precision_argument)
			piece.precision = next_argument(parser);
		piece.argument = piece.spec.type == '%' ? make_number(parser, 0, false) :
							  next_argument(parser);
		has_arguments &= !!piece.argument;
		vec_push(&format->pieces, piece);
	}
	vec_free(&format->pieces);
}

static bool reads_only(const struct print_piece *piece, const struct field *field)
{
	return piece->argument && piece->argument->field == field && !piece->argument->several;
}

/* Whether @expr is a field with its bytes in reverse. */
static bool is_reversed_field(const struct expr *expr)
{
	return expr->op == EXPR_SWAP && expr_uncast(expr->a)->op == EXPR_FIELD;
}

/* How much more a run of @count pieces says than the field's plain value: 0, 1 or 2. */
static int run_worth(const struct event_format *format, const struct print_piece *run, size_t count)
{
	const struct expr *argument = expr_uncast(run->argument);
	const struct field *field = argument->field;
	bool scalar = field->kind != FIELD_ARRAY && field->kind != FIELD_BYTES;

	if (field->kind == FIELD_STRING || field->kind == FIELD_BOOL)
		return 0;
	/* "%pI4" takes the address of a field, unless that is large enough to be a pointer itself. */
	if (*run->spec.suffix && field->size < format->long_size &&
	    !conversion_is_symbol(&run->spec))
		return 2;
	if (*run->spec.suffix)
		return scalar == conversion_is_symbol(&run->spec) ? 2 : 0;
	if (!scalar)
		return argument->op == EXPR_BITMASK ? 2 : 0;
	for (size_t i = 0; i < count; i++) {
		if (run[i].spec.type == 's' || run[i].spec.type == 'c')
			return 2;
	}
	/* System calls print all of their arguments in hexadecimal, counts and descriptors too. */
	return count > 1 || ((argument->op == EXPR_FIELD || is_reversed_field(argument)) &&
			     strchr("xXop", run->spec.type) && field->kind != FIELD_POINTER &&
			     strncmp(format->name, "syscalls:", 9) != 0);
}

static void take_labels(struct field *field, const struct expr *expr)
{
	if (field->kind != FIELD_ENUM || field->labels.len || expr->op != EXPR_SYMBOLIC ||
	    expr_uncast(expr->a)->op != EXPR_FIELD)
		return;
	for (const struct expr *label = expr->b; label; label = label->b)
		vec_push(&field->labels, { label->value, label->text });
}

/* __print_array() knows the size of an item whose type is a typedef. */
static void take_item_size(struct field *field, const struct expr *expr)
{
	u64 size = expr->op == EXPR_ARRAY && expr->c->op == EXPR_NUMBER ? expr->c->value : 0;

	if (field->kind != FIELD_BYTES || (size != 2 && size != 4 && size != 8) ||
	    (field->place == FIELD_FIXED && field->size % size))
		return;
	field->kind = FIELD_ARRAY;
	field->item_size = size;
}

static void note_reversed(struct event_format *format, const struct expr *expr)
{
	struct field *field;

	if (!expr || !expr->field)
		return;
	field = &format->fields.items[expr->field - format->fields.items];
	if (is_reversed_field(expr) && field->kind <= FIELD_POINTER && expr->value <= field->size)
		field->reversed = expr->value;
	note_reversed(format, expr->a);
	note_reversed(format, expr->b);
	note_reversed(format, expr->c);
}

/* A run is pieces that read one field, with only punctuation between them, as in "%d,%d". */
static void choose_runs(struct event_format *format)
{
	const struct print_piece *pieces = format->pieces.items;
	u8 *worths = xcalloc(format->fields.len + 1, 1);

	for (size_t first = 0, end; first + 1 < format->pieces.len; first = end) {
		const struct expr *argument = pieces[first].argument;
		size_t index;
		int worth;

		end = first + 1;
		if (argument && argument->op == EXPR_ARRAY && argument->a->field)
			take_item_size(
				&format->fields.items[argument->a->field - format->fields.items],
				argument);
		if (!argument || !argument->field || argument->several)
			continue;
		while (reads_only(&pieces[end], argument->field) &&
		       strlen(pieces[end].before) <= 1 && *pieces[end].before != ' ')
			end++;
		index = argument->field - format->fields.items;
		take_labels(&format->fields.items[index], argument);
		worth = run_worth(format, &pieces[first], end - first);
		if (worth > worths[index] && !format->fields.items[index].labels.len) {
			worths[index] = worth;
			format->fields.items[index].pieces = &pieces[first];
			format->fields.items[index].nr_pieces = end - first;
		}
	}
	free(worths);
}

/* The recorder appends the labels of the enums that are printed as numbers. */
static void take_further_labels(struct parser *parser)
{
	struct event_format *format = parser->format;
	const struct expr *expr;

	for (size_t i = 0; i < format->fields.len && (expr = next_argument(parser)); i++) {
		if (expr->field && !expr->several)
			take_labels(&format->fields.items[expr->field - format->fields.items],
				    expr);
	}
}

void print_format_parse(struct event_format *format, const char *text)
{
	struct parser parser = { .format = format, .at = text };

	parse_pieces(&parser);
	if (format->printable)
		take_further_labels(&parser);
	vec_for_each(piece, &format->pieces)
		note_reversed(format, piece->argument);
	choose_runs(format);
}
