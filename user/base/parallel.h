/* SPDX-License-Identifier: GPL-2.0 */
/* Work shared between threads. */
#ifndef PROFRING_BASE_PARALLEL_H
#define PROFRING_BASE_PARALLEL_H

#include "base/types.h"

/* How many CPUs this process may use. */
unsigned int parallel_cpus(void);

/*
 * Calls @work(@context, i) for each i below @count, from up to @jobs threads, the caller's among
 * them.
 */
void parallel_for(unsigned int jobs, size_t count, void (*work)(void *context, size_t i),
		  void *context);

#endif
