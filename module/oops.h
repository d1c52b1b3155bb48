/* SPDX-License-Identifier: GPL-2.0 */
/* Logging the black box's last records at an oops or a panic. */
#ifndef _PROFRING_OOPS_H
#define _PROFRING_OOPS_H

int profring_oops_init(void);
void profring_oops_exit(void);

#endif /* _PROFRING_OOPS_H */
