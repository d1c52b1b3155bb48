/* SPDX-License-Identifier: GPL-2.0 */
/* Dense records as the samples that they stand for, written from the ABI's description alone. */
#ifndef LIB_DENSE_H
#define LIB_DENSE_H

#include <linux/profring_abi.h>
#include <stdbool.h>
#include <stddef.h>

#define MAX_SITES 4096 /* more than the tests' modules use up */

/* In header.misc: a tracepoint's dense record, laid out as if it were a typed event's. */
#define EXPANDED_HIT 0x100

struct site {
	bool known;
	__u8 flags; /* PROFRING_EVENT_* */
	__u16 type;
	__u32 size;
	__u64 id, ip;
};

/* Asks the session at @fd for the sites that it does not know. */
struct expander {
	int fd;
	struct site sites[MAX_SITES];
};

/*
 * Returns a perf record, which lasts until the next call, and the length of @record.  A sample's
 * member "reserved" gets the context; a printk's fields are its arguments.
 */
const void *expand(struct expander *expander, int cpu, const void *record, size_t *length);

#endif
