// SPDX-License-Identifier: GPL-2.0
/* One entry for each sample, at its own address. */
#include "analysis/count/driver.h"

int count_normal(struct worker *worker)
{
	static const struct iterator normal = { .add_first = iter_count_own };

	return drive(worker, &normal);
}
