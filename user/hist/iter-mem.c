// SPDX-License-Identifier: GPL-2.0
/* One entry for each memory access, which costs its weight. */
#include "hist/driver.h"

static inline void take_weight(struct visit *visit)
{
	visit->count.period = visit->sample->weight ?: 1;
}

static inline void add_access(struct visit *visit)
{
	count_add(&visit->worker->tallies.self[visit->row], visit->count);
	count_add(visit->total, visit->count);
}

int count_mem(struct worker *worker)
{
	static const struct iterator mem = { .prepare = take_weight, .add_first = add_access };

	return drive(worker, &mem);
}
