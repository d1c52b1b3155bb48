/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that blackbox_memory= names, which outlasts a reset. */
#ifndef _PROFRING_RESERVED_H
#define _PROFRING_RESERVED_H

#include <linux/types.h>

/* @base is NULL if there is no such memory. */
struct profring_reserved {
	void *base;
	size_t size;
};

int profring_reserved_map(struct profring_reserved *memory);
void profring_reserved_unmap(struct profring_reserved *memory);

#endif /* _PROFRING_RESERVED_H */
