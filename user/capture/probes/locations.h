/* SPDX-License-Identifier: GPL-2.0 */
/* Where debug information says that a parameter is at the start of a call. */
#ifndef PROFRING_CAPTURE_PROBES_LOCATIONS_H
#define PROFRING_CAPTURE_PROBES_LOCATIONS_H

#include "capture/probes/assignments.h"
#include "capture/probes/sites.h"
#include "capture/probes/views.h"
#include "resolve/elf/frame-rule.h"

enum convention {
	/* Only debug information can say where the arguments are. */
	CONVENTION_UNKNOWN,
	CONVENTION_C,
	CONVENTION_GO,
};

/* The canonical frame address at a function's first instruction. */
extern const struct frame_step cfa_at_entry;

/* The instruction at which a call begins. */
struct call_start {
	enum convention convention;
	/* The function or the inlined instance, or NULL. @addr is as DWARF has it. */
	Dwarf_Die *die;
	u64 addr;
	struct mark_view view;
	struct assignments *assignments;
	/* The canonical frame address, if it is known. */
	const struct frame_step *cfa;
	/* Without @die, a prototype in @btf, or 0. */
	const struct btf *btf;
	u32 prototype;
	/* Leave out the parameters' own names, as the sites are of different functions. */
	bool numbered_only;
	/* A compiler's copy was asked for by its symbol, so arg1 to arg6 are only its registers. */
	bool named_copy;
};

/* What debug information says of a parameter at the start of a call. */
struct description {
	/* It speaks of this very address. A single location may only hold once the prologue has run. */
	bool settled;
	/* It is from before any statement of the function. */
	bool first;
	/* The value is computed from a register, as a bool may be, and so has been passed. */
	bool computed;
};

/* Fills in the parts of @value, whose type is that of @parameter. */
struct description parameter_locate(struct value *value, Dwarf_Die *parameter,
				    const struct call_start *start, struct strings *texts);

/* Whether its location at @addr is behind a pointer, which lies in the frame or in an argument's register. */
bool parameter_is_indirect(Dwarf_Die *parameter, u64 addr, struct strings *texts);

/* As parameter_locate(), for one that Go passes on the stack. Any other may be described where it is spilled later. */
void parameter_locate_on_go_stack(struct value *value, Dwarf_Die *parameter,
				  const struct call_start *start, struct strings *texts);

/* Whether it is only ever described in memory, as LLVM does without optimization. */
bool parameter_is_in_frame(Dwarf_Die *parameter);

#endif
