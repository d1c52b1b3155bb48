/* SPDX-License-Identifier: GPL-2.0 */
/* From the other byte order into ours, in place. */
#ifndef PROFRING_DECODE_PERF_SWAP_H
#define PROFRING_DECODE_PERF_SWAP_H

#include "decode/perf/recording.h"

void swap_attr(struct perf_event_attr *attr);

/* @flags has had its bytes swapped already. */
u64 swap_branch_flags(u64 flags);

/* The whole of @record but for its size, which the caller needed first. */
void swap_record(const struct recording *recording, struct record *record);

#endif
