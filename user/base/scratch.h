/* SPDX-License-Identifier: GPL-2.0 */
/* Files with no name, for what does not fit in memory. */
#ifndef PROFRING_BASE_SCRATCH_H
#define PROFRING_BASE_SCRATCH_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static inline const char *scratch_folder(void)
{
	return secure_getenv("TMPDIR") ?: P_tmpdir;
}

/* A descriptor, or -1 with errno set. */
static inline int scratch_open(void)
{
	return open(scratch_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

#endif
