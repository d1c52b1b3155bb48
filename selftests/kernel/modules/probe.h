/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROBE_H
#define PROBE_H

#include "probe_abi.h"

/* With preemption off.  @inside, if not NULL, is called while the record is open. */
int probe_produce(const struct probe_write *request, void (*inside)(void));

/* Hits the tracepoint with @size bytes of data, from @context. */
void probe_hit(enum probe_event context, u32 size);
int probe_copy_hits(void __user *to);

int probe_flood(bool on);

/* Calls @last, which does not return, from an NMI; or at once where there are none. */
void probe_in_nmi(void (*last)(void));

int probe_hang(const struct probe_hang *request);
bool probe_is_hung(void);
int probe_message(struct probe_message *request);

#endif
