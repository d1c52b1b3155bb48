// SPDX-License-Identifier: GPL-2.0
/* One entry for each memory access, which costs its weight. */
#include "analysis/hist/driver.h"

static inline void take_weight(struct visit *visit)
{
	visit->count.period = visit->sample->weight ?: 1;
}

int count_mem(struct worker *worker)
{
	static const struct iterator mem = { .prepare = take_weight, .add_first = visit_count_own };

	return drive(worker, &mem);
}
