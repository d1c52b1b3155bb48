/* SPDX-License-Identifier: GPL-2.0 */
/* The flags and signals of a live session, which profring-read and profring-record share. */
#ifndef PROFRING_TOOLS_CLI_LIVE_H
#define PROFRING_TOOLS_CLI_LIVE_H

#include <getopt.h>

#include "capture/session/session.h"
#include "tools/cli-flags.h"

/* Rows for a struct session_options. */
extern const struct flag live_flags[];

void live_options_free(struct session_options *options);

/**
 * live_signals() - have SIGINT, SIGTERM and SIGHUP stop @session, and SIGUSR2 take a snapshot
 *
 * Call it between session_open() and session_start(), and with NULL before session_close().
 * The command is sent SIGTERM if the tool dies, as by SIGPIPE.
 */
void live_signals(struct session *session);

/**
 * live_watch_output() - end the tool, with status 1, if a blocked @fd keeps it from ending
 * @duration: the session's, which has just started; or 0
 *
 * The output is given two seconds after @duration, and a moment after a second signal to stop.
 * The watch ends with live_signals(NULL).
 */
void live_watch_output(int fd, u64 duration);

#endif
