// SPDX-License-Identifier: GPL-2.0
/* One entry for each memory access, which costs its weight. */
#include "analysis/count/driver.h"

static inline void take_weight(struct hist_iter *iter)
{
	iter->count.period = iter->sample->weight ?: 1;
}

int count_mem(struct worker *worker)
{
	static const struct iterator mem = { .weigh = take_weight, .add_first = iter_count_own };

	return drive(worker, &mem);
}
