/* SPDX-License-Identifier: GPL-2.0 */
/* perf-PID.map, in which a JIT compiler lists its code as lines of "START SIZE name". */
#ifndef PROFRING_NAMES_JIT_H
#define PROFRING_NAMES_JIT_H

#include "base/reader.h"
#include "names/list.h"

/* Fills and finishes @list. Lines of another form are skipped. */
void jit_map_parse(struct reader *reader, struct symbol_list *list);

#endif
