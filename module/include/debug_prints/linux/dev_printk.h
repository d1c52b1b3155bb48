/* SPDX-License-Identifier: GPL-2.0 */
/* <linux/dev_printk.h>, with dev_dbg() sent to profring. */
#ifndef _PROFRING_DEBUG_DEV_PRINTK_H
#define _PROFRING_DEBUG_DEV_PRINTK_H

#include_next <linux/dev_printk.h>
#include <profring_debug.h>

#ifndef PROFRING_DISABLE

__PROFRING_DEFINE_DEBUG(__profring_dev_dbg, struct device *, dev,
			__dynamic_dev_dbg(log, dev, "%pV", &message),
			dev_printk(KERN_SOH "7", dev, "%pV", &message))

#define __profring_dev_dbg_if(condition, dev, fmt, ...)                               \
	__profring_debug(__profring_dev_dbg, PROFRING_PRINTK_DEVICE, dev,             \
			 __profring_wants_log(dev_fmt(fmt), condition), dev_fmt(fmt), \
			 ##__VA_ARGS__)

#undef dev_dbg
#define dev_dbg(dev, fmt, ...) __profring_dev_dbg_if(true, dev, fmt, ##__VA_ARGS__)

#undef dev_dbg_ratelimited
#define dev_dbg_ratelimited(dev, fmt, ...) \
	__profring_dev_dbg_if(__profring_ratelimit(), dev, fmt, ##__VA_ARGS__)

#endif /* PROFRING_DISABLE */
#endif /* _PROFRING_DEBUG_DEV_PRINTK_H */
