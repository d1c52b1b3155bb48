/* SPDX-License-Identifier: GPL-2.0 */
/* The names that threads have had, for the black box's records. */
#ifndef _PROFRING_COMMS_H
#define _PROFRING_COMMS_H

#include <linux/profring_abi.h>
#include <linux/sched.h>

/* @names and @incident each have @count entries, in whole pages. */
struct profring_comms {
	struct profring_box_thread *names;
	struct profring_box_thread *incident;
	size_t count;
};

/* With the registry's lock held. */
int profring_comms_create(void);

void profring_comms_add_all(void);
void profring_comms_destroy(void);

/* From any context. */
const struct profring_comms *profring_comms(void);
void profring_comms_add(const struct task_struct *task, const char *comm, u64 time);
struct profring_box_thread profring_comm_read(const struct profring_box_thread *name);

#endif /* _PROFRING_COMMS_H */
