/* SPDX-License-Identifier: GPL-2.0 */
/* Where a uprobe goes: the entries of the functions that "PATH:FUNC" names. */
#ifndef PROFRING_CAPTURE_PROBES_FUNCTIONS_H
#define PROFRING_CAPTURE_PROBES_FUNCTIONS_H

#include "base/error.h"

struct functions {
	/* The program or library. */
	int fd;
	/* The FUNC within the text. */
	const char *name;
	/* In the file. Static functions, overloads and symbol versions may share a name. */
	VEC(u64) offsets;
};

/*
 * A PATH with no slash that is not in this folder is looked for in $PATH. A failure begins with
 * @what, and leaves nothing to free.
 */
int functions_find(struct functions *found, const char *what, const char *text, struct error *err);
void functions_free(struct functions *found);

#endif
