/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROBED_H
#define PROBED_H

#include <linux/compiler.h>

#ifdef __clang__
#define KEPT noinline __attribute__((optnone))
#else
#define KEPT __attribute__((noipa))
#endif

extern long probed_sink;

void probed_other_file(void);
long probed_cloned(long value, long steps);
long probed_split(long value);
void probed_inlined(long amount);

#endif
