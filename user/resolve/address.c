// SPDX-License-Identifier: GPL-2.0
/* One address as a function, the functions inlined in it, and their lines. */
#include "resolve/resolver.h"

/*
 * A return address at the first byte of @next follows a call that never returns, unless it was put
 * on the stack by other means: for a signal's return, a new context or an interrupt.
 */
static bool was_planted(struct object *object, const struct symbol *next)
{
	struct call_site call;

	/* Without the kernel's code, only padding is sure not to be where an interrupt came. */
	if (object->desc.kind == OBJECT_KERNEL || object->desc.kind == OBJECT_MODULE)
		return strncmp(next->name, "__pfx_", 6) && strncmp(next->name, "__cfi_", 6);
	/* Generated code ends in its data or its padding, and hardly ever in a call. */
	if (object->desc.kind == OBJECT_JIT)
		return true;
	return object_call_before(object, next->start, &call) && call.kind == CALL_NONE;
}

static void find_caller(struct resolved_address *resolved)
{
	struct object *object = resolved->object;
	u64 addr = resolved->addr;
	const struct symbol *next;

	resolved->call = addr - 1;
	resolved->symbol = object_symbol_around(object, addr - 1, &resolved->low, &resolved->high);
	resolved->low++;
	if (addr < resolved->high)
		return;
	resolved->low = addr;
	resolved->high = addr + 1;
	next = object_symbol(object, addr);
	if (next && next != resolved->symbol && next->start == addr && was_planted(object, next)) {
		resolved->call = addr;
		resolved->symbol = next;
	}
}

static void find_source(struct resolved_address *resolved, unsigned int flags)
{
	const struct source_frame *frames = resolved->inlined;
	const struct symbol *symbol = resolved->symbol;
	bool inlines = flags & RESOLVE_INLINES && symbol;
	u64 call = resolved->call, back = resolved->addr - call;
	struct source_query query = {
		.frames = resolved->inlined,
		.limit = inlines ? RESOLVER_MAX_INLINED : 1,
		.lines = flags & RESOLVE_LINES,
		.around = { symbol ? symbol->start : call, symbol ? symbol->end : call + 1 },
	};
	size_t count;

	if (!query.lines && !inlines)
		return;
	count = object_source_around(resolved->object, call, &query);
	resolved->low = max(resolved->low, query.around.start + back);
	resolved->high = min(resolved->high, query.around.end + back);
	while (inlines && resolved->nr_inlined < count && frames[resolved->nr_inlined].inlined)
		resolved->nr_inlined++;
	if (resolved->nr_inlined < count) {
		resolved->file = frames[resolved->nr_inlined].file;
		resolved->line = frames[resolved->nr_inlined].line;
	}
}

void resolve_address(const struct map *map, u64 ip, unsigned int flags,
		     struct resolved_address *resolved)
{
	resolved->object = map ? map->object : NULL;
	resolved->symbol = NULL;
	resolved->addr = resolved->call = resolved->low = ip + (map ? map->shift : 0);
	resolved->high = resolved->low + 1;
	resolved->nr_inlined = 0;
	resolved->file = NULL;
	resolved->line = 0;
	if (!resolved->object)
		return;
	if (flags & RESOLVE_RETURN && resolved->addr)
		find_caller(resolved);
	else
		resolved->symbol = object_symbol_around(map->object, resolved->addr, &resolved->low,
							&resolved->high);
	find_source(resolved, flags);
}
