/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROBE_H
#define PROBE_H

#include "probe_abi.h"

/* With preemption off.  @inside, if not NULL, is called while the record is open. */
int probe_produce(const struct probe_write *request, void (*inside)(void));

int probe_flood(bool on);

#endif
