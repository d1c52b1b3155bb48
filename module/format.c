// SPDX-License-Identifier: GPL-2.0
/* The description of a typed event or a direct tracepoint, in the text that tracefs gives. */
#include <linux/ctype.h>
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "format.h"
#include "text.h"

static const char common_fields[] =
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n";

/* Types go by size and sign, since a reader does not know the producer's typedefs. */
static void put_declaration(struct profring_text *text, const struct profring_field *field)
{
	unsigned int bits = field->size * BITS_PER_BYTE;
	char sign = field->is_signed ? 's' : 'u';

	switch (field->kind) {
	case PROFRING_KIND_BOOL:
		profring_put(text, "bool %s", field->name);
		break;
	case PROFRING_KIND_ENUM:
		profring_put(text, "enum %s %s", field->name, field->name);
		break;
	case PROFRING_KIND_ARRAY:
		profring_put(text, "%c%u %s[%u]", sign, bits, field->name, field->count);
		break;
	case PROFRING_KIND_CHARS:
		profring_put(text, "char %s[%u]", field->name, field->count);
		break;
	case PROFRING_KIND_STRING:
		profring_put(text, "__data_loc char[] %s", field->name);
		break;
	case PROFRING_KIND_BYTES:
		profring_put(text, "__data_loc u8[] %s", field->name);
		break;
	default:
		profring_put(text, "%c%u %s", sign, bits, field->name);
	}
}

static void put_conversion(struct profring_text *text, const struct profring_field *field)
{
	static const char *const lengths[] = { "hh", "h", "", "ll" };
	const char *length = lengths[ilog2(field->size)];

	if (field->kind == PROFRING_KIND_INT)
		profring_put(text, "%%%s%c", length, field->is_signed ? 'd' : 'u');
	else if (field->kind == PROFRING_KIND_HEX)
		profring_put(text, "0x%%%sx", length);
	else if (field->kind == PROFRING_KIND_BOOL)
		profring_put(text, "%%d");
	else
		profring_put(text, "%%s");
}

/* libtraceevent compares the field's bits, not its signed value. */
static void put_labels(struct profring_text *text, const struct profring_field *field)
{
	u64 mask = GENMASK_ULL(field->size * BITS_PER_BYTE - 1, 0);

	profring_put(text, "__print_symbolic(REC->%s", field->name);
	for (const struct profring_label *label = field->labels; label->name; label++)
		profring_put(text, ", { %llu, \"%s\" }", label->value & mask, label->name);
	profring_put(text, ")");
}

static void put_argument(struct profring_text *text, const struct profring_field *field)
{
	const char *name = field->name;

	switch (field->kind) {
	case PROFRING_KIND_ENUM:
		put_labels(text, field);
		break;
	case PROFRING_KIND_ARRAY:
		profring_put(text, "__print_array(REC->%s, %u, %u)", name, field->count,
			     field->size);
		break;
	case PROFRING_KIND_STRING:
		profring_put(text, "__get_str(%s)", name);
		break;
	case PROFRING_KIND_BYTES:
		profring_put(
			text,
			"__print_hex_str(__get_dynamic_array(%s), __get_dynamic_array_len(%s))",
			name, name);
		break;
	default:
		profring_put(text, "REC->%s", name);
	}
}

static void put_format(struct profring_text *text, const struct profring_event *event, u32 type)
{
	const struct profring_field *field;
	size_t offset = 0;

	profring_put(text, "name: %s\nID: %u\nformat:\n%s\n", strchr(event->name, ':') + 1, type,
		     common_fields);
	for (field = event->fields; field->name; field++) {
		size_t size = (size_t)field->size * field->count;

		offset = ALIGN(offset, field->size);
		profring_put(text, "\tfield:");
		put_declaration(text, field);
		profring_put(text, ";\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
			     sizeof(struct profring_common) + offset, size,
			     field->is_signed && field->kind != PROFRING_KIND_CHARS);
		offset += size;
	}
	profring_put(text, "\nprint fmt: \"");
	for (field = event->fields; field->name; field++) {
		profring_put(text, "%s%s=", field == event->fields ? "" : " ", field->name);
		put_conversion(text, field);
	}
	profring_put(text, "\"");
	for (field = event->fields; field->name; field++) {
		profring_put(text, ", ");
		put_argument(text, field);
	}
	profring_put(text, "\n");
}

/* Returns the format of a valid typed event, to be freed with kfree(); NULL if memory is short. */
char *profring_format_create(const struct profring_event *event, u32 type)
{
	struct profring_text text = {};

	put_format(&text, event, type);
	text = (struct profring_text){ kmalloc(text.length + 1, GFP_KERNEL), text.length + 1 };
	if (text.buf)
		put_format(&text, event, type);
	return text.buf;
}

/* An array's length may be the name of an enum, which a reader would not know. */
static void put_call_declaration(struct profring_text *text, const struct trace_event_fields *field)
{
	const char *bracket = strchr(field->type, '[');
	unsigned int count;

	if (!bracket || bracket[1] == ']')
		return profring_put(text, "%s %s", field->type, field->name);
	if (sscanf(bracket, "[%u]", &count) != 1 ||
	    bracket[1 + strspn(bracket + 1, "0123456789")] != ']')
		count = field->size / field->align;
	profring_put(text, "%.*s %s[%u]", (int)(bracket - field->type), field->type, field->name,
		     count);
}

static void put_call(struct profring_text *text, struct trace_event_call *call, u32 type)
{
	const struct trace_event_fields *field = call->class->fields_array;
	unsigned int offset = PROFRING_TRACEPOINT_OFFSET;

	profring_put(text, "name: %s\nID: %u\nformat:\n%s\n", trace_event_name(call), type,
		     common_fields);
	for (; field && field->type && field->type != TRACE_FUNCTION_TYPE; field++) {
		offset = ALIGN(offset, field->align);
		profring_put(text, "\tfield:");
		put_call_declaration(text, field);
		profring_put(text, ";\toffset:%u;\tsize:%d;\tsigned:%d;\n", offset, field->size,
			     !!field->is_signed);
		offset += field->size;
	}
	profring_put(text, "\nprint fmt: %s\n", call->print_fmt);
}

/* As profring_format_create(), for a tracepoint.  Its "ID:" is @type, and not the kernel's. */
char *profring_format_of_call(struct trace_event_call *call, u32 type)
{
	struct profring_text text = {};

	put_call(&text, call, type);
	text = (struct profring_text){ kmalloc(text.length + 1, GFP_KERNEL), text.length + 1 };
	if (text.buf)
		put_call(&text, call, type);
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

static void free_labels(const struct profring_label *labels)
{
	for (const struct profring_label *label = labels; label && label->name; label++)
		kfree(label->name);
	kfree(labels);
}

void profring_fields_free(const struct profring_field *fields)
{
	for (const struct profring_field *field = fields; field && field->name; field++) {
		free_labels(field->labels);
		kfree(field->name);
	}
	kfree(fields);
}

static struct profring_label *copy_labels(const struct profring_label *from)
{
	struct profring_label *labels;
	size_t count = 0;

	while (from[count].name)
		count++;
	labels = kcalloc(count + 1, sizeof(*labels), GFP_KERNEL);
	for (size_t i = 0; labels && i < count; i++) {
		labels[i].value = from[i].value;
		labels[i].name = kstrdup(from[i].name, GFP_KERNEL);
		if (!labels[i].name) {
			free_labels(labels);
			return NULL;
		}
	}
	return labels;
}

/* Returns a copy that outlives the producer; NULL if memory is short. */
struct profring_field *profring_fields_copy(const struct profring_field *from)
{
	struct profring_field *fields;
	size_t count = 0;

	while (from[count].name)
		count++;
	fields = kcalloc(count + 1, sizeof(*fields), GFP_KERNEL);
	for (size_t i = 0; fields && i < count; i++) {
		struct profring_field *field = &fields[i];

		*field = from[i];
		field->name = kstrdup(from[i].name, GFP_KERNEL);
		if (field->name && from[i].labels)
			field->labels = copy_labels(from[i].labels);
		if (!field->name || (from[i].labels && !field->labels)) {
			profring_fields_free(fields);
			return NULL;
		}
	}
	return fields;
}
