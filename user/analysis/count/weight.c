// SPDX-License-Identifier: GPL-2.0
/* Weighing a sample by a field or by its latency. */
#include "analysis/count/weight.h"

void iter_weigh(struct hist_iter *iter)
{
	const struct job_event *event = iter_event(iter);
	const struct plan *plan = iter->worker->plan;
	struct entry *entry = iter_entry(iter);
	u64 value;

	if (event->weighs_value) {
		entry->field = event->fields ? event->fields[plan->nr_keys] : NULL;
		key_word(&plan->value, entry, &value);
		/* A wait that is cut into parts has its value in the first. */
		iter->count.period = iter->count.samples && (s64)value > 0 ? value : 0;
	} else if (plan->mode == MODE_MEM) {
		iter->count.period = iter->sample->weight ?: 1;
	}
}

void weights_check(struct report *report, const struct histogram *histogram)
{
	const struct sketch *values = histogram->value;

	if (!histogram->weighs_value || !values)
		return;
	if (values->min < 0 || values->max > INT64_MAX)
		warnings_add(
			&report->warnings,
			"some samples of %s have a %s below 0 or past 2^63, and weigh nothing in shares and stacks",
			histogram->event->name, report->query.value);
	else if (values->sum > U64_MAX)
		warnings_add(
			&report->warnings,
			"the %s of %s adds up to more than 2^64, so the shares and the order of the rows are wrong",
			report->query.value, histogram->event->name);
}
