// SPDX-License-Identifier: GPL-2.0
/* profring-record: live events into a perf.data. */
#include <signal.h>

#include "capture/recorder/recorder.h"
#include "tools/cli-live.h"
#include "tools/cli.h"

#define MAX_COMPRESSION 22

enum {
	FLAG_EMBED_SYMBOLS = LIVE_FLAGS_END,
	FLAG_SWITCH_MAX_FILES,
	FLAG_SWITCH_OUTPUT,
	FLAG_UNWIND,
};

static const struct option long_flags[] = {
	LIVE_LONG_FLAGS,
	{ "compression-level", optional_argument, NULL, 'z' },
	{ "embed-symbols", no_argument, NULL, FLAG_EMBED_SYMBOLS },
	{ "help", no_argument, NULL, 'h' },
	{ "no-buildid-cache", no_argument, NULL, 'N' },
	{ "output", required_argument, NULL, 'o' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "switch-max-files", required_argument, NULL, FLAG_SWITCH_MAX_FILES },
	{ "switch-output", optional_argument, NULL, FLAG_SWITCH_OUTPUT },
	{ "unwind", no_argument, NULL, FLAG_UNWIND },
	{ "version", no_argument, NULL, 'V' },
	/* Flags of perf's that ask for what is always so. */
	{ "buildid-mmap", no_argument, NULL, 'T' },
	{ "clockid", required_argument, NULL, 'k' },
	{ "no-bpf-event", no_argument, NULL, 'T' },
	{ "sample-cpu", no_argument, NULL, 'T' },
	{ "timestamp", no_argument, NULL, 'T' },
	{},
};

static const char help[] =
	"Usage: profring-record [OPTION]... [-- COMMAND [ARGUMENT]...]\n"
	"Record samples and events into perf.data, for as long as COMMAND runs or until Ctrl-C.\n"
	"\n"
	"What to record (by default cycles, or cpu-clock where there are no hardware counters):\n" LIVE_HELP
	"\n"
	"Where it goes:\n"
	"  -o, --output FILE       perf.data by default, or - for standard output\n"
	"  -z, --compression-level[=N]\n"
	"                          compress with zstd (level 1)\n"
	"      --unwind            unwind as --call-graph dwarf does, but now, and keep no stacks\n"
	"      --embed-symbols     make the recording report the same on another machine\n"
	"  -N, --no-buildid-cache  do not copy the binaries that were hit to ~/.debug\n"
	"      --switch-output[=WHEN]\n"
	"                          begin a new file at 'signal' (SIGUSR2), a size (100M) or a time (30s)\n"
	"      --switch-max-files N\n"
	"                          keep only the newest N of those files\n"
	"  -q, --quiet             print only warnings and errors\n"
	"  -h, --help              this text\n"
	"  -V, --version           the version\n"
	"\n"
	"Examples:\n"
	"  profring-record -g -- make            profile a command, with call chains\n"
	"  profring-record -p 1234 --duration 10 profile a running process for ten seconds\n"
	"  profring-record --off-cpu -- ./server see where it waits as well\n"
	"  profring-record -e 'mydrv:*' --overwrite\n"
	"                                        keep a driver's newest events\n";

struct arguments {
	struct session_options live;
	struct recorder_options recorder;
	/* --help or --version has been answered. */
	bool done;
};

static void warn_of_loss(const struct file_summary *file)
{
	const struct recording *recording = file->recording;

	for (size_t i = 0; i < recording->events.len; i++) {
		if (file->lost[i])
			cli_say("warning: lost %llu records of %s: a larger ring than -m %s holds more",
				file->lost[i], recording->events.items[i]->name,
				recording_info(recording, "ring_pages"));
	}
}

static void summarise(const struct file_summary *file)
{
	cli_say("wrote %llu samples to %s (%.2f MB, %s back end)", file->samples, file->name,
		(double)file->bytes / 1e6, recording_info(file->recording, "backend"));
	warn_of_loss(file);
}

static int parse_switch(const char *text, struct switch_options *switching, struct error *err)
{
	static const char units[] = "BKMGsmhd";
	static const double scales[] = { 1, 1 << 10, 1 << 20, 1 << 30, 1e9, 60e9, 3600e9, 86400e9 };
	const char *unit;
	double amount;
	char *end;

	if (!text || !strcmp(text, "signal")) {
		switching->on_snapshot = true;
		return 0;
	}
	amount = strtod(text, &end);
	unit = *end && !end[1] ? strchr(units, *end == 'k' ? 'K' : *end) : NULL;
	amount *= unit ? scales[unit - units] : 0;
	if (!(amount >= 1 && amount < 1e18))
		return error_set(
			err, EUSAGE,
			"--switch-output takes 'signal', a size in B, K, M or G, or a time in s, m, h or d, not '%s'",
			text);
	*(unit < strchr(units, 's') ? &switching->bytes : &switching->nanoseconds) = (u64)amount;
	return 0;
}

static int check_clock(const char *name, struct error *err)
{
	if (strcmp(name, "1") != 0 && strcasecmp(name, "mono") != 0 &&
	    strcasecmp(name, "monotonic") != 0 && strcasecmp(name, "CLOCK_MONOTONIC") != 0)
		return error_set(err, EUSAGE,
				 "-k takes only mono, the clock of every record, not '%s'", name);
	return 0;
}

static int own_flag(struct arguments *args, int flag, struct error *err)
{
	struct recorder_options *options = &args->recorder;
	u64 level = 1;

	switch (flag) {
	case 'h':
		fputs(help, stdout);
		args->done = true;
		return 0;
	case 'V':
		cli_version();
		args->done = true;
		return 0;
	case 'k':
		return check_clock(optarg, err);
	case 'T':
		return 0;
	case 'N':
		options->keep.no_cache = true;
		return 0;
	case 'o':
		options->path = optarg;
		return 0;
	case 'q':
		options->finished = warn_of_loss;
		return 0;
	case 'z':
		if (optarg && parse_u64("-z", optarg, 1, MAX_COMPRESSION, &level, err))
			return -EUSAGE;
		options->compression = (int)level;
		return 0;
	case FLAG_EMBED_SYMBOLS:
		options->keep.embed = true;
		return 0;
	case FLAG_SWITCH_MAX_FILES:
		return parse_u64("--switch-max-files", optarg, 1, U32_MAX,
				 &options->switching.max_files, err);
	case FLAG_SWITCH_OUTPUT:
		return parse_switch(optarg, &options->switching, err);
	default:
		options->unwind = true;
		return 0;
	}
}

/* perf takes --switch-output's value only after "=", which is easy to forget. */
static void take_detached_switch(int argc, char **argv)
{
	struct switch_options tried = {};
	struct error ignored;

	if (!optarg && optind < argc && !parse_switch(argv[optind], &tried, &ignored))
		optarg = argv[optind++];
}

static int parse_arguments(int argc, char **argv, struct arguments *args, struct error *err)
{
	const struct switch_options *switching = &args->recorder.switching;
	int flag, ret = 0;

	while (ret >= 0 && !args->done &&
	       (flag = getopt_long(argc, argv, "+:" LIVE_SHORT_FLAGS "hk:No:qTVz::", long_flags,
				   NULL)) != -1) {
		if (flag == '?' || flag == ':')
			return cli_bad_flag(flag, argv, err);
		if (flag == FLAG_SWITCH_OUTPUT)
			take_detached_switch(argc, argv);
		ret = live_flag(&args->live, flag, optarg, err) ?: own_flag(args, flag, err);
	}
	if (ret < 0 || args->done)
		return min(ret, 0);
	if (switching->max_files && !recorder_switches(switching))
		return error_set(err, EUSAGE, "--switch-max-files needs --switch-output");
	if (args->recorder.unwind)
		args->live.call_graph = CALL_GRAPH_DWARF;
	args->live.command = optind < argc ? argv + optind : NULL;
	args->live.command_to_stderr =
		!strcmp(args->recorder.path, "-") || !strcmp(args->recorder.path, "/dev/stdout");
	return 0;
}

static int record(struct session *session, const struct arguments *args, struct warnings *warnings)
{
	struct recorder *recorder;
	struct error err;
	int status = 0;

	/* The command has been forked, so it keeps its own handling of these. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_DFL);
	recorder = recorder_new(session, &args->live, &args->recorder, warnings, &err);
	if (!recorder)
		return cli_fail(&err);

	live_signals(session);
	if (session_start(session, &err)) {
		status = cli_fail(&err);
		status = session_status(session) ?: status;
	} else {
		cli_warn(warnings);
		warnings_free(warnings);
		status = recorder_run(recorder, &err) ? cli_fail(&err) : session_status(session);
	}
	live_signals(NULL);
	recorder_free(recorder);
	return status;
}

int main(int argc, char **argv)
{
	struct arguments args = { .recorder = { .path = "perf.data", .finished = summarise } };
	struct warnings warnings = {};
	struct session *session;
	struct error err;
	int status = 0;

	if (parse_arguments(argc, argv, &args, &err)) {
		status = cli_fail(&err);
	} else if (!args.done) {
		session = session_open(&args.live, &warnings, &err);
		status = session ? record(session, &args, &warnings) : cli_fail(&err);
		session_close(session);
		cli_warn(&warnings);
	}
	warnings_free(&warnings);
	live_options_free(&args.live);
	return status;
}
