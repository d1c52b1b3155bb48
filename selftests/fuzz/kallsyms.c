// SPDX-License-Identifier: GPL-2.0
/* kallsyms, read in the two steps that a report takes. */
#include "resolve/objects/kallsyms.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_kernel(struct kallsyms *kallsyms)
{
	struct kallsyms_table table;

	kallsyms_take_kernel(kallsyms, kallsyms->text, &table);
	vec_for_each(symbol, &table.symbols)
		if (symbol->start < symbol->end && kallsyms_find(&table, symbol->start) != symbol)
			abort();
	kallsyms_table_free(&table);
}

static void check_module(const struct kallsyms *kallsyms, const char *name)
{
	struct symbol_list list = {};

	kallsyms_copy_module(kallsyms, name, -kallsyms_module_base(kallsyms, name), &list);
	vec_for_each(symbol, &list.symbols)
		if (symbol->start < symbol->end && list_find(&list, symbol->start, NULL) != symbol)
			abort();
	list_free(&list);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct kallsyms kallsyms = {};
	struct reader reader;

	reader_init_memory(&reader, data, size);
	for (int step = 0; step < 2; step++) {
		kallsyms_parse(&kallsyms, &reader, !step);
		check_kernel(&kallsyms);
	}
	vec_for_each(run, &kallsyms.runs)
		check_module(&kallsyms, run->name);
	kallsyms_free(&kallsyms);
	return 0;
}
