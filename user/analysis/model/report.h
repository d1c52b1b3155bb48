/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A report: recordings counted up, named and sorted, for renderers to show. Its contents, order
 * included, are the same for any number of threads. Strings are raw bytes from the recording.
 */
#ifndef PROFRING_ANALYSIS_MODEL_REPORT_H
#define PROFRING_ANALYSIS_MODEL_REPORT_H

#include "base/sketch.h"
#include "analysis/model/spans.h"
#include "analysis/model/timeline.h"
#include "base/parse.h"
#include "decode/perf/loss.h"
#include "resolve/unwind/cut.h"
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
	/* histogram.slices; implies GATHER_STACKS and GATHER_THREADS. */
	GATHER_TIMELINE = 1 << 1,
	/* histogram.hits. */
	GATHER_ADDRESSES = 1 << 2,
	/* Nothing but report.records and each event's totals, for --stats and --header-only. */
	GATHER_TOTALS_ONLY = 1 << 3,
	/* GATHER_STACKS, if the recording has call chains. */
	GATHER_CHAINS = 1 << 4,
	/* A node's site is one source line of its function, where lines are known. */
	GATHER_LINES = 1 << 5,
	/* With GATHER_LINES: a node's site is one address. */
	GATHER_FRAME_ADDRESSES = 1 << 6,
	/* A root for each thread, where otherwise all threads of one name share one. */
	GATHER_THREADS = 1 << 7,
};

/* Narrows a question as a browser does. Names are whole, never lists. Zeroed, it keeps all. */
struct zoom {
	const char *comm, *dso, *sym;
	bool has_pid, has_tid;
	u32 pid, tid;
	/* Nanoseconds, from @from to before @to; no limit if @to is 0. */
	u64 from, to;
	/* If there are any, in order: the only times at which samples are kept. */
	const u64 *instants;
	size_t nr_instants;
};

/* Each is as typed after its flag, or NULL. A sample must pass them all. */
struct filter_options {
	/* -e takes globs, and @fields is --filter. */
	const char *events, *fields, *cpus, *time;
	const char *comms, *pids, *tids, *dsos, *symbols;
	/* --symbol-filter: parts of a name, one on each line. */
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
	/* The same event on each kind of core of a hybrid CPU has one histogram. */
	bool merge_cores;

	struct filter_options filter;
	const char *parent;
	bool exclude_other, hide_unresolved;
	/* --percentage relative: totals leave out what any filter hides. */
	bool relative;
	/* Rows below this share of their event are dropped. */
	double percent_limit;
	/* 0 is RESOLVER_MAX_STACK. */
	u32 max_stack;

	/* A numeric field, "period" or "weight": what each sample weighs, and row.value. */
	const char *value;
	/* How many samples to keep in histogram.worst: by @value, or without one by period. */
	u32 worst;
	/* If there are any, in order: histogram.worst has the @worst samples nearest to each instead. */
	const u64 *near;
	size_t nr_near;
	/* How many samples to keep in histogram.first. */
	u32 first;
	/* The step of the time key in nanoseconds, or 0: see query_quantum(). */
	u64 time_quantum;
	/* Counted in place of the recordings' own samples, or NULL. */
	struct sample_feed *feed;
	unsigned int gather;
	/* If there are any, GATHER_ADDRESSES is of these functions alone, which is much quicker. */
	const struct symbol *const *hit_symbols;
	size_t nr_hit_symbols;
};

static inline u64 query_quantum(const struct query *query)
{
	return query->time_quantum ?: 100 * NSEC_PER_MSEC;
}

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
	/* Only under GATHER_LINES, and NULL if unknown. @addr is then the line's lowest address. */
	const char *file;
	u32 line;
	bool kernel, inlined;
	/* As cell.level. */
	char level;
	/* An enum stack_cut: unless CUT_NONE, this is no function but stands for missing callers. */
	u8 cut;
};

/*
 * Some samples and their weight, by which every view ranks and sums. As perf does, we keep the
 * weight in @period whatever it is of: see analysis/count/weight.h.
 */
struct count {
	u64 samples, period;
};

static inline void count_add(struct count *sum, struct count count)
{
	sum->samples += count.samples;
	sum->period += count.period;
}

/* A wait that goes on from an earlier step of the time key adds to the period alone. */
static inline bool count_is_zero(struct count count)
{
	return !(count.samples | count.period);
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
	/* A symbol column's level, as in perf's "[.]", "[k]", "[u]", "[g]" and "[H]"; else 0. */
	char level;
};

struct row {
	/* @children includes @self. Outside MODE_CUMULATIVE they are equal. */
	struct count self, children;
	/* One for each column. */
	struct cell *cells;
	/* If any column is of ranges, the lowest number of each such cell that is not "N/A". */
	u64 *ranges;
	/* NULL, or for each cell NULL or what people would rather read: "WRITE", "12:sh". */
	const char **labels;
	/* Of query.value over the row's own samples; NULL if none of them has it. */
	const struct sketch *value;
};

static inline const char *row_label(const struct row *row, size_t column)
{
	return row->labels && row->labels[column] ? row->labels[column] : row->cells[column].text;
}

/* A thread under one of its names; or, with NO_ID for both ids, all threads of a name. */
struct task {
	const char *comm, *host;
	u32 pid, tid;
};

/*
 * A node of the call tree. A root stands for a task and has no site; below it come the frames,
 * outermost first. A sample with no chain is a stack of one frame. Nodes are in depth-first
 * order, so a node's descendants are those after it and before @end. Siblings are in the order of
 * their sites, and may share one when their rows differ (as under --sort srcline or cpu).
 *
 * A truncated stack hangs from a node of its own below the root: see site.cut. An inlined node's
 * @self is the self time of the nearest real function above it, unless query.inline_self is set.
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

/* The samples that ended at @node, under the @time and @spread that timeline_slot() gives them. */
struct slice {
	u32 node;
	bool spread;
	u64 time;
	struct count count;
};

/* The samples at one address in an object. */
struct hit {
	u32 site;
	u64 addr;
	struct count count;
};

struct event_format;

/* A sample that was kept whole. */
struct worst {
	s128 value;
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

struct sample_list {
	struct worst *items;
	size_t len, room;
};

struct histogram {
	const struct event *event;
	/* The event's layouts, in all inputs and after each reload. Empty if it has no fields. */
	VEC(const struct event_format *) formats;
	/*
	 * Samples that passed -C, --time, --filter and -U, which percentages are of; as in perf,
	 * other filters only hide rows. In MODE_BRANCH it counts branches.
	 */
	struct count total;
	/* The part of @total that no filter hides. */
	struct count shown;
	/* The stacks that were followed, and those among them that were truncated, by cause. */
	struct count stacks, cuts[NR_CUTS];
	u64 lost;
	/* The samples whose own address has no symbol. */
	u64 unnamed;
	/* Only if the samples are spans. */
	struct span_counts spans;
	/* How often the kernel throttled the event, and for how many nanoseconds in all. */
	u64 throttles, throttled_time;
	/* Of query.value over @shown, or NULL; and whether the values are signed. */
	const struct sketch *value;
	bool value_signed;
	/* The samples weigh their query.value, and not their period. */
	bool weighs_value;
	/* Highest first; and the earliest samples, of an event with fields, in time order. */
	struct sample_list worst, first;
	/* Heaviest first, but see column.ranges. */
	VEC(struct row) rows;
	VEC(struct node) nodes;
	/* By node, then time, then spread. */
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
	/* The index of their event. */
	size_t histogram;
};

struct report_input {
	const char *path;
	/* As the report's; @first_time is the greater if it has no samples. */
	u64 first_time, last_time;
};

struct report {
	/* What was asked of what. The query's strings are the caller's. */
	struct profile *profile;
	/* The most threads to use in merging it, or in a view of it. */
	unsigned int jobs;
	struct query query;
	enum report_mode mode;
	/* Some event has call chains, or stacks to unwind. */
	bool has_chains;
	bool complete;
	VEC(struct column) columns;
	/* One for each event, in file order. */
	VEC(struct histogram) histograms;
	/* In function_order(), then by dso. Only with GATHER_STACKS or GATHER_ADDRESSES. */
	VEC(struct site) sites;
	/* By host, comm, pid and tid. Only with GATHER_STACKS. */
	VEC(struct task) tasks;
	/* Most samples first, out of @samples. */
	VEC(struct unnamed) unnamed;
	u64 samples;
	/* The size of all SAMPLE records. */
	u64 sample_bytes;
	/* From the first sample, or the start of the earliest wait, to the last sample. */
	u64 first_time, last_time;
	const struct timeline *timeline;
	/* By type; see record_type_name(). */
	u64 records[RECORD_TYPES];
	/* One for each input. */
	VEC(const struct recording *) recordings;
	VEC(struct report_input) inputs;
	/* Of the inputs and of names. Loss and @unnamed are for the renderer to put in words. */
	struct warnings warnings;
};

#endif
