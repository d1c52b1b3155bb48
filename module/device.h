/* SPDX-License-Identifier: GPL-2.0 */
/* Registering /dev/profring. */
#ifndef _PROFRING_DEVICE_H
#define _PROFRING_DEVICE_H

int profring_device_init(void);
void profring_device_exit(void);

#endif /* _PROFRING_DEVICE_H */
