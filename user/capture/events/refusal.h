/* SPDX-License-Identifier: GPL-2.0 */
/* Why the kernel refuses a counter, in words that name the remedy. */
#ifndef PROFRING_CAPTURE_EVENTS_REFUSAL_H
#define PROFRING_CAPTURE_EVENTS_REFUSAL_H

#include <sys/types.h>

#include "decode/perf/recording.h"

/*
 * Fails unless this user may open counters at all; @user_only gets whether the kernel is out of
 * bounds.
 */
int sampling_allowed(bool *user_only, struct error *err);

/* Fails, saying that @what needs the right to sample the kernel. */
int refuse_kernel(const char *what, struct error *err);

/*
 * Fails with the meaning of @code for opening @name on the thread @tid, or -1 for the whole system.
 */
int refuse_counter(int code, const char *name, const struct perf_event_attr *attr, pid_t tid,
		   struct error *err);

#endif
