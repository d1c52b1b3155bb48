/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a program's own functions from those through which every program waits. */
#ifndef PROFRING_ANALYSIS_COUNT_PROGRAM_CODE_H
#define PROFRING_ANALYSIS_COUNT_PROGRAM_CODE_H

#include "analysis/model/report.h"

/* User code that is neither in a system library nor in the runtime of C++, Rust, Go or Java. */
bool is_program_code(const struct site *site);

#endif
