/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that loaded drivers can print, and the file through which a user switches them. */
#ifndef _PROFRING_PRINTK_LINES_H
#define _PROFRING_PRINTK_LINES_H

#include <linux/profring.h>

int profring_printk_lines_init(void);
void profring_printk_lines_exit(void);

/* With the registry's lock held. */
void profring_printk_lines_add(struct profring_printk_table *table);
void profring_printk_lines_remove(struct profring_printk_table *table);

#endif /* _PROFRING_PRINTK_LINES_H */
