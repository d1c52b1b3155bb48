/* SPDX-License-Identifier: GPL-2.0 */
/* What the three tools do alike. */
#ifndef PROFRING_TOOLS_CLI_H
#define PROFRING_TOOLS_CLI_H

#include "base/error.h"

/* Prints "TOOL: text" on standard error, escaped for a terminal. */
void cli_say(const char *format, ...) __printf(1, 2);

/* Prints @err, and returns the exit status for it. */
int cli_fail(const struct error *err);

void cli_warn(const struct warnings *warnings);

/* Fails for the '?' or ':' that getopt_long() has just returned. */
int cli_bad_flag(int flag, char *const *argv, struct error *err);

/* Prints the --version line. */
void cli_version(void);

#endif
