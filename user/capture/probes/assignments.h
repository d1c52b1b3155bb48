/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a function assigns to a parameter. If the compiler has made no instruction of that, debug
 * information may give the new value from the very start of the call, and only the source tells.
 */
#ifndef PROFRING_CAPTURE_PROBES_ASSIGNMENTS_H
#define PROFRING_CAPTURE_PROBES_ASSIGNMENTS_H

#include <elfutils/libdw.h>

#include "base/table.h"
#include "base/vec.h"

struct known_parameter {
	/* Where libdw has its entry. */
	u64 key;
	bool unchanged;
};

struct source_text {
	/* Where libdw has the file's name. */
	u64 key;
	/* NULL if it cannot be read. */
	char *text;
	/* Where each line starts. */
	VEC(const char *) lines;
};

/* What has been read so far. It starts zeroed, and must not outlast the debug information. */
struct assignments {
	TABLE(struct known_parameter) parameters;
	TABLE(struct source_text) files;
};

/* True if the type of @parameter or the source of its @function shows that it keeps its value. */
bool parameter_is_unchanged(struct assignments *known, Dwarf_Die *parameter, Dwarf_Die *function);
void assignments_free(struct assignments *known);

/* Whether the function whose parameters or body start in @text may assign to @name. */
bool text_may_assign(const char *text, const char *name);

#endif
