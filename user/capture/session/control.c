// SPDX-License-Identifier: GPL-2.0
#include "capture/session/control.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

#define MAX_COMMAND 1024
/* How long "enable" with no newline waits for the name of an event. */
#define PATIENCE (100 * NSEC_PER_MSEC)

static const char *const verbs[] = {
	[CONTROL_ENABLE] = "enable", [CONTROL_DISABLE] = "disable", [CONTROL_SNAPSHOT] = "snapshot",
	[CONTROL_STOP] = "stop",     [CONTROL_PING] = "ping",
};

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

int control_open(struct control *control, const char *text, struct error *err)
{
	char *names, *ack;
	bool fifo;
	int ret;

	fifo = !strncmp(text, "fifo:", strlen("fifo:"));
	if (!fifo && strncmp(text, "fd:", strlen("fd:")) != 0)
		return error_set(err, EUSAGE,
				 "--control takes fifo:CONTROL[,ACK] or fd:CONTROL[,ACK], not '%s'",
				 text);
	names = xstrdup(strchr(text, ':') + 1);
	ack = strchr(names, ',');
	if (ack)
		*ack++ = 0;
	ret = open_channel(names, fifo, &control->fd, err);
	if (!ret && ack && *ack)
		ret = open_channel(ack, fifo, &control->ack, err);
	free(names);
	return ret;
}

void control_close(struct control *control)
{
	if (control->fd > 0)
		close(control->fd);
	if (control->ack > 0)
		close(control->ack);
	vec_free(&control->line);
}

/* The verb that is the first word of @line, or -1. @rest gets what follows the word. */
static int find_verb(const char *line, const char **rest)
{
	size_t len = strcspn(line, " \t");

	*rest = line + len + strspn(line + len, " \t");
	for (int verb = 0; verb < (int)ARRAY_SIZE(verbs); verb++) {
		if (strlen(verbs[verb]) == len && !strncmp(line, verbs[verb], len))
			return verb;
	}
	return -1;
}

/* perf's acknowledgement ends with a NUL, and so does ours. */
static int end_line(struct control *control, struct error *err)
{
	struct pollfd ack = { .fd = control->ack, .events = POLLOUT };
	struct buffer *line = &control->line;
	const char *event;
	int verb, ret = 0;

	control->due = 0;
	while (line->len && strchr(" \t", *vec_last(line)))
		line->len--;
	if (!line->len)
		return 0;
	verb = find_verb(buffer_text(line), &event);
	if (verb >= 0)
		ret = control->obey(control->context, verb, event, err);
	else
		warnings_add(control->plan->warnings,
			     "--control: '%s' is none of enable, disable, snapshot, stop and ping",
			     line->items);
	line->len = 0;
	if (!ret && ack.fd && poll(&ack, 1, 0) > 0 && ack.revents == POLLOUT &&
	    write(ack.fd, "ack\n", sizeof("ack\n")) < 0)
		warnings_add(control->plan->warnings, "--control: cannot acknowledge: %m");
	return ret;
}

/*
 * When to obey a line that has no newline, which perf does not ask for. It is 0, for never, while
 * the line is only the start of a command.
 */
static u64 due_time(struct control *control)
{
	const char *line = buffer_text(&control->line), *rest;
	int verb = find_verb(line, &rest);
	bool begun = false;

	if (verb > CONTROL_DISABLE)
		return 1;
	for (size_t i = 0; verb < 0 && i < ARRAY_SIZE(verbs); i++)
		begun |= !strncmp(verbs[i], line, strlen(line));
	vec_for_each(event, &control->plan->events) {
		if (verb >= 0 && !strcmp(planned_name(event), rest))
			return monotonic_now() + PATIENCE;
		begun |= verb >= 0 && rest[-1] <= ' ' &&
			 !strncmp(planned_name(event), rest, strlen(rest));
	}
	return begun ? 0 : monotonic_now() + PATIENCE;
}

static int read_commands(struct control *control, struct pollfd *polled, struct error *err)
{
	char text[PIPE_BUF + 1] = "";
	ssize_t len = read(polled->fd, text, PIPE_BUF);
	const char *rest;
	int ret = 0;

	if (!len || (len < 0 && errno != EAGAIN && errno != EINTR)) {
		polled->fd = -1;
		return end_line(control, err);
	}
	for (size_t i = 0; control->due && i < ARRAY_SIZE(verbs); i++) {
		if (!strncmp(text, verbs[i], strlen(verbs[i])))
			ret = end_line(control, err);
	}
	for (rest = text; !ret && rest < text + len; rest++) {
		if (!*rest || *rest == '\n' || *rest == '\r')
			ret = end_line(control, err);
		else if (control->line.len < MAX_COMMAND && (control->line.len || *rest > ' '))
			buffer_putc(&control->line, *rest);
	}
	control->due = due_time(control);
	return ret;
}

int control_serve(struct control *control, struct pollfd *polled, struct error *err)
{
	if (polled->revents && read_commands(control, polled, err))
		return -err->code;
	return control->due && monotonic_now() >= control->due ? end_line(control, err) : 0;
}
