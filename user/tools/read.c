// SPDX-License-Identifier: GPL-2.0
/* profring-read: dumps live rings or a recording. */
#include <fnmatch.h>
#include <signal.h>
#include <strings.h>
#include <termios.h>
#include <unistd.h>

#include "base/escape.h"
#include "output/records/dump.h"
#include "tools/cli-live.h"
#include "tools/cli.h"

/* How long a live record may wait to be shown, in milliseconds. */
#define INTERVAL 50

static const char help[] =
	"usage: profring-read [FLAGS] [-- COMMAND...]    live rings\n"
	"       profring-read [FLAGS] -i FILE            a recording\n"
	"\n"
	"Prints records in time order. With no event named, it reads every producer's events, or\n"
	"cpu-clock samples when there is no producer.\n"
	"\n"
	"  -i, --input FILE        a perf.data, or - for standard input\n"
	"      --format NAME       text, json (an object a line), script (perf script's layout)\n"
	"                          or trace (Trace Event JSON, for Perfetto)\n"
	"      --show WHICH        all records, or just samples and loss (live text's default)\n"
	"      --top               a histogram of what is hot now\n"
	"      --refresh SECONDS   between --top's screens (1)\n"
	"      --symfs DIR         look for binaries below DIR\n"
	"      --kallsyms FILE     the kernel's symbols\n"
	"      --no-demangle       leave C++ and Rust names as they are\n"
	"      --list              name the events that -e takes here\n"
	"  -h, --help\n"
	"      --version\n"
	"\n"
	"Live rings:\n" LIVE_HELP "\n"
	"Examples:\n"
	"  profring-read -e 'mydrv:*' --format json -- ./run-test\n"
	"  profring-read -e sched:sched_switch -a --duration 1\n"
	"  profring-read --top -p 1234\n"
	"  profring-read -i perf.data --format script | stackcollapse-perf.pl\n";

enum {
	FLAG_FORMAT = LIVE_FLAGS_END,
	FLAG_KALLSYMS,
	FLAG_LIST,
	FLAG_NO_DEMANGLE,
	FLAG_REFRESH,
	FLAG_SHOW,
	FLAG_SYMFS,
	FLAG_TOP,
	FLAG_VERSION,
};

static const struct option long_flags[] = {
	LIVE_LONG_FLAGS,
	{ "format", required_argument, NULL, FLAG_FORMAT },
	{ "help", no_argument, NULL, 'h' },
	{ "input", required_argument, NULL, 'i' },
	{ "kallsyms", required_argument, NULL, FLAG_KALLSYMS },
	{ "list", no_argument, NULL, FLAG_LIST },
	{ "no-demangle", no_argument, NULL, FLAG_NO_DEMANGLE },
	{ "refresh", required_argument, NULL, FLAG_REFRESH },
	{ "show", required_argument, NULL, FLAG_SHOW },
	{ "symfs", required_argument, NULL, FLAG_SYMFS },
	{ "top", no_argument, NULL, FLAG_TOP },
	{ "version", no_argument, NULL, FLAG_VERSION },
	{},
};

struct request {
	/* 'h', FLAG_VERSION or FLAG_LIST, which take the place of reading; else 0. */
	int query;
	const char *input, *show;
	bool top, has_live_flags;
	struct session_options live;
	struct names_options names;
	struct dump_options dump;
	/* The exit status for a command that could not be run. */
	int failure;
};

static int choose_format(struct request *request, const char *name, struct error *err)
{
	static const struct {
		const char *name;
		const struct printer *printer;
	} formats[] = {
		{ "text", &text_printer },
		{ "json", &json_printer },
		{ "script", &script_printer },
		{ "trace", &trace_printer },
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcasecmp(name, formats[i].name)) {
			request->dump.printer = formats[i].printer;
			return 0;
		}
	}
	return error_set(err, EUSAGE, "--format: '%s' is not text, json, script or trace", name);
}

static int take_flag(struct request *request, int flag, const char *arg, struct error *err)
{
	double seconds = 0;
	int ret = 0;

	switch (flag) {
	case 'i':
		if (request->input)
			return error_set(err, EUSAGE,
					 "-i: only one recording can be dumped at a time");
		request->input = arg;
		break;
	case FLAG_FORMAT:
		return choose_format(request, arg, err);
	case FLAG_SHOW:
		request->show = arg;
		if (strcasecmp(arg, "all") != 0 && strcasecmp(arg, "samples") != 0)
			return error_set(err, EUSAGE, "--show: '%s' is not all or samples", arg);
		break;
	case FLAG_TOP:
		request->top = true;
		break;
	case FLAG_REFRESH:
		ret = parse_double("--refresh", arg, 0.05, 3600, &seconds, err);
		request->dump.refresh = (u64)(seconds * NSEC_PER_SEC);
		break;
	case FLAG_SYMFS:
		request->names.symfs = arg;
		break;
	case FLAG_KALLSYMS:
		request->names.kallsyms = arg;
		break;
	case FLAG_NO_DEMANGLE:
		request->names.no_demangle = true;
		break;
	case 'h':
	case FLAG_LIST:
	case FLAG_VERSION:
		request->query = flag;
		break;
	default:
		request->has_live_flags = true;
		ret = min(live_flag(&request->live, flag, arg, err), 0);
	}
	return ret;
}

static int parse_flags(struct request *request, int argc, char **argv, struct error *err)
{
	struct dump_options *dump = &request->dump;
	int flag, ret;

	while ((flag = getopt_long(argc, argv, "+:hi:" LIVE_SHORT_FLAGS, long_flags, NULL)) >= 0) {
		if (flag == ':' || flag == '?')
			return cli_bad_flag(flag, argv, err);
		ret = take_flag(request, flag, optarg, err);
		if (ret)
			return ret;
	}
	if (optind < argc)
		request->live.command = argv + optind;
	if (optind < argc && strcmp(argv[optind - 1], "--") != 0 &&
	    !fnmatch("*.data*", argv[optind], 0))
		return error_set(err, EUSAGE, "to read a recording, use -i %s", argv[optind]);
	if (request->input && (request->has_live_flags || request->live.command))
		return error_set(
			err, EUSAGE,
			"-i reads a recording, so it takes no command and none of the flags for live rings");
	if (request->top && dump->printer != &text_printer)
		return error_set(err, EUSAGE, "--top draws a table, so it takes no --format");
	dump->samples_only = request->show ? !strcasecmp(request->show, "samples") :
					     !request->input && dump->printer == &text_printer;
	if (request->top)
		dump->printer = &top_printer;
	return 0;
}

static void list_events(const struct request *request, struct warnings *warnings)
{
	static const char *const sources[] = {
		[SOURCE_PRODUCER] = "producer",
		[SOURCE_HARDWARE] = "hardware",
		[SOURCE_SOFTWARE] = "software",
		[SOURCE_TRACEPOINT] = "tracepoint",
	};
	struct event_list list = {};
	struct buffer line = {};

	event_list_all(&list, warnings);
	vec_for_each(event, &list) {
		if (request->dump.printer == &json_printer) {
			buffer_puts(&line, "{\"event\":");
			escape_json(&line, event->name, strlen(event->name));
			buffer_printf(&line, ",\"source\":\"%s\"}\n", sources[event->source]);
		} else {
			escape_terminal(&line, event->name, strlen(event->name));
			buffer_printf(&line, "%*s [%s]\n", (int)(48 - min(line.len, 48U)), "",
				      sources[event->source]);
		}
		buffer_flush(&line, stdout);
	}
	vec_free(&line);
	event_list_free(&list);
}

/* --top takes keys as they are typed, if the terminal is ours alone. */
static bool take_keyboard(const struct request *request, struct termios *saved)
{
	struct termios mode;

	if (!request->top || request->live.command || !isatty(STDOUT_FILENO) ||
	    tcgetpgrp(STDIN_FILENO) != getpgrp() || tcgetattr(STDIN_FILENO, saved))
		return false;
	mode = *saved;
	mode.c_lflag &= ~(ICANON | ECHO);
	return !tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

static int dump_session(struct request *request, struct session *session, struct warnings *warnings,
			struct error *err)
{
	struct stream *stream = stream_from_session(session, &request->names, warnings);
	struct dump_totals totals = {};
	struct termios saved;
	int ret = session_start(session, err);

	if (!ret) {
		if (take_keyboard(request, &saved))
			request->dump.keyboard = STDIN_FILENO;
		ret = dump_stream(stream, &request->dump, stdout, &totals, err);
		if (request->dump.keyboard >= 0)
			tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved);
	}
	if (totals.lost && !request->live.overwrite)
		warnings_add(
			warnings,
			"%llu of %llu records were lost; use a larger ring (-m), or profring-record",
			totals.lost, totals.lost + totals.samples);
	stream_close(stream);
	return ret;
}

static int read_live(struct request *request, struct warnings *warnings, struct error *err)
{
	struct session *session;
	int ret, status;

	request->live.default_to_producers = !request->top;
	request->live.command_to_stderr = true;
	request->live.interval = INTERVAL;
	session = session_open(&request->live, warnings, err);
	if (!session)
		return -err->code;
	/* The end may be hours away. */
	cli_warn(warnings);
	warnings_free(warnings);

	live_signals(session);
	ret = dump_session(request, session, warnings, err);
	status = session_status(session);
	if (ret && (status == 126 || status == 127))
		request->failure = status;
	else if (status)
		warnings_add(warnings, "the command ended with status %d", status);
	live_signals(NULL);
	session_close(session);
	return ret;
}

static int run(struct request *request, struct warnings *warnings, struct error *err)
{
	if (request->query == 'h')
		fputs(help, stdout);
	else if (request->query == FLAG_VERSION)
		cli_version();
	else if (request->query == FLAG_LIST)
		list_events(request, warnings);
	else if (request->input)
		return dump_file(request->input, &request->names, &request->dump, stdout, warnings,
				 err);
	else
		return read_live(request, warnings, err);
	if (fflush(stdout) || ferror(stdout))
		return error_set(err, errno, "cannot write the output: %m");
	return 0;
}

int main(int argc, char **argv)
{
	struct request request = {
		.dump = { .printer = &text_printer, .refresh = NSEC_PER_SEC, .keyboard = -1 },
	};
	struct warnings warnings = {};
	struct error err;
	int ret;

	signal(SIGPIPE, SIG_DFL);
	/*
	 * Output is gathered before it is written, and another buffer would only split the writes.
	 */
	setvbuf(stdout, NULL, _IONBF, 0);
	ret = parse_flags(&request, argc, argv, &err) ?: run(&request, &warnings, &err);
	cli_warn(&warnings);
	if (ret)
		ret = max(cli_fail(&err), request.failure);
	warnings_free(&warnings);
	live_options_free(&request.live);
	return ret;
}
