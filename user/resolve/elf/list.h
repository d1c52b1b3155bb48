/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols that come one at a time, from text or from decoding. A zeroed list is empty. */
#ifndef PROFRING_RESOLVE_ELF_LIST_H
#define PROFRING_RESOLVE_ELF_LIST_H

#include "resolve/elf/symbol.h"
#include "resolve/elf/ranges.h"

struct symbol_list {
	VEC(struct symbol) symbols;
	struct arena names;
	struct ranges ranges;
};

static inline void list_add(struct symbol_list *list, u64 start, u64 end, const char *name,
			    size_t len)
{
	struct symbol symbol = { start, end, arena_strndup(&list->names, name, len) };

	vec_push(&list->symbols, symbol);
}

/* Ends the adding. Where symbols overlap, the later one wins. */
static inline void list_finish(struct symbol_list *list)
{
	ranges_of(&list->ranges, &list->symbols);
}

static inline const struct symbol *list_find(const struct symbol_list *list, u64 addr,
					     struct range *around)
{
	u32 found = ranges_find(&list->ranges, addr, around);

	return found == NOT_FOUND ? NULL : &list->symbols.items[found];
}

static inline void list_free(struct symbol_list *list)
{
	vec_free(&list->symbols);
	arena_free(&list->names);
	ranges_free(&list->ranges);
}

#endif
