/* SPDX-License-Identifier: GPL-2.0 */
/* What the three tools do alike. */
#ifndef PROFRING_TOOLS_CLI_H
#define PROFRING_TOOLS_CLI_H

#include "base/error.h"

/* Prints "TOOL: text" on standard error, escaped for a terminal. */
void cli_say(const char *format, ...) __printf(1, 2);

/* Prints @err, and returns the exit status for it. */
int cli_fail(const struct error *err);

/* For names_options.waiting: says what the tool waits for, each time on a terminal and else once. */
void cli_waiting(const char *message);

void cli_warn(const struct warnings *warnings);

#endif
