// SPDX-License-Identifier: GPL-2.0
/* A JIT map. Whatever it holds, each address has the name of the last line that covers it. */
#include "resolve/objects/jit.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check(const struct symbol_list *list, const struct jit_history *history, u64 addr)
{
	const struct symbol *last = NULL;

	vec_for_each(symbol, &list->symbols)
		if (symbol->start <= addr && addr < symbol->end)
			last = symbol;
	if (list_find(list, addr, NULL) != last ||
	    jit_history_find(history, list, addr, U64_MAX) != last)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct symbol_list list = {};
	struct jit_history history = {};

	jit_map_parse((const char *)data, size, &list);
	list_finish(&list);
	jit_history_build(&history, &list);
	vec_for_each(symbol, &list.symbols) {
		check(&list, &history, symbol->start - 1);
		check(&list, &history, symbol->start);
		check(&list, &history, symbol->end - 1);
		check(&list, &history, symbol->end);
	}
	vec_free(&history.lines);
	list_free(&list);
	return 0;
}
