/* SPDX-License-Identifier: GPL-2.0 */
/* The back end that is profring.ko. <linux/profring_abi.h> has the order of its requests. */
#ifndef PROFRING_CAPTURE_BACKEND_MODULE_H
#define PROFRING_CAPTURE_BACKEND_MODULE_H

#include "capture/events/plan.h"
#include "capture/backend/ring.h"

struct module;

/**
 * module_open() - add a ring for each of @cpus, and every event of @plan
 * @at_exec: counters wait for their thread's next exec
 */
struct module *module_open(const struct event_plan *plan, const struct cpu_mask *cpus, u32 pages,
			   bool overwrite, bool at_exec, struct error *err);
void module_close(struct module *module);

/* To poll: POLLIN at a ring's watermark, POLLPRI at a producer's trigger. */
int module_fd(const struct module *module);

/* The id in the records of the plan's @index-th event. */
u64 module_id(const struct module *module, size_t index);

/* Makes the counters count a thread, or with -1 the whole system. -ESRCH if the thread has gone. */
int module_attach(struct module *module, pid_t tid, struct error *err);

int module_start(struct module *module, struct error *err);
void module_stop(struct module *module);

/* Fixes the next round's extent. False if loss is still waiting for room in a ring. */
bool module_mark(struct module *module);
void module_collect(struct module *module, struct spans *spans);
void module_release(struct module *module);

/*
 * Under overwrite, in place of module_mark(): copies out what the rings hold, for module_collect().
 */
int module_snapshot(struct module *module, struct error *err);

#endif
