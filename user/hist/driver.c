// SPDX-License-Identifier: GPL-2.0
/* The driver's rarer paths. */
#include "hist/driver.h"

bool sample_wanted(const struct worker *worker, const struct sample *sample)
{
	const struct skimmed *all = &worker->job->scan->samples;
	const struct filter *filter = &worker->plan->filter;

	if (filter->cpus && !cpu_mask_has(filter->cpus, sample->cpu))
		return false;
	return !sample->time || filter_time(filter, sample->time, all->first_time, all->last_time);
}

bool sample_of_member(struct worker *worker, const struct sample *leader, u32 i,
		      struct sample *sample)
{
	const struct recording *recording = worker->job->scan->recording;
	struct counter_value now = counter_value(leader, i);
	/* Inherited counters share their parent's id, and count for each thread. */
	u64 key[2] = { now.id, leader->event->attr.inherit ? leader->tid : 0 };
	struct counter *counter = table_add(&worker->counters, &key);

	*sample = *leader;
	sample->event = recording_find_id(recording, now.id) ?: i ? NULL : leader->event;
	sample->period = now.value - counter->value;
	counter->value = now.value;
	worker->strays += !sample->event;
	return sample->event && sample->period;
}
