// SPDX-License-Identifier: GPL-2.0
/* A typed event's description, in the text that tracefs gives for a tracepoint. */
#include <linux/ctype.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "format.h"

static const char common_fields[] =
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n";

/* Counts what does not fit, so that a first pass with no room finds the size. */
struct text {
	char *buf;
	size_t size;
	size_t length;
};

static __printf(2, 3) void put(struct text *text, const char *format, ...)
{
	size_t at = min(text->length, text->size);
	va_list args;

	va_start(args, format);
	text->length += vsnprintf(text->buf + at, text->size - at, format, args);
	va_end(args);
}

/* Types go by size and sign, since a reader does not know the producer's typedefs. */
static void put_declaration(struct text *text, const struct profring_field *field)
{
	unsigned int bits = field->size * BITS_PER_BYTE;
	char sign = field->is_signed ? 's' : 'u';

	switch (field->kind) {
	case PROFRING_KIND_BOOL:
		put(text, "bool %s", field->name);
		break;
	case PROFRING_KIND_ENUM:
		put(text, "enum %s %s", field->name, field->name);
		break;
	case PROFRING_KIND_ARRAY:
		put(text, "%c%u %s[%u]", sign, bits, field->name, field->count);
		break;
	case PROFRING_KIND_CHARS:
		put(text, "char %s[%u]", field->name, field->count);
		break;
	case PROFRING_KIND_STRING:
		put(text, "__data_loc char[] %s", field->name);
		break;
	case PROFRING_KIND_BYTES:
		put(text, "__data_loc u8[] %s", field->name);
		break;
	default:
		put(text, "%c%u %s", sign, bits, field->name);
	}
}

static void put_conversion(struct text *text, const struct profring_field *field)
{
	static const char *const lengths[] = { "hh", "h", "", "ll" };
	const char *length = lengths[ilog2(field->size)];

	if (field->kind == PROFRING_KIND_INT)
		put(text, "%%%s%c", length, field->is_signed ? 'd' : 'u');
	else if (field->kind == PROFRING_KIND_HEX)
		put(text, "0x%%%sx", length);
	else if (field->kind == PROFRING_KIND_BOOL)
		put(text, "%%d");
	else
		put(text, "%%s");
}

/* libtraceevent compares the field's bits, not its signed value. */
static void put_labels(struct text *text, const struct profring_field *field)
{
	u64 mask = GENMASK_ULL(field->size * BITS_PER_BYTE - 1, 0);

	put(text, "__print_symbolic(REC->%s", field->name);
	for (const struct profring_label *label = field->labels; label->name; label++)
		put(text, ", { %llu, \"%s\" }", label->value & mask, label->name);
	put(text, ")");
}

static void put_argument(struct text *text, const struct profring_field *field)
{
	const char *name = field->name;

	switch (field->kind) {
	case PROFRING_KIND_ENUM:
		put_labels(text, field);
		break;
	case PROFRING_KIND_ARRAY:
		put(text, "__print_array(REC->%s, %u, %u)", name, field->count, field->size);
		break;
	case PROFRING_KIND_STRING:
		put(text, "__get_str(%s)", name);
		break;
	case PROFRING_KIND_BYTES:
		put(text, "__print_hex_str(__get_dynamic_array(%s), __get_dynamic_array_len(%s))",
		    name, name);
		break;
	default:
		put(text, "REC->%s", name);
	}
}

static void put_format(struct text *text, const struct profring_event *event, u32 type)
{
	const struct profring_field *field;
	size_t offset = 0;

	put(text, "name: %s\nID: %u\nformat:\n%s\n", strchr(event->name, ':') + 1, type,
	    common_fields);
	for (field = event->fields; field->name; field++) {
		size_t size = (size_t)field->size * field->count;

		offset = ALIGN(offset, field->size);
		put(text, "\tfield:");
		put_declaration(text, field);
		put(text, ";\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
		    sizeof(struct profring_common) + offset, size,
		    field->is_signed && field->kind != PROFRING_KIND_CHARS);
		offset += size;
	}
	put(text, "\nprint fmt: \"");
	for (field = event->fields; field->name; field++) {
		put(text, "%s%s=", field == event->fields ? "" : " ", field->name);
		put_conversion(text, field);
	}
	put(text, "\"");
	for (field = event->fields; field->name; field++) {
		put(text, ", ");
		put_argument(text, field);
	}
	put(text, "\n");
}

/* Returns the format of a valid typed event, to be freed with kfree(); NULL if memory is short. */
char *profring_format_create(const struct profring_event *event, u32 type)
{
	struct text text = {};

	put_format(&text, event, type);
	text = (struct text){ kmalloc(text.length + 1, GFP_KERNEL), text.length + 1 };
	if (text.buf)
		put_format(&text, event, type);
	return text.buf;
}

/* Returns the end of the word at @at, or NULL if there is none. */
static const char *skip_word(const char *at, const char *punctuation)
{
	const char *start = at;

	while (*at && isascii(*at) && (isalnum(*at) || strchr(punctuation, *at)))
		at++;
	return at == start ? NULL : at;
}

static bool valid_field(const struct profring_field *field)
{
	for (const struct profring_label *label = field->labels; label && label->name; label++)
		if (strpbrk(label->name, "\"\\\n"))
			return false;
	return is_power_of_2(field->size) && field->size <= sizeof(u64);
}

/* Whether readers can name the event, and parse its format. */
bool profring_format_valid(const struct profring_event *event)
{
	const char *punctuation = event->fields ? "_" : "_-.";
	const char *at = event->name ? skip_word(event->name, punctuation) : NULL;

	at = at && *at == ':' ? skip_word(at + 1, punctuation) : NULL;
	if (!at || *at || at - event->name >= PROFRING_NAME_SIZE)
		return false;
	for (const struct profring_field *field = event->fields; field && field->name; field++)
		if (!valid_field(field))
			return false;
	return true;
}
