/* SPDX-License-Identifier: GPL-2.0 */
/* What module.c, which has the rings, shares with module-events.c. */
#ifndef PROFRING_CAPTURE_BACKEND_MODULE_STATE_H
#define PROFRING_CAPTURE_BACKEND_MODULE_STATE_H

#include "capture/backend/module-sites.h"
#include "capture/backend/module.h"
#include "capture/backend/ring.h"
#include "decode/module/dense.h"

struct module_ring {
	u32 cpu;
	/* Neither is mapped under overwrite. */
	const struct profring_head_page *head;
	struct profring_tail_page *tail;
	struct ring ring;
};

struct module {
	struct backend backend;
	struct event_plan *plan;
	int fd;
	u32 nr_cpus;
	size_t page_size, ring_size;
	bool overwrite, stopped;
	/* The session has a producer's event, so its records go through @decoder into @made. */
	bool expands;
	VEC(struct module_ring) rings;
	struct dense_decoder decoder;
	struct buffer made;
	u64 opened_at;
	struct site_namer namer;
};

static inline struct module *to_module(struct backend *backend)
{
	return container_of(backend, struct module, backend);
}

/* Adds the plan's events and patterns, and gives each event its id. */
int module_add_events(struct module *module, const struct module_request *request,
		      struct error *err);

/* For the table of operations. */
int module_attach(struct backend *backend, const struct found_thread *thread, bool at_exec,
		  struct error *err);
void module_find_events(struct backend *backend);
int module_enable(struct backend *backend, u32 event, bool on, struct error *err);
int module_set_filter(struct backend *backend, u32 event, struct error *err);
void module_detach(struct backend *backend, u32 event);

#endif
