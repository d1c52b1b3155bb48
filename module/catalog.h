/* SPDX-License-Identifier: GPL-2.0 */
/* The black box's description of its rings, events and sites, for the tools. */
#ifndef _PROFRING_CATALOG_H
#define _PROFRING_CATALOG_H

#include "registry.h"
#include "ring.h"
#include "source.h"

/* With the registry's lock held.  What is added stays unseen until it is committed. */
int profring_catalog_create(void);
int profring_catalog_add_ring(enum profring_item_kind kind, const struct profring_ring *ring,
			      const void *data, const struct profring_box_state *state);
int profring_catalog_add_threads(enum profring_item_kind kind, const void *names, size_t size);
int profring_catalog_add_event(const struct profring_source *source);
int profring_catalog_add_site(const struct profring_site_info *info, u32 event);
int profring_catalog_add_address(unsigned long ip, const char *symbol, u32 event);
void profring_catalog_commit(int err);

void profring_catalog_destroy(void);

/* These need no lock. */
struct profring_box_root *profring_catalog_root(void);
u64 profring_physical(const void *address);
int profring_catalog_copy(struct profring_box_catalog *request);
int profring_catalog_visit(size_t size, void (*visit)(const struct profring_item *item, void *data),
			   void *data);

#endif /* _PROFRING_CATALOG_H */
