// SPDX-License-Identifier: GPL-2.0
#include "capture/session/pause.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/options/cgroups.h"
#include "capture/session/state.h"
#include "capture/options/system.h"

#define MAX_COMMAND 1024

static int open_channel(const char *name, bool fifo, int *fd, struct error *err)
{
	struct stat info;
	u64 number;

	/* Holding both ends of a FIFO lets its writers come and go. */
	if (fifo)
		*fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	else if (!parse_u64("--control's descriptor", name, 0, INT_MAX, &number, err))
		*fd = fcntl((int)number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else
		return -err->code;
	if (*fd < 0)
		return error_set(err, errno, "--control: cannot open %s%s: %m",
				 fifo ? "" : "descriptor ", name);
	if (fifo && (fstat(*fd, &info) || !S_ISFIFO(info.st_mode)))
		return error_set(err, EUSAGE, "--control: %s is not a FIFO: make one with mkfifo",
				 name);
	return 0;
}

int pause_open(struct session *session, struct error *err)
{
	const char *text = session->options->aim.control;
	struct pause *pause = &session->pause;
	char *control, *ack;
	bool fifo;
	int ret;

	if (session->options->off_cpu)
		session->offcpu =
			offcpu_new(&session->recording, &session->plan, session->warnings);
	if (session->offcpu && session->processes.pids.len)
		offcpu_watch_wakers(session->offcpu, session->perf);
	if (!text)
		return 0;
	fifo = !strncmp(text, "fifo:", strlen("fifo:"));
	if (!fifo && strncmp(text, "fd:", strlen("fd:")) != 0)
		return error_set(err, EUSAGE,
				 "--control takes fifo:CONTROL[,ACK] or fd:CONTROL[,ACK], not '%s'",
				 text);
	control = xstrdup(strchr(text, ':') + 1);
	ack = strchr(control, ',');
	if (ack)
		*ack++ = 0;
	ret = open_channel(control, fifo, &pause->control, err);
	if (!ret && ack && *ack)
		ret = open_channel(ack, fifo, &pause->ack, err);
	free(control);
	return ret;
}

void pause_close(struct pause *pause)
{
	if (pause->control > 0)
		close(pause->control);
	if (pause->ack > 0)
		close(pause->ack);
	vec_free(&pause->line);
}

static void add_process(struct stopped_threads *threads, pid_t pid)
{
	struct pid_list tids = {};

	list_threads(pid, &tids);
	vec_for_each(tid, &tids)
		vec_push(threads, { .pid = pid, .tid = *tid });
	vec_free(&tids);
}

static void add_cgroup(void *context, const struct cgroup *cgroup)
{
	struct stopped_threads *threads = context;
	struct buffer text = {};
	pid_t tid;

	if (read_text(&text, "%s/cgroup.threads", cgroup->folder))
		read_text(&text, "%s/tasks", cgroup->folder);
	for (char *at = text.items; (tid = (pid_t)strtol(at, &at, 10)) || *at == '\n';) {
		if (tid)
			vec_push(threads, { .pid = thread_process(tid), .tid = tid });
		else
			at++;
	}
	vec_free(&text);
}

/* The threads whose switches are counted. */
static void list_counted(struct session *session, struct stopped_threads *threads)
{
	const struct session_options *options = session->options;
	struct pid_list pids = {};

	if (options->aim.cgroups) {
		cgroups_walk(session->plan.events.items[0].cgroup_fd, add_cgroup, threads);
	} else if (options->tids.len || (options->pids.len && options->aim.no_inherit)) {
		vec_for_each(pid, &options->pids)
			vec_push(&pids, thread_process(*pid));
		vec_for_each(tid, &options->tids)
			vec_push(threads, { .pid = thread_process(*tid), .tid = *tid });
	} else if (!session->processes.pids.len) {
		list_processes(&pids);
	} else if (options->pids.len || (session->command.released && !options->aim.no_inherit)) {
		list_followed(session, &pids);
	}
	vec_for_each(pid, &pids)
		add_process(threads, *pid);
	vec_free(&pids);
}

static int start_backends(struct session *session, bool unused __maybe_unused, struct error *err)
{
	int ret = 0;

	vec_for_each(backend, &session->backends)
		ret = ret ?: (*backend)->ops->start(*backend, err);
	return ret;
}

/* Turns the events on with @enable, and tells --off-cpu what their threads were doing. */
static int resume(struct session *session, int (*enable)(struct session *, bool, struct error *),
		  struct error *err)
{
	struct stopped_threads threads = {};
	u64 time;
	int ret;

	if (!session->offcpu)
		return enable(session, true, err);
	list_counted(session, &threads);
	stopped_threads_unwind(&threads, &session->recording);
	offcpu_enable(session->offcpu, true);
	time = monotonic_now();
	ret = enable(session, true, err);
	stopped_threads_confirm(&threads);
	offcpu_resume(session->offcpu, &threads, time);
	stopped_threads_free(&threads);
	return ret;
}

int pause_start(struct session *session, struct error *err)
{
	u64 delay = session->options->aim.delay;

	if (!delay)
		return resume(session, start_backends, err);
	session->pause.paused = true;
	session->pause.resume_at = delay == DELAY_FOR_EVER ? 0 : monotonic_now() + delay;
	session_due(session, session->pause.resume_at ?: U64_MAX);
	return session_enable(session, false, err) ?: start_backends(session, false, err);
}

static int set_paused(struct session *session, bool paused, struct error *err)
{
	struct pause *pause = &session->pause;

	pause->resume_at = 0;
	if (pause->paused == paused)
		return 0;
	pause->paused = paused;
	if (!paused)
		return resume(session, session_enable, err);
	if (session->offcpu) {
		offcpu_cut(session->offcpu, monotonic_now(), true);
		offcpu_enable(session->offcpu, false);
	}
	return session_enable(session, false, err);
}

static int enable_named(struct session *session, const char *name, bool on, struct error *err)
{
	struct backend *backend = session->backends.items[0];

	for (u32 i = 0; i < session->plan.events.len; i++) {
		if (strcmp(session->plan.events.items[i].desc.name, name) != 0)
			continue;
		return backend->ops->enable(backend, i, on, err);
	}
	warnings_add(session->warnings, "--control: no event is called '%s'", name);
	return 0;
}

/* perf's commands. Its acknowledgement ends with a NUL, and so does this. */
static int obey(struct session *session, const char *command, struct error *err)
{
	bool on = !strncmp(command, "enable", strlen("enable"));
	const char *rest = command + strcspn(command, " ");
	struct pollfd ack = { .fd = session->pause.ack, .events = POLLOUT };
	int ret = 0;

	if (on || !strncmp(command, "disable", strlen("disable")))
		ret = *rest ? enable_named(session, rest + 1, on, err) :
			      set_paused(session, !on, err);
	else if (!strcmp(command, "snapshot"))
		session_snapshot(session);
	else if (!strcmp(command, "stop"))
		session_stop(session);
	else if (strcmp(command, "ping") != 0)
		warnings_add(session->warnings,
			     "--control: '%s' is none of enable, disable, snapshot, stop and ping",
			     command);
	if (!ret && ack.fd && poll(&ack, 1, 0) > 0 && ack.revents == POLLOUT &&
	    write(ack.fd, "ack\n", sizeof("ack\n")) < 0)
		warnings_add(session->warnings, "--control: cannot acknowledge: %m");
	return ret;
}

static int end_line(struct session *session, struct error *err)
{
	struct buffer *line = &session->pause.line;
	int ret;

	while (line->len && strchr(" \t\r", *vec_last(line)))
		line->len--;
	ret = line->len ? obey(session, buffer_text(line), err) : 0;
	line->len = 0;
	return ret;
}

static int read_commands(struct session *session, struct pollfd *polled, struct error *err)
{
	struct buffer *line = &session->pause.line;
	char text[PIPE_BUF];
	ssize_t len = read(polled->fd, text, sizeof(text));
	int ret = 0;

	if (!len || (len < 0 && errno != EAGAIN && errno != EINTR))
		polled->fd = -1;
	for (ssize_t i = 0; !ret && i < len; i++) {
		if (!text[i] || text[i] == '\n')
			ret = end_line(session, err);
		else if (line->len < MAX_COMMAND)
			buffer_putc(line, text[i]);
	}
	/* As in perf, a command needs no newline. */
	return ret || len == sizeof(text) ? ret : end_line(session, err);
}

int pause_serve(struct session *session, struct pollfd *polled, struct error *err)
{
	u64 resume_at;

	if (polled->revents && read_commands(session, polled, err))
		return -err->code;
	resume_at = session->pause.resume_at;
	if (resume_at && monotonic_now() >= resume_at)
		return set_paused(session, false, err);
	if (resume_at)
		session_due(session, resume_at);
	return 0;
}

void session_cut_waits(struct session *session)
{
	if (session->offcpu)
		offcpu_cut(session->offcpu, monotonic_now(), false);
}
