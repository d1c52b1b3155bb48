// SPDX-License-Identifier: GPL-2.0
/* Parses one event's format, as tracefs writes it. The text comes from a file, and is not trusted. */
#include <strings.h>

#include "decode/trace/print-format.h"
#include "decode/trace/probe-fields.h"

#define FORMAT_MARK "\nformat:\n"
#define PRINT_MARK "\nprint fmt:"
/* A record is under 64 KiB. */
#define MAX_OFFSET 65535
/* The largest formats name the two thousand C++ functions of a probe's glob. */
#define MAX_TEXT (4 << 20)
#define MAX_LINE 512
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define SYSCALL_ENTRY "syscalls:sys_enter_"
#define DIGITS "0123456789"

/* What a field's line declares, as in "unsigned long args[6]" or "__data_loc char[] name". */
struct declaration {
	/* Without brackets, and without the word that says where the bytes are. */
	const char *type, *name;
	bool array, pointer;
	/* 0 where the brackets are empty, or hold an expression, as in older kernels. */
	unsigned long length;
};

/* A kernel built with type tags has them in its declarations. They say nothing of the layout. */
static void drop_attributes(char *line)
{
	char *start, *end;

	while ((start = strstr(line, " __attribute__((")) && (end = strstr(start, "))"))) {
		end += strspn(end, ")");
		memmove(start, end, strlen(end) + 1);
	}
}

static bool take_word(char **text, const char *word)
{
	*text += strspn(*text, " \t");
	if (strncmp(*text, word, strlen(word)) != 0)
		return false;
	*text += strlen(word);
	return true;
}

/* Takes "LABEL123;". */
static bool take_number(char **text, const char *label, u32 *number)
{
	size_t digits = take_word(text, label) ? strspn(*text, DIGITS) : 0;

	*number = strtoul(*text, text, 10);
	return digits && digits <= 5 && take_word(text, ";");
}

static bool parse_declaration(char *text, struct field *field, struct declaration *declared)
{
	char *end = strchr(text, 0), *bracket, *rest;

	if (take_word(&text, "__data_loc "))
		field->place = FIELD_DATA_LOC;
	else if (take_word(&text, "__rel_loc "))
		field->place = FIELD_REL_LOC;
	bracket = strchr(text, '[');
	declared->array = bracket || field->place != FIELD_FIXED;
	if (bracket && end[-1] == ']') {
		declared->length = strtoul(bracket + 1, &rest, 10);
		declared->length *= *rest == ']';
		end = bracket;
	} else if (bracket && field->place != FIELD_FIXED && bracket[1] == ']') {
		bracket[0] = bracket[1] = ' ';
	}
	for (*end = 0; end > text && strchr(LETTERS DIGITS, end[-1]);)
		end--;
	if (end == text || !strspn(end, LETTERS) || text[strspn(text, LETTERS DIGITS " *")])
		return false;
	declared->type = text;
	declared->name = end;
	declared->pointer = strchr(text, '*');
	while (end > text && strchr(" *", end[-1]))
		*--end = 0;
	return *text;
}

static bool is_integer_size(unsigned int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static const char *last_word(const char *type)
{
	return strrchr(type, ' ') ? strrchr(type, ' ') + 1 : type;
}

/* The type's last word, as in "const char", is @word, and "unsigned" or "signed" is not in it. */
static bool is_plain(const struct declaration *declared, const char *word)
{
	return !declared->pointer && !strcmp(last_word(declared->type), word) &&
	       !strstr(declared->type, "signed");
}

/* The size of the declared type, or 0 if it is no integer that we know. */
static unsigned int type_size(const struct declaration *declared, unsigned int long_size)
{
	const char *word = last_word(declared->type), *bits = word + strcspn(word, DIGITS);

	if (strstr(declared->type, "long long") && !declared->pointer)
		return sizeof(u64);
	if (declared->pointer || strstr(declared->type, "long") || !strcmp(word, "cpumask_t"))
		return long_size;
	if (!strcmp(word, "char") || !strcmp(word, "bool"))
		return 1;
	if (strstr(declared->type, "short"))
		return 2;
	if (!strcmp(word, "int") || !strcmp(word, "unsigned") || !strcmp(word, "pid_t"))
		return 4;
	/* u8, __s16, __be32, uint64_t and their kin. */
	return word + strspn(word, "_usintlbe") == bits ? strtoul(bits, NULL, 10) / 8 : 0;
}

bool format_knows_type(const char *type)
{
	return type_size(&(struct declaration){ .type = type }, sizeof(long));
}

static enum field_kind array_kind(struct field *field, const struct declaration *declared)
{
	unsigned int item = declared->length ? field->size / declared->length :
					       type_size(declared, field->format->long_size);

	if (is_plain(declared, "char"))
		return FIELD_STRING;
	if (!is_integer_size(item) || (field->place == FIELD_FIXED && field->size % item))
		return FIELD_BYTES;
	field->item_size = item;
	if (item == 1 && field->place != FIELD_FIXED && !is_plain(declared, "bool") &&
	    !is_plain(declared, "s8") && !is_plain(declared, "__s8"))
		return FIELD_BYTES;
	return FIELD_ARRAY;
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
				   const struct declaration *declared)
{
	if (!is_integer_size(field->size) ||
	    (!strncmp(declared->type, "struct ", 7) && !declared->pointer))
		return FIELD_BYTES;
	field->item_size = field->size;
	if (declared->pointer) {
		field->is_signed = false;
		return FIELD_POINTER;
	}
	field->either_sign = is_plain(declared, PROBE_EITHER_SIGN);
	field->reversed = is_plain(declared, PROBE_REVERSED) ? field->size : 0;
	if (is_plain(declared, "bool") || is_plain(declared, "_Bool"))
		return FIELD_BOOL;
	if (!strncmp(declared->type, "enum ", 5))
		return FIELD_ENUM;
	return !field->is_signed && is_printed_in_hex(print, field) ? FIELD_POINTER : FIELD_INTEGER;
}

/* A system call's format calls every argument an unsigned word, and has its real type as text. */
static void narrow_argument(struct field *field, const struct declaration *declared)
{
	static const struct {
		const char *names;
		u8 size;
		bool is_signed;
	} types[] = {
		{ " umode_t old_uid_t old_gid_t ", 2, false },
		{ " unsigned u32 __u32 uid_t gid_t qid_t ", 4, false },
		{ " int s32 __s32 pid_t clockid_t timer_t key_t key_serial_t mqd_t rwf_t ", 4,
		  true },
		{ " long off_t loff_t ssize_t ", 8, true },
	};
	bool big_endian = field->swapped != (BYTE_ORDER == BIG_ENDIAN);
	bool is_unsigned = strstr(declared->type, "unsigned");
	char word[MAX_LINE + 3];

	sprintf(word, " %s ", strstr(declared->type, "enum ") ? "int" : last_word(declared->type));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		u8 size = min(types[i].size, field->size);

		if (!strstr(types[i].names, word) || (is_unsigned && size == field->size))
			continue;
		field->offset += big_endian ? field->size - size : 0;
		field->size = size;
		field->is_signed = types[i].is_signed && !is_unsigned;
		field->in_register = true;
	}
}

/* @line is "field:DECLARATION; offset:N; size:N; signed:N;". Old kernels leave out the sign. */
static bool add_field(struct event_format *format, char *line, bool common, const char *print)
{
	struct field field = { .item_size = 1, .swapped = format->swapped, .format = format };
	struct declaration declared = {};
	u32 is_signed = 0;

	if (strlen(line) > MAX_LINE || !take_word(&line, "field:"))
		return false;
	drop_attributes(line);
	if (!parse_declaration(strsep(&line, ";"), &field, &declared) || !line ||
	    !take_number(&line, "offset:", &field.offset) ||
	    !take_number(&line, "size:", &field.size) ||
	    (*line && !take_number(&line, "signed:", &is_signed)) || *line)
		return false;
	if (field.offset + field.size > MAX_OFFSET ||
	    (field.place != FIELD_FIXED && field.size != sizeof(u32)))
		return false;
	if (!field.size)
		field.place = FIELD_TRAILING;
	field.name_len = strlen(declared.name);
	field.name = arena_strndup(&format->arena, declared.name, field.name_len);
	field.is_signed = is_signed;
	field.common = common && !strncmp(field.name, "common_", 7);
	if (!strncmp(format->name, SYSCALL_ENTRY, strlen(SYSCALL_ENTRY)) && !field.is_signed &&
	    field.size == format->long_size && !(field.offset % field.size) && !common &&
	    !declared.pointer && !declared.array)
		narrow_argument(&field, &declared);
	field.kind = declared.array || !field.size ? array_kind(&field, &declared) :
						     scalar_kind(print, &field, &declared);
	vec_push(&format->fields, field);
	return true;
}

static bool parse(struct event_format *format, const char *system, char *text)
{
	char *print = strstr(text, PRINT_MARK), *name, *line;
	bool common = true;

	if (!print || !take_word(&text, "name: "))
		return false;
	*print = 0;
	print += strlen(PRINT_MARK);
	name = strsep(&text, "\n");
	if (!text || !take_word(&text, "ID: "))
		return false;
	format->id = strtoull(text, &text, 10);
	if (!take_word(&text, FORMAT_MARK))
		return false;
	line = arena_alloc(&format->arena, strlen(system) + strlen(name) + 2);
	sprintf(line, "%s:%s", system, name);
	format->name = line;
	format->digest = hash_mix(hash_bytes(text, strlen(text)), hash_bytes(print, strlen(print)));
	/* An empty line follows the common fields. */
	while ((line = strsep(&text, "\n"))) {
		common &= !!*line;
		if (*line && !add_field(format, line, common, print))
			return false;
	}
	probe_fields_mark(format);
	print_format_parse(format, print);
	return true;
}

struct event_format *format_parse(const char *system, const char *text, size_t len, bool swapped,
				  unsigned int long_size)
{
	struct event_format *format = xcalloc(1, sizeof(*format));
	char *copy = xstrndup(text, len);

	format->swapped = swapped;
	format->long_size = long_size;
	if (strlen(copy) > MAX_TEXT || !parse(format, system, copy)) {
		format_free(format);
		format = NULL;
	}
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

void format_name_syscalls(struct event_format *format, const char *arch)
{
	bool raw = !strncmp(format->name, "raw_syscalls:sys_e", 18);

	vec_for_each(field, &format->fields) {
		if (!strcmp(field->name, raw ? "id" : "__syscall_nr"))
			field->syscalls = syscall_table_for(arch);
	}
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
