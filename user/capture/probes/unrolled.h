/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The copies of an inlined call in an unrolled loop, for all of which DWARF has one entry.
 *
 * gcc mostly marks the start of each copy with a row of the line table at the function's own name.
 * With -gno-inline-points, the row of the function's first statement serves instead.
 * LLVM marks nothing, but often gives the loop's variable a new location in each copy.
 */
#ifndef PROFRING_CAPTURE_PROBES_UNROLLED_H
#define PROFRING_CAPTURE_PROBES_UNROLLED_H

#include "capture/probes/instances.h"

/* An inlined call, or a block or a function around one. */
struct scope {
	Dwarf_Die *die;
	const struct scope *outer;
};

/*
 * Each adds to @copies those of @call that it finds. @unit has the line table, and @scope is the call's
 * own. The first also moves @call to its own start, and returns false if gcc has not marked that.
 */
bool unrolled_by_marks(struct instances *copies, struct instance *call, Dwarf_Die *unit,
		       const struct scope *scope);
void unrolled_by_guess(struct instances *copies, struct instance call, Dwarf_Die *unit,
		       const struct scope *scope);

#endif
