/* SPDX-License-Identifier: GPL-2.0 */
/* What was lost, where, and what would have saved it. */
#ifndef PROFRING_OUTPUT_TEXT_LOSS_H
#define PROFRING_OUTPUT_TEXT_LOSS_H

#include "analysis/model/report.h"

struct cpu_loss {
	/* The CPU, or NO_ID. */
	u64 key;
	u64 lost;
};

struct cpu_losses {
	struct cpu_loss *items;
	size_t len, room;
};

/* Adds up @histogram's gaps, in the order of their CPUs. The caller frees @cpus. */
void loss_by_cpu(const struct histogram *histogram, struct cpu_losses *cpus);

u64 loss_total(const struct report *report);

/* A value for -m under which the records would have fitted; 0 if none were lost, or -m is no help. */
u64 loss_ring_pages(const struct report *report);

/* The largest share of its records that any event lost, in percent. @worst may be NULL. */
double loss_worst_share(const struct report *report, const struct histogram **worst);

void loss_warn(const struct report *report, struct warnings *warnings);

#endif
