/* SPDX-License-Identifier: GPL-2.0 */
/* The text of /proc/kallsyms: lines of "ADDRESS TYPE name", then "[module]" in a module. */
#ifndef PROFRING_NAMES_KALLSYMS_H
#define PROFRING_NAMES_KALLSYMS_H

#include "base/reader.h"
#include "names/list.h"

/* Neighbouring lines of one module. */
struct module_run {
	const char *name;
	size_t first, count;
};

/* A zeroed one is empty. */
struct kallsyms {
	/* The addresses that recordings anchor the kernel by; 0 if not seen, or hidden. */
	u64 text, stext;
	/* Each in the order of the file, and with no ends. */
	struct symbol_list kernel, modules;
	VEC(struct module_run) runs;
};

/* Reads to the end or, with @code_only, to _etext: data and modules follow it. Can go on later. */
void kallsyms_parse(struct kallsyms *kallsyms, struct reader *reader, bool code_only);

/* Moves what has been read of the kernel itself into @list, finished, with addresses plus @shift. */
void kallsyms_take_kernel(struct kallsyms *kallsyms, u64 shift, struct symbol_list *list);

/* Where the code of @module ("[snd_pcm]") begins, or 0 if it is not listed. */
u64 kallsyms_module_base(const struct kallsyms *kallsyms, const char *module);

/* Fills and finishes @list, whose names stay those of @kallsyms. */
void kallsyms_copy_module(const struct kallsyms *kallsyms, const char *module, u64 shift,
			  struct symbol_list *list);

void kallsyms_free(struct kallsyms *kallsyms);

#endif
