// SPDX-License-Identifier: GPL-2.0
/* Looks names up in the running kernel's BTF, kallsyms and constant strings. */
#include "capture/events/kernel-names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <unistd.h>

#include "capture/events/constant-strings.h"
#include "capture/events/enum-labels.h"
#include "capture/options/system.h"
#include "decode/trace/words.h"
#include "resolve/objects/kallsyms.h"

#define PRINT_MARK "\nprint fmt:"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define IDENTIFIER UPPER "abcdefghijklmnopqrstuvwxyz_0123456789"

void kernel_types_free(struct kernel_types *types)
{
	vec_for_each(module, &types->modules)
		btf_free(*module);
	vec_free(&types->modules);
	btf_free(types->kernel);
	kallsyms_free(&types->symbols);
}

const struct btf *kernel_types_btf(struct kernel_types *types)
{
	if (!types->has_kernel)
		types->kernel = btf_load("vmlinux", NULL);
	types->has_kernel = true;
	return types->kernel;
}

static void load_modules(struct kernel_types *types)
{
	struct words names = {};

	list_folder("/sys/kernel/btf", &names);
	vec_for_each(name, &names) {
		struct btf *module =
			strcmp(*name, "vmlinux") != 0 ? btf_load(*name, types->kernel) : NULL;

		if (module)
			vec_push(&types->modules, module);
	}
	words_free(&names);
}

typedef bool btf_lookup(const struct btf *btf, const char *name, s64 *value);

/* A format does not say which module it is from, so all that have the name must agree. */
static bool find_name(struct kernel_types *types, btf_lookup *look_up, const char *name, s64 *value)
{
	bool found = false;
	s64 own;

	if (!kernel_types_btf(types) || look_up(types->kernel, name, value))
		return types->kernel;
	if (!types->has_modules)
		load_modules(types);
	types->has_modules = true;
	vec_for_each(module, &types->modules) {
		if (!look_up(*module, name, &own))
			continue;
		if (found && own != *value)
			return false;
		*value = own;
		found = true;
	}
	return found;
}

/* A string, a character, an identifier, a number, or one byte. */
static size_t token_length(const char *at)
{
	size_t len = 1;

	if (*at != '"' && *at != '\'')
		return strspn(at, IDENTIFIER) ?: 1;
	while (at[len] && at[len] != *at)
		len += at[len] == '\\' && at[len + 1] ? 2 : 1;
	return len + !!at[len];
}

/*
 * Only what looks like a constant is worth loading BTF for: a name with a capital, or the value of
 * a label. A field is not one, nor is a call. @before is the last token's last byte.
 */
static bool may_be_constant(const char *format, const char *name, char before, char after)
{
	char *declared = xasprintf(" %s;", name);
	bool is_field = strstr(format, declared);

	free(declared);
	if (!strchr(IDENTIFIER, *name) || isdigit((u8)*name) || is_field || after == '(' ||
	    after == '[' || !strcmp(name, "REC") || !strcmp(name, "NULL"))
		return false;
	return strpbrk(name, UPPER) || (before == '{' && after == ',');
}

/* Gives the bits of the integer type @name, negated if it has a sign. */
static bool integer_bits(const struct btf *btf, const char *name, s64 *bits)
{
	struct btf_layout layout = btf_layout(btf, btf_named_type(btf, name));

	*bits = (layout.is_signed ? -8LL : 8LL) * layout.size;
	return (layout.class == BTF_INTEGER && !layout.is_char) || layout.class == BTF_POINTER;
}

/* Appends the declarations before @end, with a plain type for a dynamic array of a typedef or an enum. */
static void resolve_items(struct buffer *out, const char *at, const char *end,
			  struct kernel_types *types)
{
	for (const char *type; (type = strstr(at, "_loc ")) && type < end;) {
		const char *name = type += strlen("_loc ");
		char *word;
		s64 bits;

		buffer_add(out, at, type - at);
		name += strncmp(name, "enum ", strlen("enum ")) ? 0 : strlen("enum ");
		word = xstrndup(name, strspn(name, IDENTIFIER));
		at = type;
		if (name[strlen(word)] == '[' && !format_knows_type(word) &&
		    find_name(types, integer_bits, word, &bits)) {
			buffer_printf(out, "%c%lld", bits < 0 ? 's' : 'u', llabs(bits));
			at = name + strlen(word);
		}
		free(word);
	}
	buffer_add(out, at, end - at);
}

void format_resolve_names(struct buffer *format, struct kernel_types *types)
{
	const char *text = buffer_text(format), *at = strstr(text, PRINT_MARK);
	struct buffer resolved = {};
	char before = 0;

	if (!at)
		return;
	resolve_items(&resolved, text, at, types);
	while (*at) {
		char *token = xstrndup(at, token_length(at));
		s64 value;

		at += strlen(token);
		if (may_be_constant(text, token, before, at[strspn(at, " ")]) &&
		    find_name(types, btf_enumerator, token, &value))
			buffer_printf(&resolved, value < 0 ? "(%lld)" : "%lld", value);
		else
			buffer_puts(&resolved, token);
		if (*token != ' ')
			before = at[-1];
		free(token);
	}
	vec_free(format);
	*format = resolved;
	format_label_enums(format, types);
}

static int by_start(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare(a->start, b->start);
}

/* A symbol reaches to the next address that has one. */
static void match_symbols(struct kallsyms_table *table, const char *pattern,
			  struct address_ranges *ranges)
{
	const struct symbol *symbols = table->symbols.items;

	vec_sort(&table->symbols, by_start);
	for (size_t i = 0, next = 0; i < table->symbols.len; i++) {
		while (next < table->symbols.len && symbols[next].start <= symbols[i].start)
			next++;
		if (symbols[i].start && !fnmatch(pattern, symbols[i].name, 0))
			vec_push(ranges,
				 { symbols[i].start, next < table->symbols.len ?
							     symbols[next].start :
							     ALIGN(symbols[i].start + 1, 4096) });
	}
}

static void find_functions(const char *pattern, struct address_ranges *ranges)
{
	struct kallsyms kallsyms = {};

	kallsyms_read_running(&kallsyms);
	match_symbols(&kallsyms.kernel, pattern, ranges);
	match_symbols(&kallsyms.modules, pattern, ranges);
	kallsyms_free(&kallsyms);
}

static void find_strings(const char *event, const char *pattern, struct address_ranges *ranges)
{
	struct buffer strings = {};
	struct words events = {};
	const char *text;
	char *lines;
	u64 address;

	vec_push(&events, xstrdup(event));
	constant_strings_read(&events, &strings);
	words_free(&events);
	for (lines = buffer_text(&strings); (text = constant_string_next(&lines, &address));) {
		if (!fnmatch(pattern, text, 0))
			vec_push(ranges, { address, address + 1 });
	}
	vec_free(&strings);
}

void kernel_find_addresses(const struct field *field, const char *pattern,
			   struct address_ranges *ranges)
{
	if (field_shows_function(field))
		find_functions(pattern, ranges);
	else
		find_strings(field->format->name, pattern, ranges);
}
