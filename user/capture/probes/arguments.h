/* SPDX-License-Identifier: GPL-2.0 */
/* Where a function's arguments and its result are, by the ABI, by BTF and by DWARF. */
#ifndef PROFRING_CAPTURE_PROBES_ARGUMENTS_H
#define PROFRING_CAPTURE_PROBES_ARGUMENTS_H

#include "capture/probes/abi.h"
#include "capture/probes/locations.h"

/* Adds arg1 to arg6 and the parameters. */
void arguments_add(struct values *values, const struct call_start *start, struct strings *texts);

/* Whether LLVM may have dropped or moved @function's arguments or its result, and not said so. */
bool may_be_changed_unmarked(Dwarf_Die *function);
/* Whether LLVM knows all callers of @function, and so may change it at all. */
bool is_local_to_llvm(Dwarf_Die *function);
/* clang does so only when it optimizes. */
bool lists_all_calls(Dwarf_Die *function);

/* Fills in the type of @function's result, which may be void. False if DWARF does not say. */
bool result_type(Dwarf_Die *function, enum convention convention, struct data_type *type);

/* Adds retval and retval32. @type is NULL if it is unknown. Returns whether they have a place. */
bool result_add(struct values *values, const struct data_type *type, enum language language,
		bool kernel);

#endif
