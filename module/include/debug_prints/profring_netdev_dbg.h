/* SPDX-License-Identifier: GPL-2.0 */
/* netdev_dbg() and netif_dbg(), sent to profring.  Which header defines them depends on the kernel. */
#ifndef _PROFRING_NETDEV_DBG_H
#define _PROFRING_NETDEV_DBG_H

#include <profring_debug.h>

#ifndef PROFRING_DISABLE

__PROFRING_DEFINE_DEBUG(__profring_netdev_dbg, struct net_device *, dev,
			__dynamic_netdev_dbg(log, dev, "%pV", &message),
			netdev_printk(KERN_SOH "7", dev, "%pV", &message))

#undef netdev_dbg
#define netdev_dbg(dev, fmt, ...)                                                \
	__profring_debug(__profring_netdev_dbg, PROFRING_PRINTK_NET_DEVICE, dev, \
			 __profring_wants_log(fmt, true), fmt, ##__VA_ARGS__)

#undef netif_dbg
#define netif_dbg(priv, type, dev, fmt, ...)                 \
	({                                                   \
		if (netif_msg_##type(priv))                  \
			netdev_dbg(dev, fmt, ##__VA_ARGS__); \
	})

#endif /* PROFRING_DISABLE */
#endif /* _PROFRING_NETDEV_DBG_H */
