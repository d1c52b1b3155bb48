/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROFRING_TOOLS_REPORT_TUI_H
#define PROFRING_TOOLS_REPORT_TUI_H

#include "tools/report.h"

/* Loads the inputs, and browses them until the user leaves. */
int run_tui(struct flags *flags, struct error *err);

#endif
