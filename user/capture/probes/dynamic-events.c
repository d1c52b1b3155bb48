// SPDX-License-Identifier: GPL-2.0
/* Writing to tracefs's dynamic_events, and seeing to it that nothing stays there. */
#include "capture/probes/dynamic-events.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/options/system.h"

/* Each probe is the one event of the system "profring_PID_TIME". */
#define SYSTEM_PREFIX "profring_"
/* kprobe_profile shows no more of a name than 44 bytes. */
#define MAX_EVENT_NAME 32
/* The kernel's limit on a command. */
#define MAX_LINE 4096

/*
 * The cleaner outlives a recorder that is killed. It reads the names of probes until its input
 * ends, and removes those that are left, which are busy until the kernel has closed their counters.
 * As a shell in a session of its own, it escapes a kill by name or by process group.
 */
static const char cleaner_script[] =
	"trap '' HUP TERM; exec 3<&0; {"
	"  while read -r probe <&3; do set -- \"$@\" \"$probe\"; done;"
	"  for probe; do tries=0;"
	"    while [ -e events/$probe ] && ! echo -:$probe >>dynamic_events &&"
	"      [ $((tries += 1)) -lt 6000 ]; do sleep 0.01; done;"
	"  done; } &";

/* Writes one line to dynamic_events. Returns 0 or a negative errno. */
static __printf(2, 3) int command(const struct dynamic_events *events, const char *format, ...)
{
	int fd = openat(events->tracefs, "dynamic_events", O_WRONLY | O_APPEND | O_CLOEXEC), ret;
	char line[MAX_LINE];
	va_list args;

	if (fd < 0)
		return -errno;
	va_start(args, format);
	ret = vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	/* The kernel takes each write for a whole line. */
	ret = ret >= MAX_LINE ? -E2BIG : write(fd, line, ret) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

/* Removes the probes of a recorder that was killed with its cleaner, as a whole cgroup may be. */
static void remove_orphans(const struct dynamic_events *events)
{
	struct buffer text = {};
	char *rest, *line;

	read_text(&text, "/proc/self/fd/%d/dynamic_events", events->tracefs);
	for (rest = text.items; (line = strsep(&rest, "\n"));) {
		const char *name = line + strcspn(line, ":");

		if (!strncmp(name, ":" SYSTEM_PREFIX, strlen(":" SYSTEM_PREFIX)) &&
		    kill((pid_t)strtol(name + strlen(":" SYSTEM_PREFIX), NULL, 10), 0) &&
		    errno == ESRCH)
			command(events, "-%.*s\n", (int)strcspn(name, " "), name);
	}
	vec_free(&text);
}

static int start_cleaner(struct dynamic_events *events, struct error *err)
{
	char *argv[] = { "sh", "-c", (char *)cleaner_script, NULL };
	char *environment[] = { "PATH=/usr/bin:/bin", NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	int ends[2], code;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_set(err, errno, "cannot open a socket: %m");
	events->cleaner = ends[0];
	posix_spawnattr_init(&attr);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	code = posix_spawn_file_actions_addfchdir_np(&actions, events->tracefs);
	code = code ?: posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	code = code  ?:
		       posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null",
							O_WRONLY, 0);
	code = code ?: posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	code = code ?: posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	code = code ?: posix_spawn(&pid, "/bin/sh", &actions, &attr, argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	close(ends[1]);
	if (code == ENOMEM)
		out_of_memory();
	if (code)
		return error_set(err, code, "probes need /bin/sh, to remove them after a kill: %m");
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return 0;
}

int dynamic_events_open(struct dynamic_events *events, struct error *err)
{
	*events = (struct dynamic_events){ .tracefs = -1, .cleaner = -1 };
	events->tracefs = tracefs_open(err);
	if (events->tracefs < 0)
		return events->tracefs;
	remove_orphans(events);
	return start_cleaner(events, err);
}

void dynamic_events_close(struct dynamic_events *events)
{
	vec_for_each(event, &events->defined)
		command(events, "-:%s\n", *event);
	words_free(&events->defined);
	if (events->cleaner >= 0)
		close(events->cleaner);
	if (events->tracefs >= 0)
		close(events->tracefs);
}

/* The cleaner is told before the event exists. */
const char *dynamic_event_name(struct dynamic_events *events, const char *function)
{
	char *event = xasprintf("%.*s_%zu", MAX_EVENT_NAME, function, events->defined.len);
	char *path;

	for (char *at = event; *at; at++)
		*at = isalpha((u8)*at) || (at > event && isdigit((u8)*at)) ? *at : '_';
	path = xasprintf(SYSTEM_PREFIX "%d_%llx/%s\n", getpid(), monotonic_now(), event);
	free(event);
	send(events->cleaner, path, strlen(path), MSG_NOSIGNAL);
	*strchr(path, '\n') = 0;
	vec_push(&events->defined, path);
	return path;
}

/* An entry of error_log is a line with "error: REASON", and then one with the command. */
static void find_reason(const struct dynamic_events *events, const char *line,
			struct buffer *reason)
{
	const char *error = NULL;
	struct buffer log = {};
	char *rest, *entry;

	read_text(&log, "/proc/self/fd/%d/error_log", events->tracefs);
	for (rest = log.items; (entry = strsep(&rest, "\n"));) {
		if (error && strstr(entry, line)) {
			reason->len = 0;
			buffer_puts(reason, error + strlen("error: "));
		}
		error = strstr(entry, "error: ");
	}
	vec_free(&log);
}

int dynamic_event_add(const struct dynamic_events *events, const char *event, const char *kind,
		      const char *rest, struct buffer *reason)
{
	int ret = command(events, "%s:%s %s\n", kind, event, rest);
	char *start;

	if (!ret)
		return 0;
	reason->len = 0;
	buffer_puts(reason, strerror(-ret));
	start = xasprintf("%s %.*s", event, (int)strcspn(rest, " "), rest);
	find_reason(events, start, reason);
	free(start);
	return ret;
}

int dynamic_event_describe(const char *event, struct event_descs *descs, struct error *err)
{
	char *tracepoint = xstrdup(event);
	size_t before = descs->len;
	int ret;

	*strchr(tracepoint, '/') = ':';
	ret = lookup_tracepoints(descs, tracepoint, true, err);
	if (!ret && descs->len == before)
		ret = error_set(err, ENOENT, "the probe %s has gone from tracefs: try again",
				event);
	free(tracepoint);
	return ret;
}

/* A line of kprobe_profile has an event's name without its system, its hits and its misses. */
struct kprobe_counts dynamic_event_counts(const struct dynamic_events *events, const char *event)
{
	const char *name = strchr(event, '/') + 1;
	struct buffer profile = {};
	char *rest, *line;
	struct kprobe_counts counts = {};

	read_text(&profile, "/proc/self/fd/%d/kprobe_profile", events->tracefs);
	for (rest = profile.items; (line = strsep(&rest, "\n"));) {
		line += strspn(line, " ");
		if (strncmp(line, name, strlen(name)) != 0 || line[strlen(name)] != ' ')
			continue;
		counts.hits += strtoull(line + strlen(name), &line, 10);
		counts.misses += strtoull(line, NULL, 10);
		counts.sites++;
	}
	vec_free(&profile);
	return counts;
}
