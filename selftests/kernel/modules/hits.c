// SPDX-License-Identifier: GPL-2.0
/* Hits the probe's tracepoint, and keeps count. */
#include <linux/percpu.h>
#include <linux/uaccess.h>

#include "probe.h"

#define CREATE_TRACE_POINTS
#include "hits_trace.h"
#undef CREATE_TRACE_POINTS

static DEFINE_PER_CPU(u64[PROBE_NMI + 1], hits);

void probe_hit(enum probe_event context, u32 size)
{
	trace_probe_hit(this_cpu_inc_return(hits[context]), context, size);
}

int probe_copy_hits(void __user *to)
{
	struct probe_totals totals = {};

	for (unsigned int cpu = 0; cpu < min_t(unsigned int, PROBE_CPUS, nr_cpu_ids); cpu++)
		for (int i = 0; i <= PROBE_NMI; i++)
			totals.produced[i][cpu] = per_cpu(hits, cpu)[i];
	return copy_to_user(to, &totals, sizeof(totals)) ? -EFAULT : 0;
}
