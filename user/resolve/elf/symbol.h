/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers of symbols and of debug information give. */
#ifndef PROFRING_RESOLVE_ELF_SYMBOL_H
#define PROFRING_RESOLVE_ELF_SYMBOL_H

#include "resolve/elf/ranges.h"

struct symbol {
	/* Addresses in the object. */
	u64 start, end;
	/* As in the symbol table, so perhaps mangled. */
	const char *name;
};

/* An address that is most likely past the prologue of a function, and before its epilogue. */
static inline u64 function_body(u64 start, u64 end)
{
	return start + min((end - start) / 2, 32U);
}

struct source_frame {
	/* Inlined functions only, else NULL: one struct symbol for each, as object_symbol() has. */
	const struct symbol *inlined;
	/* NULL if unknown. Lives as long as the object. */
	const char *file;
	u32 line;
};

struct source_query {
	struct source_frame *frames;
	/* At least 1. */
	size_t limit;
	/* Without files and lines it is much cheaper, and a frame with nothing inlined is left out. */
	bool lines;
	/* Holds the address, within one symbol. Is narrowed to where the answer is the same. */
	struct range around;
};

#endif
