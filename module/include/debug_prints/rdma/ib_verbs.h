/* SPDX-License-Identifier: GPL-2.0 */
/* <rdma/ib_verbs.h>, with ibdev_dbg() sent to profring. */
#ifndef _PROFRING_DEBUG_IB_VERBS_H
#define _PROFRING_DEBUG_IB_VERBS_H

#include_next <rdma/ib_verbs.h>
#include <profring_debug.h>

#ifndef PROFRING_DISABLE

__PROFRING_DEFINE_DEBUG(__profring_ibdev_dbg, struct ib_device *, dev ? &dev->dev : NULL,
			__dynamic_ibdev_dbg(log, dev, "%pV", &message), (void)0)

#define __profring_ibdev_dbg_if(condition, dev, fmt, ...)                      \
	__profring_debug(__profring_ibdev_dbg, PROFRING_PRINTK_IB_DEVICE, dev, \
			 __profring_wants_log(fmt, condition), fmt, ##__VA_ARGS__)

#undef ibdev_dbg
#define ibdev_dbg(dev, fmt, ...) __profring_ibdev_dbg_if(true, dev, fmt, ##__VA_ARGS__)

#undef ibdev_dbg_ratelimited
#define ibdev_dbg_ratelimited(dev, fmt, ...) \
	__profring_ibdev_dbg_if(__profring_ratelimit(), dev, fmt, ##__VA_ARGS__)

#endif /* PROFRING_DISABLE */
#endif /* _PROFRING_DEBUG_IB_VERBS_H */
