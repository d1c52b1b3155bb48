// SPDX-License-Identifier: GPL-2.0
/* Reading a function's source, in C, C++, Rust or Go, as far as its tokens. */
#include "capture/probes/assignments.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/no-memory.h"
#include "capture/probes/spelling.h"
#include "capture/probes/types.h"
#include "resolve/elf/image.h"

#define MAX_SOURCE_SIZE (64 << 20)

struct token {
	const char *text;
	size_t len;
};

static const char *skip_blanks(const char *at)
{
	for (;;) {
		at += strspn(at, " \t\r\n");
		if (!strncmp(at, "//", 2))
			at = strchrnul(at, '\n');
		else if (!strncmp(at, "/*", 2))
			at = strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : strchr(at, 0);
		else
			return at;
	}
}

/* The token after @before. At the end of the text it is empty. */
static struct token next_token(struct token before)
{
	static const char *const long_signs[] = { "<<=", ">>=", "&^=", "->", "::",
						  "++",	 "--",	"&&",  ".." };
	const char *at = skip_blanks(before.text + before.len);
	size_t len = 0;

	while (is_word_char(at[len]))
		len++;
	/* Rust has a lone quote before a lifetime. */
	if (*at == '"' || (*at == '\'' && at[1] && (at[1] == '\\' || at[2] == '\''))) {
		for (len = 1; at[len] && at[len] != *at; len++)
			len += at[len] == '\\' && at[len + 1];
		len += !!at[len];
	}
	for (size_t i = 0; !len && i < ARRAY_SIZE(long_signs); i++)
		len = strncmp(at, long_signs[i], strlen(long_signs[i])) ? 0 : strlen(long_signs[i]);
	if (!len && *at)
		len = strchr("+-*/%&|^=!<>:", *at) && at[1] == '=' ? 2 : 1;
	return (struct token){ at, len };
}

/* Whether @token is one of the @words, which have blanks between them. */
static bool is_one_of(struct token token, const char *words)
{
	for (size_t len; (len = strcspn(words, " ")); words += len + !!words[len]) {
		if (len == token.len && !strncmp(words, token.text, len))
			return true;
	}
	return false;
}

/* As in Go's "a, b = b, a". */
static bool starts_list_of_targets(struct token next)
{
	while (is_one_of(next, ",") && is_word_char(*(next = next_token(next)).text))
		next = next_token(next);
	return is_one_of(next, "= :=");
}

/* @before has the two tokens that precede @name, the nearer one first. */
static bool is_assigned(const struct token before[2], struct token name, bool swapping)
{
	struct token next = next_token(name);
	bool member = false,
	     follows_value = is_word_char(*before[1].text) || is_one_of(before[1], ") ]");

	if (is_one_of(before[0], ". -> ::"))
		return false;
	for (; is_one_of(next, "."); member = true)
		next = next_token(next_token(next));
	if (is_one_of(next, "-> ["))
		return false;
	if (is_one_of(next, "++ --") || is_one_of(before[0], "++ -- mut") ||
	    (is_one_of(before[0], "&") && !follows_value) || (swapping && !member))
		return true;
	return !is_one_of(before[0], "*") &&
	       (is_one_of(next, "+= -= *= /= %= &= |= ^= <<= >>= &^=") ||
		starts_list_of_targets(next));
}

bool text_may_assign(const char *text, const char *name)
{
	struct token token = { text, 0 }, before[2] = { token, token };
	bool named = false, swapping = false;
	int depth = 0;

	while ((token = next_token(token)).len) {
		bool is_name = is_one_of(token, name);

		/* Its declaration may have a default value. */
		if (is_name &&
		    (named ? is_assigned(before, token, swapping) : is_one_of(before[0], "mut")))
			return true;
		named |= is_name;
		/* The source is not that of the program. */
		if (!named && memchr(text, '\n', token.text - text))
			return true;
		swapping = is_one_of(token, "swap SWAP exchange tie do_div") ||
			   (swapping && !is_one_of(token, ")"));
		depth += named ? is_one_of(token, "{") - is_one_of(token, "}") : 0;
		/* Braces may also be those of a member's initializer, or of Go's interface{}. */
		if (named && is_one_of(token, "}") && depth <= 0 &&
		    !is_one_of(next_token(token), ", { )"))
			return false;
		before[1] = before[0];
		before[0] = token;
	}
	return true;
}

static void read_source(struct source_text *file, const char *path)
{
	struct stat info;
	int fd = open_regular(AT_FDCWD, path, &info);
	undo_if_no_memory(undo_open, &fd);

	if (fd < 0)
		return;
	file->text = info.st_size <= MAX_SOURCE_SIZE ? xcalloc(info.st_size + 1, 1) : NULL;
	if (file->text && read(fd, file->text, info.st_size) == info.st_size) {
		for (const char *at = file->text; *at; at += !!*at) {
			vec_push(&file->lines, at);
			at = strchrnul(at, '\n');
		}
	}
	close(fd);
}

/* dwarf_decl_file() takes the number 0 for no file, though in DWARF 5 that is the unit's own. */
static const char *file_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

/* The source from the line on which @parameter is declared, or NULL. */
static const char *source_of(struct assignments *known, Dwarf_Die *parameter, Dwarf_Die *function)
{
	const char *name = file_of(parameter) ?: file_of(function), *folder = NULL;
	u64 line = die_number(parameter, DW_AT_decl_line), key = (uintptr_t)name;
	struct source_text *file = table_find(&known->files, &key);
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	char *path;

	if (!name)
		return NULL;
	if (!file) {
		if (*name != '/' && dwarf_diecu(parameter, &unit, NULL, NULL))
			folder = dwarf_formstring(
				dwarf_attr_integrate(&unit, DW_AT_comp_dir, &attribute));
		file = table_add(&known->files, &key);
		path = xasprintf("%s%s%s", folder ?: "", folder ? "/" : "", name);
		read_source(file, path);
		free(path);
	}
	return line && line <= file->lines.len ? file->lines.items[line - 1] : NULL;
}

static bool has_fixed_type(Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	return die_number(parameter, DW_AT_artificial) ||
	       (dwarf_formref_die(dwarf_attr_integrate(parameter, DW_AT_type, &attribute), &type) &&
		(dwarf_tag(&type) == DW_TAG_const_type ||
		 dwarf_tag(&type) == DW_TAG_reference_type ||
		 dwarf_tag(&type) == DW_TAG_rvalue_reference_type));
}

bool parameter_is_unchanged(struct assignments *known, Dwarf_Die *parameter, Dwarf_Die *function)
{
	u64 key = (uintptr_t)parameter->addr;
	struct known_parameter *answer = table_find(&known->parameters, &key);
	const char *name = dwarf_diename(parameter), *text;

	if (answer)
		return answer->unchanged;
	answer = table_add(&known->parameters, &key);
	answer->unchanged =
		!name || has_fixed_type(parameter) ||
		((text = source_of(known, parameter, function)) && !text_may_assign(text, name));
	return answer->unchanged;
}

void assignments_free(struct assignments *known)
{
	table_for_each(file, &known->files) {
		free(file->text);
		vec_free(&file->lines);
	}
	table_free(&known->files);
	table_free(&known->parameters);
}
