/* SPDX-License-Identifier: GPL-2.0 */
/* Names for the addresses of the black box's records that have no site of their own. */
#ifndef _PROFRING_ADDRESSES_H
#define _PROFRING_ADDRESSES_H

int profring_addresses_init(void);
void profring_addresses_exit(void);

#endif /* _PROFRING_ADDRESSES_H */
