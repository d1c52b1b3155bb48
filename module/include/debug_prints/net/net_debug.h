/* SPDX-License-Identifier: GPL-2.0 */
/* <net/net_debug.h>, with netdev_dbg() sent to profring. */
#ifndef _PROFRING_DEBUG_NET_DEBUG_H
#define _PROFRING_DEBUG_NET_DEBUG_H

#include_next <net/net_debug.h>
#include <profring_netdev_dbg.h>

#endif /* _PROFRING_DEBUG_NET_DEBUG_H */
