/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that the sites of profring_printk() and of a driver's debug prints call. */
#ifndef _PROFRING_PRINTK_H
#define _PROFRING_PRINTK_H

#include "site.h"

/* With the registry's lock held. */
int profring_printk_parse(struct profring_message *message,
			  const struct profring_printk_site *site);
void profring_printk_update(struct profring_printk_site *site);

void profring_printk_exit(void);

#endif /* _PROFRING_PRINTK_H */
