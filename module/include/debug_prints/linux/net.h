/* SPDX-License-Identifier: GPL-2.0 */
/* <linux/net.h>, with net_dbg_ratelimited() sent to profring. */
#ifndef _PROFRING_DEBUG_NET_H
#define _PROFRING_DEBUG_NET_H

#include_next <linux/net.h>
#include <profring_debug.h>

#ifndef PROFRING_DISABLE

#undef net_dbg_ratelimited
#define net_dbg_ratelimited(fmt, ...) __profring_pr_debug_if(net_ratelimit(), fmt, ##__VA_ARGS__)

#endif /* PROFRING_DISABLE */
#endif /* _PROFRING_DEBUG_NET_H */
