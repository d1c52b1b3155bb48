/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A report: recordings counted up, named and sorted, for renderers to show. Its contents, order
 * included, are the same for any number of threads. Strings are raw bytes from the recording.
 */
#ifndef PROFRING_ANALYSIS_HIST_REPORT_H
#define PROFRING_ANALYSIS_HIST_REPORT_H

#include "base/parse.h"
#include "decode/sample.h"
#include "resolve/objects/objects.h"

#define MAX_KEYS 16
#define NO_INDEX U32_MAX

enum choice {
	CHOICE_DEFAULT,
	CHOICE_YES,
	CHOICE_NO
};

/* What to gather beside the rows. */
enum {
	/* histogram.nodes, for call trees, folded stacks, flame graphs and pprof. */
	GATHER_STACKS = 1 << 0,
	/* histogram.slices; implies GATHER_STACKS. */
	GATHER_TIMELINE = 1 << 1,
	/* histogram.hits. */
	GATHER_ADDRESSES = 1 << 2,
	/* Nothing but report.records and each event's totals, for --stats and --header-only. */
	GATHER_TOTALS_ONLY = 1 << 3,
	/* GATHER_STACKS, if the recording has call chains. */
	GATHER_CHAINS = 1 << 4,
};

/* Narrows a question as a browser does. Names are whole, never lists. Zeroed, it keeps all. */
struct zoom {
	const char *comm, *dso, *sym;
	bool has_pid, has_tid;
	u32 pid, tid;
	/* Nanoseconds, from @from to before @to; no limit if @to is 0. */
	u64 from, to;
};

/* Each is as typed after its flag, or NULL. A sample must pass them all. */
struct filter_options {
	/* -e takes globs, and @fields is --filter. */
	const char *events, *fields, *cpus, *time;
	const char *comms, *pids, *tids, *dsos, *symbols;
	/* --symbol-filter: a part of a name. */
	const char *symbol_part;
	struct zoom zoom;
};

struct sample_feed;

/* A question to a profile. Strings are as typed, or NULL. A zeroed one has perf's defaults. */
struct query {
	const char *sort;
	enum choice children, branches, inlines;
	bool mem_mode;
	/* Self time goes to the innermost inlined function, not to the real one around it. */
	bool inline_self;
	/* All of an object's addresses that have no symbol are one function, "[unknown]". */
	bool fold_unnamed;

	struct filter_options filter;
	const char *parent;
	bool exclude_other, hide_unresolved;
	/* --percentage relative: totals leave out what any filter hides. */
	bool relative;
	/* Rows below this share of their event are dropped. */
	double percent_limit;
	u32 max_stack;

	/* A numeric field, "period" or "weight", for row.value. */
	const char *value;
	/* How many samples to keep in histogram.worst: by @value, or without one by period. */
	u32 worst;
	/* The step of the time key in nanoseconds; 0 is 100 ms. */
	u64 time_quantum;
	/* The parts of the timeline; 0 is TIMELINE_SLOTS. */
	u32 timeline_slots;
	/* Counted in place of the recordings' own samples, or NULL. */
	struct sample_feed *feed;
	unsigned int gather;
};

/* Strings are as typed, or NULL; report_build() checks them. Zeroed options are perf's defaults. */
struct report_options {
	/* At least one. Events of the same name in different inputs share a histogram. */
	struct words inputs;
	const char *sort;
	enum choice children, branches, inlines;
	bool mem_mode;

	const char *cpus, *comms, *dsos, *symbols, *pids, *tids, *time, *parent;
	bool exclude_other, hide_unresolved;
	/* Rows below this share of their event are dropped. */
	double percent_limit;
	u32 max_stack;

	struct names_options names;
	unsigned int gather, jobs;
	/* Called now and then, by one thread at a time, with a fraction from 0 to 1. */
	void (*progress)(void *context, double done);
	void *progress_context;
};

enum report_mode {
	MODE_NORMAL,
	MODE_BRANCH,
	MODE_MEM,
	MODE_CUMULATIVE
};

/* A function, or an address outside any. */
struct site {
	/* "[unknown]" outside any object; "0x…", as perf prints it, outside any symbol. */
	const char *dso, *sym;
	/* Either may be NULL. */
	struct object *object;
	const struct symbol *symbol;
	/* In the object: the symbol's start, or the address that has none. */
	u64 addr;
	bool kernel, inlined;
};

struct count {
	u64 samples, period;
};

static inline void count_add(struct count *sum, struct count count)
{
	sum->samples += count.samples;
	sum->period += count.period;
}

static inline struct count count_minus(struct count a, struct count b)
{
	return (struct count){ a.samples - b.samples, a.period - b.period };
}

struct column {
	/* As --sort and JSON spell it, and as a table's heading. */
	const char *key, *title;
	/* Its cells are decimal numbers, or "N/A". */
	bool numeric;
	/* FIELD.log2 or time: a cell is a range, and rows come in the order of their ranges. */
	bool ranges;
	/* How to read row.ranges. */
	bool is_signed, nanoseconds;
};

struct cell {
	const char *text;
	/* A symbol column's level, as in perf's "[k]" and "[.]"; 0 in other columns. */
	char level;
};

struct sketch;

struct row {
	/* @children includes @self. Outside MODE_CUMULATIVE they are equal. */
	struct count self, children;
	/* One for each column. */
	struct cell *cells;
	/* If any column is of ranges, the lowest number of each such cell that is not "N/A". */
	u64 *ranges;
	/* Of query.value over the row's own samples; NULL if none of them has it. */
	const struct sketch *value;
};

/* A thread under one of its names. */
struct task {
	const char *comm, *host;
	u32 pid, tid;
};

/*
 * A node of the call tree. A root stands for a task and has no site; below it come the frames,
 * outermost first. A sample with no chain is a stack of one frame. Nodes are in depth-first
 * order, so a node's descendants are those after it and before @end. Siblings are in the order of
 * their sites, and may share one when their rows differ (as under --sort srcline or cpu).
 */
struct node {
	/* @total includes @self. */
	struct count self, total;
	/* Indexes of nodes; a root's @parent is NO_INDEX. */
	u32 parent, end;
	/* A root's index in report.tasks; any other's in report.sites. */
	u32 what;
	/* The row that this frame falls in, or NO_INDEX if it has none or that was dropped. */
	u32 row;
};

#define TIMELINE_SLOTS 200

/* The samples that ended at @node during one of TIMELINE_SLOTS equal parts of the report's time. */
struct slice {
	u32 node, slot;
	struct count count;
};

/* The samples at one address in an object. */
struct hit {
	u32 site;
	u64 addr;
	struct count count;
};

/* One record's worth of loss. @cpu may be NO_ID, and the times 0. */
struct gap {
	u64 count, first_time, last_time;
	u32 cpu;
	/* Its event's index in its recording. */
	u32 event;
};

struct event_format;

/* One of the samples of highest value. */
struct worst {
	u64 value;
	/* With its own copy of the raw data, and no other pointer but to its event. */
	struct sample sample;
	/* NULL for an event with no fields. */
	const struct event_format *format;
	struct task task;
	/* Innermost first; at least the sample's own. */
	VEC(const struct site *) frames;
	/* Its index in report.recordings. */
	u32 input;
};

struct histogram {
	const struct event *event;
	/*
	 * Samples that passed -C, --time and -U, which percentages are of; as in perf, other
	 * filters only hide rows. In MODE_BRANCH it counts branches, and in MODE_MEM @period is
	 * weight.
	 */
	struct count total;
	/* The part of @total that no filter hides. */
	struct count shown;
	u64 lost;
	/* How often the kernel throttled the event, and for how many nanoseconds in all. */
	u64 throttles, throttled_time;
	/* Of query.value over @shown, or NULL; and whether the values are signed. */
	const struct sketch *value;
	bool value_signed;
	/* Highest first. */
	VEC(struct worst) worst;
	/* Heaviest first. */
	VEC(struct row) rows;
	VEC(struct node) nodes;
	/* By node, then slot. */
	VEC(struct slice) slices;
	/* By site, then address. */
	VEC(struct hit) hits;
	/* By time. Their counts add up to @lost. */
	VEC(struct gap) gaps;
};

/* Samples whose own address has no symbol, in one object or (with @advice NULL) in none. */
struct unnamed {
	const char *dso, *advice;
	u64 samples;
};

struct report {
	enum report_mode mode;
	/* Some event has call chains, or stacks to unwind. */
	bool has_chains;
	bool complete;
	VEC(struct column) columns;
	/* One for each event, in file order. */
	VEC(struct histogram) histograms;
	/* By sym, then dso. Only with GATHER_STACKS or GATHER_ADDRESSES. */
	VEC(struct site) sites;
	/* By host, comm, pid and tid. Only with GATHER_STACKS. */
	VEC(struct task) tasks;
	/* Most samples first, out of @samples. */
	VEC(struct unnamed) unnamed;
	u64 samples;
	/* The size of all SAMPLE records. */
	u64 sample_bytes;
	/* Of the first and the last sample. */
	u64 first_time, last_time;
	/* By type; see record_type_name(). */
	u64 records[RECORD_TYPES];
	/* One for each input. */
	VEC(const struct recording *) recordings;
	/* Of the inputs and of names. Loss and @unnamed are for the renderer to put in words. */
	struct warnings warnings;
};

/* @options outlives the report. */
struct report *report_build(const struct report_options *options, struct error *err);
void report_free(struct report *report);

#endif
