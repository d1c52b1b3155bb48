// SPDX-License-Identifier: GPL-2.0
/* The flags of perf report that have no effect here, or that are refused with their substitute. */
#include "tools/report.h"

#define LACKING(letter, name, value, substitute)                    \
	{                                                           \
		letter, name, value, NULL, FLAG_LACKING(substitute) \
	}
#define USE_PERF "perf report reads the same file"
#define SOURCES "--annotate reads sources at the paths that they were built from"
#define BROWSER "use --tui, or --format html for a page"

/* clang-format off */
const struct flag lacking_flags[] = {
	{ 'm', "modules", FLAG_IGNORED },
	{ 0, "demangle-kernel", FLAG_IGNORED },
	{ 0, "skip-empty", FLAG_IGNORED },
	{ 0, "source", FLAG_IGNORED },
	LACKING('k', "vmlinux", "FILE", "give --kallsyms FILE, or --symfs DIR with vmlinux under it"),
	LACKING(0, "ignore-vmlinux", NULL, "--kallsyms FILE chooses the kernel's symbols"),
	LACKING('T', "threads", NULL, "-s pid,tid -n counts each thread's samples"),
	LACKING(0, "pretty", "KEY", "-s pid,tid -n counts each thread's samples"),
	LACKING(0, "show-cpu-utilization", NULL, "-s dso sets the kernel's share apart"),
	LACKING(0, "socket-filter", "N", "give -C with the socket's CPUs, which -I lists"),
	LACKING(0, "mmaps", NULL, "-D or profring-read -i FILE lists the mappings"),
	LACKING(0, "ns", NULL, "--format json gives times in nanoseconds"),
	LACKING(0, "raw-trace", NULL, "-s FIELD sorts by a field, and --format json keeps numbers"),
	LACKING(0, "disable-order", NULL, "-D lists the records in file order"),
	LACKING(0, "samples", "N", "--worst N lists single samples"),
	LACKING(0, "switch-on", "EVENT", "give --time, or pair the two events with --span"),
	LACKING(0, "switch-off", "EVENT", "give --time, or pair the two events with --span"),
	LACKING(0, "show-on-off-events", NULL, "give --time, or pair the two events with --span"),
	LACKING(0, "ignore-callees", "REGEX", "-p REGEX groups samples by the caller that matches"),
	LACKING(0, "show-ref-call-graph", NULL, "each event shows its own call graph; choose with -e"),
	LACKING(0, "full-source-path", NULL, "--annotate --format json has whole paths"),
	LACKING(0, "percent-type", "TYPE", "--annotate gives shares of the function, and samples"),
	LACKING(0, "prefix", "DIR", SOURCES),
	LACKING(0, "prefix-strip", "N", SOURCES),
	LACKING(0, "objdump", "FILE", "--annotate disassembles by itself"),
	LACKING(0, "addr2line", "FILE", "-s srcline reads debug information by itself"),
	LACKING(0, "addr2line-style", "STYLE", "-s srcline reads debug information by itself"),
	LACKING(0, "unwind-style", "STYLE", "stacks are unwound with no library"),
	LACKING(0, "asm-raw", NULL, "objdump -d shows the bytes at --annotate's addresses"),
	LACKING(0, "branch-history", NULL, "-b -s addr_from,addr_to counts the branches"),
	LACKING(0, "total-cycles", NULL, "-b -s sym_from,sym_to,cycles gives blocks' cycles"),
	LACKING(0, "itrace", "[=OPTS]", "perf inject --itrace turns a hardware trace into samples"),
	LACKING(0, "stitch-lbr", NULL, "record with --unwind for whole stacks"),
	LACKING(0, "gtk", NULL, BROWSER),
	LACKING(0, "latency", NULL, "record with --off-cpu, or see --tasks, for wall time"),
	LACKING(0, "parallelism", "LIST", USE_PERF),
	{},
};
/* clang-format on */
