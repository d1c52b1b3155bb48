/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A kprobe that has a BPF program makes no record while another program runs on its CPU. Before Linux
 * 6.7 nothing counts that, so one more program counts its own runs, to set against the probe's hits.
 */
#ifndef PROFRING_CAPTURE_PROBES_RUN_COUNT_H
#define PROFRING_CAPTURE_PROBES_RUN_COUNT_H

#include "base/types.h"

/* Returns the program's descriptor, and puts that of its count in *@map; or a negative errno. */
int run_count_load(int *map);
u64 run_count_read(int map);

#endif
