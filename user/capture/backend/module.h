/* SPDX-License-Identifier: GPL-2.0 */
/* The back end that is profring.ko. <linux/profring_abi.h> has the order of its requests. */
#ifndef PROFRING_CAPTURE_BACKEND_MODULE_H
#define PROFRING_CAPTURE_BACKEND_MODULE_H

#include "capture/backend/backend.h"

struct module_request {
	/* Outlives the back end. */
	struct event_plan *plan;
	/* Each gets a ring. */
	const struct cpu_mask *cpus;
	u32 pages;
	bool overwrite;
	/* Counters wait for their thread's next exec. */
	bool at_exec;
};

/* Adds the rings, and the plan's events and patterns. The plan's events get their ids. */
struct backend *module_open(const struct module_request *request, struct error *err);

/* After a stop that found a hung CPU: leaves a perf event for the module to close once that answers. */
void module_keep_open(struct backend *backend, int fd);

#endif
