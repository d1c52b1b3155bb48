/* SPDX-License-Identifier: GPL-2.0 */
/* What the black box watches the kernel for: faults, forks and renames. */
#ifndef _PROFRING_WATCH_H
#define _PROFRING_WATCH_H

int profring_watch_init(void);
void profring_watch_exit(void);

#endif /* _PROFRING_WATCH_H */
