/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's word that a module has been loaded or unloaded. */
#ifndef PROFRING_CAPTURE_EVENTS_UEVENTS_H
#define PROFRING_CAPTURE_EVENTS_UEVENTS_H

#include "base/parse.h"

/* A descriptor that becomes readable at each uevent, or -1. */
int uevents_open(void);

/*
 * Takes all uevents, and adds to @loaded the module of each load, which is told of once its
 * initialization has succeeded. Returns whether any module has come or gone.
 */
bool uevents_take(int fd, struct words *loaded);

#endif
