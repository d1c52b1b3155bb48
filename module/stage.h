/* SPDX-License-Identifier: GPL-2.0 */
/* Per-CPU room in which a record is filled before it is filtered or copied. */
#ifndef _PROFRING_STAGE_H
#define _PROFRING_STAGE_H

#include "site.h"

/**
 * struct profring_stage - a record that is filled outside the rings, and then copied to them
 * @ops: ends it
 * @entry: its event
 * @site: its site, or the entry's own
 * @ip: for the record
 * @size: bytes of payload
 * @common: with @payload, the raw data of a typed event
 * @payload: aligned as in a ring
 */
struct profring_stage {
	const struct profring_ops *ops;
	struct profring_entry *entry;
	const struct profring_site_info *site;
	unsigned long ip;
	u32 size;
	struct profring_common common;
	u8 payload[];
};

/* With the registry's lock held. */
int profring_stages_get(void);
void profring_stages_put(void);

/* With preemption off.  Stages are popped in the reverse order. */
struct profring_stage *profring_stage_push(size_t size);
void profring_stage_pop(struct profring_stage *stage);

#endif /* _PROFRING_STAGE_H */
