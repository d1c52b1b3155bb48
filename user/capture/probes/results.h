/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a function still returns its result. LLVM drops that of a local function if no caller uses
 * it, or if it is a constant that the callers can have themselves, and does not always say so.
 * A caller that reads the result's register shows that it has not.
 */
#ifndef PROFRING_CAPTURE_PROBES_RESULTS_H
#define PROFRING_CAPTURE_PROBES_RESULTS_H

#include "capture/probes/copies.h"

/* After copies_describe(): sets @lacks_result in those of @program's copies that may. */
void copies_check_results(struct copies *copies, struct program *program);

#endif
