/* SPDX-License-Identifier: GPL-2.0 */
/*
 * gcc's location views. Several statements may lie at one address, and a view numbers each row of the
 * line table there. A location list has the views at which each of its entries begins and ends.
 */
#ifndef PROFRING_CAPTURE_PROBES_VIEWS_H
#define PROFRING_CAPTURE_PROBES_VIEWS_H

#include <elfutils/libdw.h>

#include "base/types.h"

/* Where gcc has marked the start of an inlined call, within that address. */
struct mark_view {
	bool known;
	u32 view;
	/* No statement of the call ends at the address, so what holds at its end held at the mark. */
	bool at_first_statement;
	/* The bytes of padding before the address. A list may have that address for the same place. */
	u32 padding;
};

/*
 * Finds the location of @variable at the @view of @addr, or gives a *@count of 0 if it has none.
 * False if there are no views to go by.
 */
bool location_at_view(Dwarf_Die *variable, u64 addr, struct mark_view view, Dwarf_Op **ops,
		      size_t *count);

#endif
