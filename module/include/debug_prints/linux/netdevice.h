/* SPDX-License-Identifier: GPL-2.0 */
/* <linux/netdevice.h>, with netdev_dbg() sent to profring. */
#ifndef _PROFRING_DEBUG_NETDEVICE_H
#define _PROFRING_DEBUG_NETDEVICE_H

#include_next <linux/netdevice.h>
#include <profring_netdev_dbg.h>

#endif /* _PROFRING_DEBUG_NETDEVICE_H */
