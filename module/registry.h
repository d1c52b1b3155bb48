/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_REGISTRY_H
#define _PROFRING_REGISTRY_H

#include <linux/list.h>
#include <linux/profring.h>

/**
 * struct profring_entry - a producer's event, kept while it is registered or claimed
 * @by_name: in the table of names, unless a different event has taken the name since
 * @event: NULL while the producer is gone
 * @streams: where it writes; NULL unless a running session has it
 * @claimed: a session has it
 * @type: its number
 * @format: NULL if it is untyped
 * @name: its name
 */
struct profring_entry {
	struct hlist_node by_name;
	struct profring_event *event;
	struct profring_stream __percpu *streams;
	bool claimed;
	u32 type;
	char *format;
	char name[PROFRING_NAME_SIZE];
};

int profring_registry_init(void);
void profring_registry_exit(void);
int profring_registry_next(struct profring_next_event *request);
struct profring_entry *profring_registry_claim(u32 type);
void profring_registry_enable(struct profring_entry *entry,
			      struct profring_stream __percpu *streams);
void profring_registry_release(struct profring_entry *entry);

#endif /* _PROFRING_REGISTRY_H */
