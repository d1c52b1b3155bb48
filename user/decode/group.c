// SPDX-License-Identifier: GPL-2.0
#include "decode/group.h"

bool group_member(struct group_counters *counters, const struct recording *recording,
		  const struct sample *leader, u32 i, struct sample *sample)
{
	struct counter_value now = counter_value(leader, i);
	/* Inherited counters share their parent's id, and count for each thread. */
	u64 key[2] = { now.id, leader->event->attr.inherit ? leader->tid : 0 };
	struct group_counter *last = table_add(&counters->last, &key);

	*sample = *leader;
	sample->event = recording_find_id(recording, now.id);
	if (!sample->event && !i)
		sample->event = leader->event;
	sample->period = now.value - last->value;
	last->value = now.value;
	return sample->event && sample->period;
}
