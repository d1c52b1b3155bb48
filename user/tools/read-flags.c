// SPDX-License-Identifier: GPL-2.0
/* profring-read's flags. With -i they are perf script's, and without it perf record's. */
#include <fnmatch.h>

#include "analysis/span/kind-calls.h"
#include "decode/module/box-reader.h"
#include "tools/cli-live.h"
#include "tools/cli.h"
#include "tools/read.h"

#define REQUEST struct request
#define FORMATS "text json script trace calls"

enum {
	SHOW_ALL,
	SHOW_SAMPLES
};

static int add_fields(const struct flag_use *use)
{
	return script_fields_parse(use->target, use->text, use->err);
}

static const struct flag common_flags[] = {
	{ FLAG_HEADING("Input and output") },
	{ 'i', "input", "FILE", "a perf.data, a crash dump or a saved box, or - for standard input",
	  FLAG_TEXT(REQUEST, input) },
	{ 0, "format", "NAME",
	  "text, json (an object a line), script (perf script's layout), trace (Trace Event JSON, for Perfetto) or calls (nested, as function_graph's)",
	  FLAG_WORD(REQUEST, format, FORMATS) },
	{ 0, "show", "WHICH",
	  "all records, or just samples and loss (the default for live text, and with a filter)",
	  FLAG_WORD(REQUEST, show, "all samples") },
	{ 0, "writer", NULL,
	  "the function that wrote each event, and whether interrupts and preemption were off",
	  FLAG_SWITCH(REQUEST, dump.writer) },
	{ 0, "fields", "FIELDS",
	  "the columns of --format script, or +FIELD and -FIELD; with -i also -F",
	  FLAG_ADD(REQUEST, dump.fields, add_fields), .words = SCRIPT_FIELD_NAMES },
	{ 0, "ns", NULL, "nanoseconds in --format script", FLAG_SWITCH(REQUEST, dump.nanoseconds) },
	{ 0, "top", NULL, "a histogram of what is hot now, with callers under -g",
	  FLAG_SWITCH(REQUEST, top) },
	{ 0, "refresh", "SECONDS", "between --top's tables (1)",
	  FLAG_REAL(REQUEST, refresh, 0.05, 3600) },
	{ 0, "list", NULL, "name the events that -e takes here, or what a glob after it matches",
	  FLAG_SWITCH(REQUEST, list) },
	{ 'h', "help", NULL, "this text", .set = flag_help },
	{ 0, "version", NULL, "the version", .set = flag_version },

	{ FLAG_HEADING("Names") },
	{ 0, "symfs", "DIR", "look for binaries below DIR", FLAG_TEXT(REQUEST, names.symfs) },
	{ 0, "kallsyms", "FILE", "the kernel's symbols", FLAG_TEXT(REQUEST, names.kallsyms) },
	{ 0, "[no-]demangle", NULL, "demangle C++ and Rust names (default)",
	  FLAG_INVERSE(REQUEST, names.no_demangle) },
	{ 0, "[no-]inline", NULL, "show inlined functions in call chains (default)",
	  FLAG_INVERSE(REQUEST, dump.no_inlines) },
	{ 0, "max-stack", "N", "show only the innermost N frames",
	  FLAG_NUMBER(REQUEST, dump.max_stack, 1, U32_MAX) },
	{},
};

#define FILTER(member) FLAG_LIST(REQUEST, dump.filter.member)

static const struct flag file_flags[] = {
	{ FLAG_HEADING("With -i") },
	{ 'e', "event", "EVENTS", "only these events; globs are allowed", FILTER(events) },
	{ 0, "filter", "EXPR", "only records whose fields match",
	  FLAG_TEST(REQUEST, dump.filter.fields) },
	{ 0, "time", "START,STOP", "only this time: seconds, +SECONDS from the start, or 10%-20%",
	  FLAG_LINES(REQUEST, dump.filter.time) },
	{ 'C', "cpu", "CPUS", "only these CPUs", FILTER(cpus) },
	{ 'c', "comms", "LIST", "only these commands", FILTER(comms) },
	{ 0, "comm", "LIST", NULL, FILTER(comms) },
	{ 'p', "pid", "PIDS", "only these processes", FILTER(pids) },
	{ 't', "tid", "TIDS", "only these threads", FILTER(tids) },
	{ 'd', "dsos", "LIST", "only samples in these objects", FILTER(dsos) },
	{ 'S', "symbols", "LIST", "only samples in these functions", FILTER(symbols) },
	{ 0, "span", "BEGIN,END[,KEY]", "in --format trace, draw each pair as a slice",
	  FLAG_WORDS(REQUEST, dump.spans.specs) },
	{ 0, "value", "FIELD", "in --format trace, draw a field as a counter",
	  FLAG_TEXT(REQUEST, dump.value) },
	{ 0, "header", NULL, "begin with what the recording says of itself",
	  FLAG_SWITCH(REQUEST, dump.header) },
	{ 0, "header-only", NULL, "show only that", FLAG_SWITCH(REQUEST, dump.header_only) },
	{ 0, "show-mmap-events", NULL, NULL, FLAG_LACKING("--format text shows every record") },
	{ 0, "show-task-events", NULL, NULL, FLAG_LACKING("--format text shows every record") },
	{ 0, "show-switch-events", NULL, NULL, FLAG_LACKING("--format text shows every record") },
	{ 0, "show-lost-events", NULL, NULL, FLAG_LACKING("--format text shows every record") },
	{ 0, "hide-call-graph", NULL, NULL, FLAG_LACKING("use --max-stack 1, or -F -ip") },
	{ 0, "reltime", NULL, NULL, FLAG_LACKING("--time takes +SECONDS from the start") },
	{ 0, "deltatime", NULL, NULL, FLAG_LACKING("use profring-report --span EVENT,EVENT") },
	{ 0, "itrace", "[=OPTS]", NULL, FLAG_LACKING("run 'perf inject --itrace' first") },
	{ 's', "script", "FILE", NULL, FLAG_LACKING("have the script read --format json") },
	{ 'F', NULL, "FIELDS", NULL, FLAG_ADD(REQUEST, dump.fields, add_fields),
	  .words = SCRIPT_FIELD_NAMES },
	{ 'f', "force", NULL, NULL, FLAG_IGNORED },
	{},
};

/* The two tables differ in which rows come first, and so have the letters and names that both use. */
static const struct flag flags_with_input[] = {
	{ .table = common_flags },
	{ .table = file_flags },
	{ FLAG_HEADING("Live rings") },
	{ FLAG_TABLE(REQUEST, live, live_flags) },
	{},
};

static const struct flag flags_without_input[] = {
	{ .table = common_flags },
	{ FLAG_HEADING("Live rings") },
	{ FLAG_TABLE(REQUEST, live, live_flags) },
	{ .table = file_flags },
	{},
};

static const char usage[] =
	"usage: profring-read [FLAGS] [-- COMMAND...]    live rings\n"
	"       profring-read [FLAGS] -i FILE            a recording\n"
	"\n"
	"Prints records in time order. With no event named, it reads every producer's\n"
	"events, or cpu-clock samples when there is no producer.\n";

static const char examples[] =
	"  profring-read -e 'mydrv:*' --format json -- ./run-test\n"
	"  profring-read -e sched:sched_switch -a --duration 1\n"
	"  profring-read --top -g -p 1234\n"
	"  profring-read -i perf.data -e mydrv:rx --filter 'len > 1500' --time +2,+3\n"
	"  profring-read -i perf.data --format script | stackcollapse-perf.pl\n";

static int check_source(const struct request *request, char **argv, struct error *err)
{
	static const struct session_options none;
	const struct dump_options *dump = &request->dump;
	char *const *command = request->live.command;

	if (command && strcmp(argv[optind - 1], "--") != 0 && !fnmatch("*.data*", *command, 0))
		return error_set(err, EUSAGE, "to read a recording, use -i %s", *command);
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both began as zero bytes. */
	if (request->input && memcmp(&request->live, &none, sizeof(none)) != 0)
		return error_set(
			err, EUSAGE,
			"-i reads a recording, so it takes no command and none of the flags for live rings");
	if (!request->input &&
	    (filter_options_given(&dump->filter) || dump->spans.specs.len || dump->header))
		return error_set(
			err, EUSAGE,
			"--time, --comms, --dsos, --symbols, --span and --header need a recording: give -i");
	return 0;
}

static int choose_printer(struct request *request, struct error *err)
{
	static const struct printer *const printers[] = { &text_printer, &json_printer,
							  &script_printer, &trace_printer,
							  &calls_printer };
	struct dump_options *dump = &request->dump;
	const struct printer *usual = dump->fields.given ? &script_printer : &text_printer;

	dump->printer = request->format < 0 ? usual : printers[request->format];
	if (dump->fields.given && dump->printer != &script_printer)
		return error_set(err, EUSAGE, "-F chooses the columns of --format script alone");
	if (request->top && dump->printer != &text_printer)
		return error_set(err, EUSAGE, "--top draws a table, so it takes no --format");
	if ((dump->spans.specs.len || dump->value) && dump->printer != &trace_printer)
		return error_set(
			err, EUSAGE,
			"--span and --value are for --format trace; profring-report gives their tables");
	if (dump->header && (dump->printer == &json_printer || dump->printer == &trace_printer))
		return error_set(
			err, EUSAGE,
			"--header is text; 'profring-report --header-only --format json' gives it as JSON");
	if (dump->printer == &calls_printer)
		vec_push(&dump->spans.specs, xstrdup(SPAN_CALLS));
	if (request->show >= 0)
		dump->samples_only = request->show == SHOW_SAMPLES;
	else
		dump->samples_only = request->input ? filter_options_given(&dump->filter) :
						      dump->printer == &text_printer;
	if (request->top)
		dump->printer = &top_printer;
	return 0;
}

/* The flags that need all records at hand work on the black box as they do on a recording. */
static bool box_needs_file_flags(const struct cli *cli, int argc, char **argv)
{
	static const char *const names[] = { "time",	"comms", "comm",   "dsos",
					     "symbols", "span",	 "header", "header-only" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (cli_has_flag(cli, names[i], argc, argv))
			return cli_has_flag(cli, "blackbox", argc, argv);
	}
	return false;
}

static void name_box_as_input(struct request *request)
{
	static const char *const suffixes[] = {
		[BOX_LAST] = "", [BOX_INCIDENT] = ":incident", [BOX_PREVIOUS] = ":previous"
	};

	snprintf(request->box_path, sizeof(request->box_path), "%s%s",
		 request->input ?: PROFRING_DEVICE, suffixes[request->live.blackbox]);
	request->input = request->box_path;
	request->live.blackbox = BOX_NONE;
}

int request_parse(struct request *request, int argc, char **argv, struct error *err)
{
	struct cli cli = { usage, examples, flags_with_input, .takes_command = true };
	bool as_file;
	int ret;

	memset(request, 0, sizeof(*request));
	request->format = request->show = request->dump.keyboard = -1;
	request->refresh = 1;
	request->names.waiting = cli_waiting;
	as_file = cli_has_flag(&cli, "input", argc, argv) || box_needs_file_flags(&cli, argc, argv);
	if (!as_file)
		cli.flags = flags_without_input;
	ret = cli_parse(&cli, request, argc, argv, err);
	if (ret)
		return ret;
	if (as_file && request->live.blackbox)
		name_box_as_input(request);
	request->live.command = optind < argc ? argv + optind : NULL;
	request->dump.header |= request->dump.header_only;
	request->dump.refresh = (u64)(request->refresh * NSEC_PER_SEC);
	return check_source(request, argv, err) ?: choose_printer(request, err);
}
