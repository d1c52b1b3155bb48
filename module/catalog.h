/* SPDX-License-Identifier: GPL-2.0 */
/* The black box's description of its rings, events and sites, for the tools. */
#ifndef _PROFRING_CATALOG_H
#define _PROFRING_CATALOG_H

#include "registry.h"
#include "ring.h"
#include "source.h"

/* With the registry's lock held.  What is added stays unseen until it is committed. */
int profring_catalog_create(void);
int profring_catalog_add_ring(const struct profring_ring *ring);
int profring_catalog_add_event(const struct profring_source *source);
int profring_catalog_add_site(const struct profring_site_info *info, u32 event);
void profring_catalog_commit(int err);

void profring_catalog_destroy(void);
int profring_catalog_copy(struct profring_box_catalog *request);

#endif /* _PROFRING_CATALOG_H */
