/* SPDX-License-Identifier: GPL-2.0 */
/* A session's filter on an event's fields. */
#ifndef _PROFRING_FILTER_H
#define _PROFRING_FILTER_H

#include <linux/profring_abi.h>
#include <linux/types.h>

struct profring_filter {
	struct rcu_head rcu;
	struct profring_test tests[];
};

struct profring_filter *profring_filter_from_user(const void __user *from, u32 count);
bool profring_filter_accepts(const struct profring_test *tests, const void *raw, size_t size);

#endif /* _PROFRING_FILTER_H */
