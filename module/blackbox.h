/* SPDX-License-Identifier: GPL-2.0 */
/* The black box: the module's own overwriting session, which needs no reader. */
#ifndef _PROFRING_BLACKBOX_H
#define _PROFRING_BLACKBOX_H

#include "registry.h"
#include "session.h"

int profring_box_init(void);
void profring_box_exit(void);

/* From any context.  Returns NULL until an event has matched. */
struct profring_session *profring_box(void);

int profring_box_read(struct profring_box_read *request);

/* With the registry's lock held. */
void profring_box_offer(struct profring_entry *entry);
int profring_box_add_site(const struct profring_site_info *info);

#endif /* _PROFRING_BLACKBOX_H */
