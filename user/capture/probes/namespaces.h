/* SPDX-License-Identifier: GPL-2.0 */
/* C++'s inline namespaces, which symbols have in their names and the source leaves out. */
#ifndef PROFRING_CAPTURE_PROBES_NAMESPACES_H
#define PROFRING_CAPTURE_PROBES_NAMESPACES_H

#include <elfutils/libdw.h>

#include "base/parse.h"

/* Adds those that @dwarf, which may be NULL, describes to @found, as "shop::v1::". */
void inline_namespaces_find(Dwarf *dwarf, struct words *found);

/*
 * Takes those in @found and the standard libraries' own out of @name, unless @typed has them.
 * Returns whether @name has changed.
 */
bool inline_namespaces_drop(char *name, const struct words *found, const char *typed);

#endif
