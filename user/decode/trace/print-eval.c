// SPDX-License-Identifier: GPL-2.0
/* A payload in the words of its print format: the whole line, or one field. */
#include "decode/trace/print-format.h"

struct printing {
	const struct event_format *format;
	const struct sample *sample;
	const struct address_names *names;
	struct buffer *out;
	/* A value had no label, symbol or string, and went out as a number. */
	bool nameless;
	/* The words are one field's, and need not be just those that the kernel would print. */
	bool one_field;
};

const struct expr *expr_uncast(const struct expr *expr)
{
	while (expr->op == EXPR_CAST)
		expr = expr->a;
	return expr;
}

static bool apply_operator(const struct expr *expr, u64 a, u64 b, u64 *value)
{
	int order = expr->is_signed ? compare((s64)a, (s64)b) : compare(a, b);
	bool as_signed = expr->is_signed && b != U64_MAX;

	switch (expr->op) {
	case '+':
		*value = a + b;
		return true;
	case '-':
		*value = a - b;
		return true;
	case '*':
		*value = a * b;
		return true;
	case '/':
		*value = !b ? 0 : as_signed ? (u64)((s64)a / (s64)b) : a / b;
		return b;
	case '%':
		*value = !b ? 0 : as_signed ? (u64)((s64)a % (s64)b) : a % b;
		return b;
	case '&':
		*value = a & b;
		return true;
	case '|':
		*value = a | b;
		return true;
	case '^':
		*value = a ^ b;
		return true;
	case OPERATOR('<', '<'):
		*value = a << b % 64;
		return b < 64;
	case OPERATOR('>', '>'):
		*value = expr->a->is_signed ? (u64)((s64)a >> b % 64) : a >> b % 64;
		return b < 64;
	case OPERATOR('&', '&'):
		*value = a && b;
		return true;
	case OPERATOR('|', '|'):
		*value = a || b;
		return true;
	case OPERATOR('!', '='):
		*value = a != b;
		return true;
	}
	/* What is left compares: <, <=, ==, >= and >. */
	*value = order ? (char)expr->op == (order < 0 ? '<' : '>') : expr->op >> 8 == '=';
	return true;
}

static __always_inline bool item_of(const struct field *field, const struct sample *sample,
				    u64 index, u64 *value)
{
	struct field_data data;

	if (field->in_register) {
		u8 size = field->format->long_size;
		u32 offset = field->offset & -size;

		if (!sample->raw || index || (u64)offset + size > sample->raw_size)
			return false;
		*value = field_integer(
			&(struct field){ .item_size = size, .swapped = field->swapped },
			sample->raw + offset);
		return true;
	}
	if (field->place == FIELD_FIXED && field->kind != FIELD_STRING) {
		if (!sample->raw || !field_is_present(field, sample))
			return false;
		data = (struct field_data){ sample->raw + field->offset, field->size };
	} else if (!field_find(field, sample, &data)) {
		return false;
	}
	/* A string's size ends at its NUL, which may be asked for. */
	if (field->kind == FIELD_STRING && index == data.size)
		*value = 0;
	else if (index < data.size && (index + 1) * field->item_size <= data.size)
		*value = field_integer(field, data.bytes + index * field->item_size);
	else
		return false;
	return true;
}

bool expr_number(const struct expr *expr, const struct sample *sample, u64 *value)
{
	unsigned int spare = expr->value ? 64 - 8 * expr->value : 0;
	struct field_data data = {};
	u64 a = 0, b = 0;

	switch (expr->op) {
	case EXPR_NUMBER:
		*value = expr->value;
		return true;
	case EXPR_FIELD:
		return item_of(expr->field, sample, 0, value);
	case EXPR_INDEX:
		return expr_number(expr->b, sample, &b) &&
		       item_of(expr->a->field, sample, b, value);
	case EXPR_LENGTH:
		if (!field_find(expr->field, sample, &data))
			return false;
		*value = data.size;
		return true;
	case EXPR_CAST:
		if (!expr_number(expr->a, sample, &a))
			return false;
		*value = expr->is_signed ? (u64)((s64)(a << spare) >> spare) : a << spare >> spare;
		return true;
	case EXPR_SWAP:
		if (!expr_number(expr->a, sample, &a))
			return false;
		*value = reverse_bytes(a, expr->value);
		return true;
	case EXPR_CHOICE:
		return expr_number(expr->a, sample, &a) &&
		       expr_number(a ? expr->b : expr->c, sample, value);
	}
	return expr->op < EXPR_NUMBER && expr_number(expr->a, sample, &a) &&
	       expr_number(expr->b, sample, &b) && apply_operator(expr, a, b, value);
}

/* As expr_number(), with no call for the usual arguments: a field, or an item of one. */
static __always_inline bool argument_number(const struct expr *expr, const struct sample *sample,
					    u64 *value)
{
	bool indexed = expr->op == EXPR_INDEX && expr->b->op == EXPR_NUMBER;

	if (!indexed && expr->op != EXPR_FIELD)
		return expr_number(expr, sample, value);
	return item_of(indexed ? expr->a->field : expr->field, sample, indexed ? expr->b->value : 0,
		       value);
}

static bool expr_bytes(const struct expr *expr, const struct sample *sample,
		       struct field_data *data)
{
	expr = expr_uncast(expr);
	return expr->op == EXPR_FIELD && field_find(expr->field, sample, data);
}

static void put_nameless(struct printing *printing, u64 value)
{
	buffer_puts(printing->out, "0x");
	buffer_hex(printing->out, value);
	printing->nameless = true;
}

static void put_label(struct printing *printing, const struct expr *expr, u64 value)
{
	/* A label of -1 is that of an unsigned int with all of its bits set. */
	u64 mask = expr->field && expr->field->item_size < sizeof(u64) ? U32_MAX : U64_MAX;

	for (const struct expr *label = expr->b; label; label = label->b) {
		if (!((label->value ^ value) & mask))
			return buffer_puts(printing->out, label->text);
	}
	put_nameless(printing, value);
}

static void put_flags(struct printing *printing, const struct expr *expr, u64 value)
{
	const char *separator = "";

	for (const struct expr *label = expr->b; label && value; label = label->b) {
		if (!label->value || (value & label->value) != label->value)
			continue;
		buffer_puts(printing->out, separator);
		buffer_puts(printing->out, label->text);
		separator = expr->text;
		value &= ~label->value;
	}
	if (value)
		buffer_printf(printing->out, "%s0x%llx", separator, value);
}

static bool put_items(struct printing *printing, const struct expr *expr)
{
	struct field item = { .swapped = printing->format->swapped };
	struct buffer *out = printing->out;
	struct field_data data;
	u64 count, size = 1;

	if (!expr_bytes(expr->a, printing->sample, &data) ||
	    !expr_number(expr->b, printing->sample, &count) ||
	    (expr->c && !expr_number(expr->c, printing->sample, &size)) || !size || size > 8 ||
	    size & (size - 1) || count > data.size / size)
		return false;
	item.item_size = size;
	buffer_add(out, "{", !!expr->c);
	for (u64 i = 0; i < count; i++) {
		buffer_puts(out, !i ? "" : expr->text ?: ",");
		buffer_printf(out, expr->c ? "0x%llx" : "%02llx",
			      field_integer(&item, data.bytes + i * size));
	}
	buffer_add(out, "}", !!expr->c);
	return true;
}

static bool is_all_zero(const struct field_data *data)
{
	return !data->size ||
	       (!*data->bytes && !memcmp(data->bytes, data->bytes + 1, data->size - 1));
}

/* Appends the argument of a %s. */
static bool put_text(struct printing *printing, const struct expr *expr)
{
	struct conversion mask = { .suffix = "b" };
	const struct sample *sample = printing->sample;
	struct field_data data;
	const char *constant;
	u64 value;

	expr = expr_uncast(expr);
	if (expr->op == EXPR_STRING) {
		buffer_puts(printing->out, expr->text);
	} else if (expr->op == EXPR_HEX || expr->op == EXPR_ARRAY) {
		return put_items(printing, expr);
	} else if (expr->op == EXPR_CHOICE || expr->op == EXPR_SYMBOLIC || expr->op == EXPR_FLAGS) {
		if (!expr_number(expr->a, sample, &value))
			return false;
		if (expr->op == EXPR_CHOICE)
			return put_text(printing, value ? expr->b : expr->c);
		(expr->op == EXPR_FLAGS ? put_flags : put_label)(printing, expr, value);
	} else if (expr->op == EXPR_BITMASK) {
		if (!field_find(expr->field, sample, &data))
			return false;
		if (expr->value && printing->one_field && is_all_zero(&data)) {
			buffer_puts(printing->out, "none");
			return true;
		}
		mask.width = 8 * (int)data.size;
		mask.suffix[1] = expr->value && printing->one_field ? 'l' : 0;
		return conversion_bytes(&mask, data.bytes, data.size, expr->field->swapped,
					printing->out);
	} else if (expr->op == EXPR_FIELD && expr->field->kind >= FIELD_STRING) {
		if (!field_find(expr->field, sample, &data))
			return false;
		buffer_add(printing->out, data.bytes, strnlen((const char *)data.bytes, data.size));
	} else if (!expr_number(expr, sample, &value)) {
		return false;
	} else if ((constant = formats_string(printing->format->formats, value))) {
		buffer_puts(printing->out, constant);
	} else {
		put_nameless(printing, value);
	}
	return true;
}

static bool put_string(struct printing *printing, const struct conversion *spec,
		       const struct expr *expr)
{
	struct buffer text = {}, *out = printing->out;
	bool sound;

	if (!spec->width && spec->precision < 0)
		return put_text(printing, expr);
	printing->out = &text;
	sound = put_text(printing, expr);
	printing->out = out;
	conversion_string(spec, buffer_text(&text), text.len, out);
	vec_free(&text);
	return sound;
}

static bool take_size(const struct expr *expr, const struct sample *sample, int *size)
{
	u64 value;

	if (!expr || !expr_number(expr, sample, &value))
		return false;
	*size = (int)value;
	return true;
}

static bool put_piece(struct printing *printing, const struct print_piece *piece,
		      struct conversion spec)
{
	const struct expr *argument = piece->argument;
	const struct sample *sample = printing->sample;
	struct field_data data;
	u64 value;

	if (!argument || (spec.width_argument && !take_size(piece->width, sample, &spec.width)) ||
	    (spec.precision_argument && !take_size(piece->precision, sample, &spec.precision)))
		return false;
	if (spec.type == 's')
		return put_string(printing, &spec, argument);
	if (*spec.suffix && expr_bytes(argument, sample, &data) &&
	    conversion_bytes(&spec, data.bytes, data.size, printing->format->swapped,
			     printing->out))
		return true;
	if (!expr_number(argument, sample, &value))
		return false;
	if (conversion_is_symbol(&spec) &&
	    conversion_symbol(&spec, value, printing->names, printing->out))
		return true;
	printing->nameless |= *spec.suffix && !conversion_is_symbol(&spec);
	conversion_integer(&spec, value, printing->out);
	return true;
}

bool format_print(const struct event_format *format, const struct sample *sample,
		  const struct address_names *names, struct buffer *out)
{
	struct printing printing = { format, sample, names, .out = out };
	size_t start = out->len;

	if (!format->printable)
		return false;
	vec_for_each(piece, &format->pieces) {
		bool sound = true;
		u64 value = 0;

		vec_reserve(out, piece->before_len + sizeof(u64) + BARE_CONVERSION_ROOM);
		out->len = copy_words(out->items + out->len, piece->before, piece->before_len) -
			   out->items;
		if (piece->spec.bare) {
			sound = argument_number(piece->argument, sample, &value);
			out->len = conversion_bare(&piece->spec, value, out->items + out->len) -
				   out->items;
		} else if (piece->spec.type) {
			sound = put_piece(&printing, piece, piece->spec);
		}
		if (!sound) {
			out->len = start;
			return false;
		}
	}
	return true;
}

static __noinline bool put_pieces(const struct field *field, const struct sample *sample,
				  const struct address_names *names, struct buffer *out)
{
	u32 shift = min(field->shift, sample->raw_size);
	struct sample own = { .raw = sample->raw ? sample->raw + shift : NULL,
			      .raw_size = sample->raw_size - shift };
	struct printing printing = { field->format, &own, names, .out = out, .one_field = true };
	size_t start = out->len;
	bool sound = true;

	for (size_t i = 0; sound && i < field->nr_pieces; i++) {
		struct conversion spec = field->pieces[i].spec;

		/* Alone, a value needs no padding, and has to show its base. */
		if (field->nr_pieces == 1) {
			spec.width = *spec.suffix ? spec.width : 0;
			spec.alternate = true;
		}
		buffer_puts(out, i ? field->pieces[i].before : "");
		sound = put_piece(&printing, &field->pieces[i], spec);
	}
	if (!sound || printing.nameless)
		out->len = start;
	return out->len > start;
}

static bool put_reversed(const struct field *field, const struct sample *sample, struct buffer *out)
{
	u64 stored;

	if (!field->reversed || !item_of(field, sample, 0, &stored))
		return false;
	buffer_printf(out, field->kind == FIELD_POINTER ? "0x%llx" : "%llu",
		      field_shown_number(field, stored));
	return true;
}

bool field_words(const struct field *field, const struct sample *sample,
		 const struct address_names *names, struct buffer *out)
{
	const char *name;
	u64 number;

	if (!field->syscalls || !item_of(field, sample, 0, &number))
		return put_pieces(field, sample, names, out) || put_reversed(field, sample, out);
	name = syscall_name(field->syscalls, sample->user_abi == PERF_SAMPLE_REGS_ABI_32, number);
	if (name)
		buffer_puts(out, name);
	return name;
}
