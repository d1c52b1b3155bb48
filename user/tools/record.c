// SPDX-License-Identifier: GPL-2.0
/* profring-record: live events into a perf.data. */
#include <signal.h>

#include "tools/cli-live.h"
#include "tools/cli.h"
#include "tools/record-flags.h"

static void warn_of_gaps(const struct file_summary *file)
{
	const struct recording *recording = file->recording;
	bool blackbox = !strcmp(recording_info(recording, "backend") ?: "", "blackbox");

	for (size_t i = 0; i < recording->events.len; i++) {
		const char *name = recording->events.items[i]->name;

		if (file->events[i].lost && blackbox)
			cli_say("warning: %llu records of %s were overwritten: a larger blackbox_kb keeps more",
				file->events[i].lost, name);
		else if (file->events[i].lost)
			cli_say("warning: lost %llu records of %s: a larger ring than -m %s holds more",
				file->events[i].lost, name,
				recording_info(recording, "ring_pages"));
		if (file->events[i].throttled)
			cli_say("warning: the kernel throttled %s %llu times, so its samples are thinned: %s, or raise kernel.perf_event_max_sample_rate",
				name, file->events[i].throttled,
				recording->events.items[i]->attr.freq ? "lower -F" : "raise -c");
	}
	cli_warn(file->warnings);
}

static void summarise(const struct file_summary *file)
{
	cli_say("wrote %llu samples to %s (%.2f MB, %s back end)", file->samples, file->name,
		(double)file->bytes / 1e6, recording_info(file->recording, "backend"));
	warn_of_gaps(file);
}

static int run(struct session *session, struct recorder *recorder, const struct record_args *args,
	       struct warnings *warnings)
{
	struct error err;
	int status;

	if (session_start(session, &err)) {
		status = cli_fail(&err);
		return session_status(session) ?: status;
	}
	cli_warn(warnings);
	if (recorder_stream(recorder) >= 0)
		live_watch_output(recorder_stream(recorder), args->live.duration);
	return recorder_run(recorder, &err) ? cli_fail(&err) : session_status(session);
}

static int record(struct record_args *args, struct warnings *warnings)
{
	struct recorder *recorder = NULL;
	struct session *session;
	struct error err;
	int status;

	args->recorder.finished = args->quiet ? warn_of_gaps : summarise;
	session = session_open(&args->live, warnings, &err);
	/* The command has been forked, so it keeps its own handling of these. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_DFL);
	if (session)
		recorder = recorder_new(session, &args->live, &args->recorder, warnings, &err);
	if (recorder) {
		live_signals(session);
		status = run(session, recorder, args, warnings);
		live_signals(NULL);
	} else {
		status = cli_fail(&err);
	}
	recorder_free(recorder);
	session_close(session);
	return status;
}

static int embed(const struct record_args *args, struct warnings *warnings)
{
	struct error err;
	u64 added;

	signal(SIGXFSZ, SIG_IGN);
	if (recording_embed_symbols(args->embed_into, &added, warnings, &err))
		return cli_fail(&err);
	if (!args->quiet)
		cli_say("added %.2f MB of symbols to %s", (double)added / 1e6, args->embed_into);
	return 0;
}

int main(int argc, char **argv)
{
	struct warnings warnings = {};
	struct record_args args;
	struct error err;
	int status = 0, ret = record_args_parse(&args, argc, argv, &err);

	if (ret < 0)
		status = cli_fail(&err);
	else if (!ret)
		status = args.embed_into ? embed(&args, &warnings) : record(&args, &warnings);
	cli_warn(&warnings);
	warnings_free(&warnings);
	live_options_free(&args.live);
	return status;
}
