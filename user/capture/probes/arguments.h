/* SPDX-License-Identifier: GPL-2.0 */
/* Where a function's arguments and its result are, by the ABI, by BTF and by DWARF. */
#ifndef PROFRING_CAPTURE_PROBES_ARGUMENTS_H
#define PROFRING_CAPTURE_PROBES_ARGUMENTS_H

#include "capture/probes/abi.h"
#include "capture/probes/assignments.h"
#include "capture/probes/views.h"
#include "resolve/elf/frame-rule.h"

enum convention {
	/* Only debug information can say where the arguments are. */
	CONVENTION_UNKNOWN,
	CONVENTION_C,
	CONVENTION_GO,
};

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

/* Adds arg1 to arg6 and the parameters. */
void arguments_add(struct values *values, const struct call_start *start, struct strings *texts);

/* Fills in the type of @function's result, which may be void. False if DWARF does not say. */
bool result_type(Dwarf_Die *function, enum convention convention, struct data_type *type);

/* Adds retval and retval32. @type is NULL if it is unknown. Returns whether they have a place. */
bool result_add(struct values *values, const struct data_type *type, enum language language,
		bool kernel);

#endif
