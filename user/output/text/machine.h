/* SPDX-License-Identifier: GPL-2.0 */
/* The recorded machine's topology, memory, PMUs and caches, as perf report -I shows them. */
#ifndef PROFRING_OUTPUT_TEXT_MACHINE_H
#define PROFRING_OUTPUT_TEXT_MACHINE_H

#include "output/text/view.h"

void machine_put(struct view *view, const struct recording *recording);

#endif
