/* SPDX-License-Identifier: GPL-2.0 */
/* The list of the kernel's trace events. */
#ifndef _PROFRING_TRACEFS_H
#define _PROFRING_TRACEFS_H

/* Calls @visit with each "system:event". */
int profring_tracefs_for_each(void (*visit)(const char *name));

#endif /* _PROFRING_TRACEFS_H */
