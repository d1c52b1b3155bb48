/* SPDX-License-Identifier: GPL-2.0 */
/* Opening /dev/profring, which is where the tools check that the module suits them. */
#ifndef PROFRING_CAPTURE_EVENTS_DEVICE_H
#define PROFRING_CAPTURE_EVENTS_DEVICE_H

#include "base/error.h"

/* A new session of the module: a descriptor, or a negative errno, which is -ENODEV with no module. */
int device_open(struct error *err);

#endif
