// SPDX-License-Identifier: GPL-2.0
/* One entry for each sample, at its own address. */
#include "hist/driver.h"

static inline void add_sample(struct visit *visit)
{
	count_add(&worker_tally(visit->worker, visit->row)->self, visit->count);
	count_add(visit->total, visit->count);
}

int count_normal(struct worker *worker)
{
	static const struct iterator normal = { .add_first = add_sample };

	return drive(worker, &normal);
}
