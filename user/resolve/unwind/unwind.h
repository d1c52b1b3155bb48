/* SPDX-License-Identifier: GPL-2.0 */
/* User call chains from a sample's registers and its copy of the stack. */
#ifndef PROFRING_RESOLVE_UNWIND_UNWIND_H
#define PROFRING_RESOLVE_UNWIND_UNWIND_H

#include "resolve/cut.h"
#include "resolve/space/spaces.h"

/* Holds a cache of rules, so each thread has its own. */
struct unwinder;

struct unwinder *unwinder_new(const struct recording *recording);
void unwinder_free(struct unwinder *unwinder);

/**
 * unwind_user() - walk @sample's user stack
 * @ips: gets the sampled user address, then an address within each call, as perf gives them
 *
 * Return: how many of @limit were filled; 0 without registers, or for an unknown architecture.
 */
size_t unwind_user(struct unwinder *unwinder, const struct maps *maps, const struct sample *sample,
		   u64 *ips, size_t limit, enum stack_cut *cut);

#endif
