// SPDX-License-Identifier: GPL-2.0
/* kallsyms, read in the two steps that a report takes. */
#include "names/kallsyms.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_and_free(struct symbol_list *list)
{
	vec_for_each(symbol, &list->symbols) {
		const struct symbol *found = list_find(list, symbol->start);

		if (symbol->start < symbol->end && found != symbol)
			abort();
	}
	list_free(list);
	*list = (struct symbol_list){};
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct kallsyms kallsyms = {};
	struct symbol_list list = {};
	struct reader reader;

	reader_init_memory(&reader, data, size);
	for (int step = 0; step < 2; step++) {
		kallsyms_parse(&kallsyms, &reader, !step);
		kallsyms_take_kernel(&kallsyms, kallsyms.text, &list);
		check_and_free(&list);
	}
	vec_for_each(run, &kallsyms.runs) {
		kallsyms_copy_module(&kallsyms, run->name,
				     -kallsyms_module_base(&kallsyms, run->name), &list);
		check_and_free(&list);
	}
	kallsyms_free(&kallsyms);
	return 0;
}
