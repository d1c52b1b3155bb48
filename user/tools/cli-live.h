/* SPDX-License-Identifier: GPL-2.0 */
/* The flags and signals of a live session, which profring-read and profring-record share. */
#ifndef PROFRING_TOOLS_CLI_LIVE_H
#define PROFRING_TOOLS_CLI_LIVE_H

#include <getopt.h>

#include "capture/session.h"
#include "tools/cli-flags.h"

/* Rows for a struct session_options. */
extern const struct flag live_flags[];

/* getopt_long() values. A tool's own long options start at LIVE_FLAGS_END. */
enum {
	FLAG_BACKEND = 256,
	FLAG_CALL_GRAPH,
	FLAG_DURATION,
	FLAG_FILTER,
	FLAG_OFF_CPU,
	FLAG_OVERWRITE,
	LIVE_FLAGS_END,
};

#define LIVE_SHORT_FLAGS "aC:c:e:F:gm:p:t:"

/* clang-format off */
#define LIVE_LONG_FLAGS                                             \
	{ "all-cpus", no_argument, NULL, 'a' },                     \
	{ "backend", required_argument, NULL, FLAG_BACKEND },       \
	{ "call-graph", required_argument, NULL, FLAG_CALL_GRAPH }, \
	{ "count", required_argument, NULL, 'c' },                  \
	{ "cpu", required_argument, NULL, 'C' },                    \
	{ "duration", required_argument, NULL, FLAG_DURATION },     \
	{ "event", required_argument, NULL, 'e' },                  \
	{ "filter", required_argument, NULL, FLAG_FILTER },         \
	{ "freq", required_argument, NULL, 'F' },                   \
	{ "mmap-pages", required_argument, NULL, 'm' },             \
	{ "off-cpu", no_argument, NULL, FLAG_OFF_CPU },             \
	{ "overwrite", no_argument, NULL, FLAG_OVERWRITE },         \
	{ "pid", required_argument, NULL, 'p' },                    \
	{ "tid", required_argument, NULL, 't' }
/* clang-format on */

#define LIVE_HELP                                                                            \
	"  -e, --event EVENTS      names or globs, with :u or :k; {a,b} is a group\n"        \
	"      --filter EXPR       keep the last -e's records whose fields match\n"          \
	"  -F, --freq HZ           samples a second (4000), or 'max'\n"                      \
	"  -c, --count N           one sample every N events\n"                              \
	"  -g                      call chains, by frame pointers\n"                         \
	"      --call-graph MODE   fp, or dwarf[,SIZE] to copy SIZE bytes of stack (8192)\n" \
	"      --off-cpu           also blocked time, as the event offcpu-time\n"            \
	"  -a, --all-cpus          the whole system\n"                                       \
	"  -p, --pid PIDS          running processes\n"                                      \
	"  -t, --tid TIDS          running threads\n"                                        \
	"  -C, --cpu CPUS          only these CPUs, as in 0-3,8\n"                           \
	"  -m, --mmap-pages PAGES  each CPU's ring, in pages or with a unit, as in 4M\n"     \
	"      --overwrite         keep the newest records; SIGUSR2 takes a snapshot\n"      \
	"      --duration SECONDS  stop after this long\n"                                   \
	"      --backend NAME      auto, module (profring.ko) or perf (perf_event_open)\n"

/**
 * live_flag() - apply what getopt_long() returned
 * @arg: outlives @options
 *
 * Return: 1, 0 if @flag is none of the above, or -EUSAGE.
 */
int live_flag(struct session_options *options, int flag, const char *arg, struct error *err);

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
