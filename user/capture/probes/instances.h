/* SPDX-License-Identifier: GPL-2.0 */
/* Where the compiler has inlined a function, and which entry of DWARF describes a function. */
#ifndef PROFRING_CAPTURE_PROBES_INSTANCES_H
#define PROFRING_CAPTURE_PROBES_INSTANCES_H

#include <elfutils/libdw.h>

#include "base/strings.h"
#include "base/table.h"
#include "capture/probes/flow.h"
#include "capture/probes/names.h"
#include "capture/probes/views.h"

/* The start of one inlined call. */
struct instance {
	/* As in struct entrance. */
	u64 addr, start;
	u32 condition;
	struct mark_view view;
	/* As in the source, and as a symbol would have it. */
	const char *name, *symbol;
	Dwarf_Die die;
	/* The variables of the function that holds it are relative to the canonical frame address. */
	bool from_cfa;
	/* How many calls of the same function start at @addr before this one. */
	u32 earlier;
	/* The parameters may not be where @die says that they are at @start. */
	bool moved;
};

struct instances {
	struct instance *items;
	size_t len, room;
	/* The compiler may have folded, merged or vectorized calls, and left no sign of some. */
	bool inexact;
	/* That compiler is LLVM, whose debug information has a wrong value now and then. */
	bool by_llvm;
	/* DWARF says that it has inlined the function, as gcc also says where it has made a copy. */
	bool abstract;
	/* Set by the caller: only whether there is a call is wanted. */
	bool one_is_enough;
};

/*
 * Adds each call once. The names are kept in @texts. Where @reader is NULL or fails, a call
 * starts at gcc's mark, or else at its lowest address.
 */
void instances_find(struct instances *found, Dwarf *dwarf, const struct code_reader *reader,
		    const struct name_pattern *pattern, struct strings *texts);

struct function_die {
	/* The address at which the function starts. */
	u64 key;
	/* Zeroed if DWARF does not describe the function. */
	Dwarf_Die die;
};

struct function_dies {
	TABLE(struct function_die) by_start;
};

/* Fills in the entries of all the @wanted functions in one pass. @dwarf may be NULL. */
void function_dies_find(struct function_dies *wanted, Dwarf *dwarf);

/* Finds the kernel's function @name at *@start, and moves that to where @die has it begin. */
bool function_die(Dwarf *dwarf, const char *name, u64 *start, Dwarf_Die *die);

bool has_cfa_frame_base(Dwarf_Die *function);

#endif
