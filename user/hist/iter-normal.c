// SPDX-License-Identifier: GPL-2.0
/* One entry for each sample, at its own address. */
#include "hist/driver.h"

static inline void add_sample(struct visit *visit)
{
	count_add(&visit->worker->tallies.self[visit->row], visit->count);
	count_add(visit->total, visit->count);
}

int count_normal(struct worker *worker)
{
	static const struct iterator normal = { .add_first = add_sample };

	return drive(worker, &normal);
}
