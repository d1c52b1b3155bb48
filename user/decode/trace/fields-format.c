// SPDX-License-Identifier: GPL-2.0
/*
 * One event's format. libtraceevent trusts its input, which here comes from a file, so it is given
 * only the lines that describe fields, and only once they are seen to have tracefs's shape.
 */
#include <regex.h>
#include <strings.h>
#include <traceevent/event-parse.h>

#include "decode/trace/print-format.h"

#define FORMAT_MARK "\nformat:\n"
#define PRINT_MARK "\nprint fmt:"
/* A record is under 64 KiB. */
#define MAX_OFFSET 65535
/* The kernel's largest formats are a tenth of this. */
#define MAX_TEXT (256 << 10)
#define MAX_LINE 512

#define WORD "[A-Za-z_][A-Za-z0-9_]*"
#define TYPE WORD "( " WORD ")*( ?\\*( ?const)?)*"
#define FIXED TYPE " *[ *]" WORD "(\\[([A-Za-z0-9_(][A-Za-z0-9_ ()*/+-]*)?\\])?"
#define LOCATED "__(data|rel)_loc " TYPE " ?\\[\\] " WORD
#define NUMBER "[0-9]{1,5};"
#define FIELD_LINE                                                                         \
	"^[ \t]*field: ?(" FIXED "|" LOCATED ");[ \t]*offset:" NUMBER "[ \t]*size:" NUMBER \
	"([ \t]*signed:[01];)?$"

/* A kernel built with type tags has them in its declarations. They say nothing of the layout. */
static void drop_attributes(char *line)
{
	char *start, *end;

	while ((start = strstr(line, " __attribute__((")) && (end = strstr(start, "))"))) {
		end += strspn(end, ")");
		memmove(start, end, strlen(end) + 1);
	}
}

static bool is_field_line(const regex_t *shape, char *line)
{
	if (strlen(line) > MAX_LINE)
		return false;
	drop_attributes(line);
	return !regexec(shape, line, 0, NULL, 0);
}

/* Checks the fields' lines, and writes the layout that libtraceevent is to see. */
static bool copy_layout(char *lines, struct buffer *out)
{
	bool common = true;
	regex_t shape;
	char *line;

	if (regcomp(&shape, FIELD_LINE, REG_EXTENDED | REG_NOSUB))
		return false;
	while ((line = strsep(&lines, "\n"))) {
		if (!*line && common) {
			buffer_putc(out, '\n');
			common = false;
		} else if (*line) {
			if (!is_field_line(&shape, line))
				break;
			buffer_printf(out, "%s\n", line);
		}
	}
	regfree(&shape);
	buffer_puts(out, common ? "\n\n" : "\n");
	return !line;
}

static const char *keep(struct event_format *format, const char *text)
{
	return arena_strndup(&format->arena, text, strlen(text));
}

/* Takes the name, the id and the fields' layout from @text. Returns its print format, or NULL. */
static const char *split(struct event_format *format, const char *system, char *text,
			 struct buffer *layout)
{
	char *print = strstr(text, PRINT_MARK), *name;

	if (!print || strlen(text) > MAX_TEXT || strncmp(text, "name: ", 6))
		return NULL;
	*print = 0;
	name = strsep(&text, "\n") + 6;
	if (!text || strncmp(text, "ID: ", 4))
		return NULL;
	format->id = strtoull(text + 4, &text, 10);
	if (strncmp(text, FORMAT_MARK, strlen(FORMAT_MARK)) != 0)
		return NULL;

	name = xasprintf("%s:%s", system, name);
	format->name = keep(format, name);
	free(name);
	buffer_puts(layout, "name: event\nID: 1\nformat:\n");
	if (!copy_layout(text + strlen(FORMAT_MARK), layout))
		return NULL;
	buffer_puts(layout, "print fmt: \"\"\n");
	return print + strlen(PRINT_MARK);
}

static bool is_integer_size(unsigned int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/*
 * The type's last word, as in "const char[16]", is @word, and "unsigned" or "signed" is not in it.
 */
static bool is_plain(const char *type, const char *word)
{
	size_t end = strcspn(type, "["), len = strlen(word);

	return end >= len && !strncmp(type + end - len, word, len) &&
	       (end == len || type[end - len - 1] == ' ') && !strstr(type, "signed");
}

static enum field_kind array_kind(struct field *field, const struct tep_format_field *from)
{
	unsigned int item = from->elementsize;

	if (is_plain(from->type, "char"))
		return FIELD_STRING;
	/* Older kernels give the length as an expression, which libtraceevent cannot evaluate. */
	if (!is_integer_size(item) || (field->place == FIELD_FIXED && field->size % item))
		return FIELD_BYTES;
	field->item_size = item;
	return item == 1 && field->place != FIELD_FIXED ? FIELD_BYTES : FIELD_ARRAY;
}

/* Whether the print format has "NAME=0x%", or the field is the address of a kprobe or uprobe. */
static bool is_printed_in_hex(const char *print, const struct field *field)
{
	size_t len = strlen(field->name);

	for (const char *at = print; (at = strstr(at, "=0x%")); at++) {
		if ((size_t)(at - print) > len && !memcmp(at - len, field->name, len) &&
		    strchr(" \"", at[-1 - (ptrdiff_t)len]))
			return true;
	}
	return !strncmp(field->name, "__probe_", 8);
}

static enum field_kind scalar_kind(const char *print, struct field *field,
				   const struct tep_format_field *from)
{
	if (!is_integer_size(field->size) ||
	    (!strncmp(from->type, "struct ", 7) && !(from->flags & TEP_FIELD_IS_POINTER)))
		return FIELD_BYTES;
	field->item_size = field->size;
	if (from->flags & TEP_FIELD_IS_POINTER) {
		field->is_signed = false;
		return FIELD_POINTER;
	}
	if (is_plain(from->type, "bool") || is_plain(from->type, "_Bool"))
		return FIELD_BOOL;
	if (!strncmp(from->type, "enum ", 5))
		return FIELD_ENUM;
	return !field->is_signed && is_printed_in_hex(print, field) ? FIELD_POINTER : FIELD_INTEGER;
}

static bool add_field(struct event_format *format, const struct tep_format_field *from, bool common,
		      const char *print)
{
	struct field field = {
		.name = keep(format, from->name),
		.name_len = strlen(from->name),
		.offset = from->offset,
		.size = from->size,
		.item_size = 1,
		.is_signed = from->flags & TEP_FIELD_IS_SIGNED,
		.common = common,
		.swapped = format->swapped,
		.format = format,
	};
	bool array = from->flags & TEP_FIELD_IS_ARRAY;

	/* Not every version of libtraceevent flags a location that has no brackets. */
	if (!strncmp(from->type, "__data_loc", 10))
		field.place = FIELD_DATA_LOC;
	else if (!strncmp(from->type, "__rel_loc", 9))
		field.place = FIELD_REL_LOC;
	else if (!field.size)
		field.place = FIELD_TRAILING;
	if (field.offset + field.size > MAX_OFFSET ||
	    (field.place >= FIELD_DATA_LOC && field.size != sizeof(u32)))
		return false;

	field.kind = array || field.place != FIELD_FIXED ? array_kind(&field, from) :
							   scalar_kind(print, &field, from);
	vec_push(&format->fields, field);
	return true;
}

static bool add_fields(struct event_format *format, const struct tep_event *event,
		       const char *print)
{
	const struct tep_format_field *from;
	bool sound = true;

	for (from = event->format.common_fields; sound && from; from = from->next)
		sound = add_field(format, from, !strncmp(from->name, "common_", 7), print);
	for (from = event->format.fields; sound && from; from = from->next)
		sound = add_field(format, from, false, print);
	return sound;
}

static struct tep_event *parse_layout(const struct event_format *format, struct buffer *layout)
{
	/* libtraceevent's tokenizer keeps its place in variables of its own. */
	static pthread_mutex_t tokenizer;
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;

	if (tep) {
		tep_set_long_size(tep, format->long_size);
		tep_set_file_bigendian(tep, tep_is_bigendian() != format->swapped);
		pthread_mutex_lock(&tokenizer);
		if (tep_parse_format(tep, &event, buffer_text(layout), layout->len, "system")) {
			tep_free(tep);
			event = NULL;
		}
		pthread_mutex_unlock(&tokenizer);
	}
	return event;
}

struct event_format *format_parse(const char *system, const char *text, size_t len, bool swapped,
				  unsigned int long_size)
{
	struct event_format *format = xcalloc(1, sizeof(*format));
	char *copy = xstrndup(text, len);
	struct buffer layout = {};
	struct tep_event *event;
	const char *print;

	format->swapped = swapped;
	format->long_size = long_size;
	print = split(format, system, copy, &layout);
	event = print ? parse_layout(format, &layout) : NULL;
	if (event && add_fields(format, event, print)) {
		print_format_parse(format, print);
	} else {
		format_free(format);
		format = NULL;
	}
	vec_free(&layout);
	if (event)
		tep_free(event->tep);
	free(copy);
	return format;
}

void format_free(struct event_format *format)
{
	if (!format)
		return;
	vec_for_each(field, &format->fields)
		vec_free(&field->labels);
	vec_free(&format->fields);
	vec_free(&format->pieces);
	arena_free(&format->arena);
	free(format);
}

const struct field *format_field(const struct event_format *format, const char *name)
{
	const struct field *near = NULL;

	vec_for_each(field, &format->fields) {
		if (!strcmp(field->name, name))
			return field;
		if (!near && !strcasecmp(field->name, name))
			near = field;
	}
	return near;
}
