/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the events of modules as they come and go. */
#ifndef _PROFRING_PRODUCER_H
#define _PROFRING_PRODUCER_H

int profring_producers_init(void);
void profring_producers_exit(void);

#endif /* _PROFRING_PRODUCER_H */
