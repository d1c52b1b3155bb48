/* SPDX-License-Identifier: GPL-2.0 */
/* The parameter blackbox=, which chooses the events that the black box keeps. */
#ifndef _PROFRING_GLOBS_H
#define _PROFRING_GLOBS_H

#include "registry.h"

/* With the registry's lock held. */
bool profring_globs_want(const struct profring_entry *entry);

/* Without that lock. */
bool profring_globs_want_tracepoint(const char *name);
bool profring_globs_name_a_system(void);
void profring_globs_sync(void);

#endif /* _PROFRING_GLOBS_H */
