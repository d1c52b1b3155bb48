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

#define NR_BODY_GUESSES 3

/*
 * Addresses of which one is most likely past the prologue of a function, and before its epilogue. A
 * compiler may put tests before the first, and any work that needs no frame behind the second.
 */
static inline u64 function_body(u64 start, u64 end, int guess)
{
	u64 size = end - start;

	return start + (guess == 0 ? min(size / 2, 32U) :
			guess == 1 ? min(size / 2, 8U) :
				     min(size / 4 * 3, 96U));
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
