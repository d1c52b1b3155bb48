/* SPDX-License-Identifier: GPL-2.0 */
/* Logging the black box's last records at an oops, a panic or a SysRq. */
#ifndef _PROFRING_OOPS_H
#define _PROFRING_OOPS_H

#include <linux/types.h>

int profring_oops_init(void);
void profring_oops_exit(void);

/* With preemption off: whether this CPU is logging the box. */
bool profring_oops_is_logging(void);

#endif /* _PROFRING_OOPS_H */
