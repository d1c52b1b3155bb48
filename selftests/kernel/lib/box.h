/* SPDX-License-Identifier: GPL-2.0 */
/* The black box, read as the ABI describes it. */
#ifndef LIB_BOX_H
#define LIB_BOX_H

#include "lib/audit.h"

#define BOX_EVENTS 64

struct box {
	struct expander expander;
	const struct profring_item_event *events[BOX_EVENTS];
	unsigned int nr_events;
	size_t size;
	char catalog[1 << 18];
};

/* Loads profring.ko anew, with these parameters. */
void reload_profring(const char *parameters);

/* Returns 0, or the error of BOX_CATALOG. */
int box_open(struct box *box);
int box_find(const struct box *box, const char *name);

/*
 * Audits the probe's numbered events among all that the box holds, as if a session had delivered
 * them.  Returns the number of records of other events.
 */
size_t box_audit(struct audit *audit, unsigned int events);

#endif
