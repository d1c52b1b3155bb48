// SPDX-License-Identifier: GPL-2.0
/* profring-read: dumps live rings or a recording. */
#include <fnmatch.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "base/json.h"
#include "capture/events/lookup.h"
#include "capture/probes/probes.h"
#include "tools/cli-dump.h"
#include "tools/cli-live.h"
#include "tools/cli.h"
#include "tools/read.h"

/* How long a live record may wait to be shown, in milliseconds. */
#define INTERVAL 50

static void print_listed(const struct request *request, const char *name, const char *source,
			 bool direct)
{
	struct buffer line = {};

	if (request->dump.printer == &json_printer) {
		buffer_putc(&line, '{');
		json_string(&line, "event", name);
		json_string(&line, "source", source);
		if (direct)
			json_bool(&line, "direct", true);
		buffer_puts(&line, "}\n");
	} else {
		escape_terminal(&line, name, strlen(name));
		buffer_printf(&line, "%*s [%s]%s\n", (int)(48 - min(line.len, 48U)), "", source,
			      direct ? " direct" : "");
	}
	buffer_flush(&line, stdout);
	vec_free(&line);
}

static void list_events(const struct request *request, const char *glob, struct warnings *warnings)
{
	static const char *const sources[] = {
		[SOURCE_PRODUCER] = "producer",
		[SOURCE_HARDWARE] = "hardware",
		[SOURCE_SOFTWARE] = "software",
		[SOURCE_TRACEPOINT] = "tracepoint",
	};
	struct event_list list = {};

	event_list_all(&list, warnings);
	vec_for_each(event, &list) {
		if (!fnmatch(glob, event->name, 0))
			print_listed(request, event->name, sources[event->source], event->direct);
	}
	event_list_free(&list);
}

/* The globs are those of -e, or else the arguments. */
static int list(struct request *request, struct warnings *warnings, struct error *err)
{
	struct words globs = {}, probes = {};
	int ret = 0;

	vec_for_each(events, &request->live.events)
		words_split(&globs, events->list);
	while (!request->live.events.len && request->live.command && *request->live.command)
		words_split(&globs, *request->live.command++);
	if (!globs.len)
		list_events(request, "*", warnings);
	vec_for_each(glob, &globs) {
		if (is_probe(*glob))
			ret = ret ?: probes_list(*glob, &request->live, &probes, err);
		else
			list_events(request, *glob, warnings);
	}
	vec_for_each(name, &probes)
		print_listed(request, *name, "probe", false);
	words_free(&globs);
	words_free(&probes);
	if (!ret && (fflush(stdout) || ferror(stdout)))
		return error_set(err, errno, "cannot write the output: %m");
	return ret;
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
	struct selection selection = {};
	struct dump_totals totals = {};
	struct termios saved;
	int ret = selection_init(&selection, &request->dump.filter, &request->dump.spans, err);

	ret = ret ?: session_start(session, err);
	if (!ret) {
		live_watch_output(STDOUT_FILENO, request->live.duration);
		if (take_keyboard(request, &saved))
			request->dump.keyboard = STDIN_FILENO;
		ret = dump_stream(stream, &selection, &request->dump, stdout, &totals, warnings,
				  err);
		if (request->dump.keyboard >= 0)
			tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved);
	}
	if (totals.lost && !request->live.overwrite && !request->live.blackbox)
		warnings_add(
			warnings,
			"%llu of %llu records were lost; use a larger ring (-m), or profring-record",
			totals.lost, totals.lost + totals.samples);
	selection_free(&selection);
	stream_close(stream);
	return ret;
}

/* The list is kept, so that a warning that comes again is not repeated. */
static void warn_now(struct warnings *warnings)
{
	static size_t shown;

	pthread_mutex_lock(&warnings->lock);
	for (; shown < warnings->len; shown++)
		cli_say("warning: %s", warnings->items[shown]);
	pthread_mutex_unlock(&warnings->lock);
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
	warn_now(warnings);
	request->dump.warn = request->top ? NULL : warn_now;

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
	if (request->list)
		return list(request, warnings, err);
	if (request->input)
		return dump_file(request->input, &request->names, &request->dump, stdout, warnings,
				 err);
	return read_live(request, warnings, err);
}

int main(int argc, char **argv)
{
	struct request request;
	struct warnings warnings = {};
	struct error err;
	int ret;

	signal(SIGPIPE, SIG_DFL);
	/* Output is gathered before it is written, and a second buffer would split the writes. */
	setvbuf(stdout, NULL, _IONBF, 0);
	ret = request_parse(&request, argc, argv, &err) ?: run(&request, &warnings, &err);
	warn_now(&warnings);
	ret = ret < 0 ? max(cli_fail(&err), request.failure) : 0;
	warnings_free(&warnings);
	words_free(&request.dump.spans.specs);
	live_options_free(&request.live);
	return ret;
}
