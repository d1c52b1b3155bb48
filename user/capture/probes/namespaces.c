// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/namespaces.h"

#include <dwarf.h>

#include "capture/probes/spelling.h"
#include "capture/probes/types.h"

/* These are part of the ABI of libstdc++ and libc++, and no program may use such names. */
static const char *const standard[] = { "__cxx11::", "_V2::", "__1::", "__ndk1::" };

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static void find_within(Dwarf_Die *scope, const char *path, int depth, struct words *found)
{
	Dwarf_Die die;

	for_each_child(&die, scope) {
		char *own;

		if (dwarf_tag(&die) != DW_TAG_namespace || depth == MAX_NESTING)
			continue;
		own = xasprintf("%s%s%s", path, dwarf_diename(&die) ?: ANONYMOUS,
				dwarf_diename(&die) ? "::" : "");
		if (dwarf_diename(&die) && die_number(&die, DW_AT_export_symbols) &&
		    !words_contain(found, own))
			vec_push(found, xstrdup(own));
		find_within(&die, own, depth + 1, found);
		free(own);
	}
}

void inline_namespaces_find(Dwarf *dwarf, struct words *found)
{
	Dwarf_Die root;

	for (Dwarf_CU *unit = NULL;
	     dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);) {
		int language = root.addr ? dwarf_srclang(&root) : 0;

		if (language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
		    language == DW_LANG_C_plus_plus_14)
			find_within(&root, "", 0, found);
	}
}

/* Whether the qualified name from @start to @end, whose last part begins at @last, is an inline namespace. */
static bool is_inline(const char *start, const char *last, const char *end,
		      const struct words *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(standard); i++) {
		if (!strncmp(last, standard[i], strlen(standard[i])))
			return true;
	}
	vec_for_each(path, found) {
		if (strlen(*path) == (size_t)(end - start) && !memcmp(*path, start, end - start))
			return true;
	}
	return false;
}

static bool has_part(const char *typed, const char *part, size_t len)
{
	for (const char *at = typed; (at = memmem(at, strlen(at), part, len)); at++) {
		if (at == typed || !is_word_char(at[-1]))
			return true;
	}
	return false;
}

bool inline_namespaces_drop(char *name, const struct words *found, const char *typed)
{
	char *whole = xstrdup(name), *to = name;
	const char *start = whole, *at = whole;
	bool changed = false;

	while (*at) {
		const char *end = at;
		bool scope;

		while (is_word_char(*end))
			end++;
		if (!strncmp(at, ANONYMOUS, strlen(ANONYMOUS)))
			end = at + strlen(ANONYMOUS) - strlen("::");
		scope = end > at && !strncmp(end, "::", 2);
		end += scope ? strlen("::") : end == at;
		if (scope && is_inline(start, at, end, found) && !has_part(typed, at, end - at))
			changed = true;
		else
			to = mempcpy(to, at, end - at);
		start = scope ? start : end;
		at = end;
	}
	*to = 0;
	free(whole);
	return changed;
}
