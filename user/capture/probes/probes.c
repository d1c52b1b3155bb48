// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/probes.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/probes/functions.h"
#include "capture/options/system.h"

/* Each probe is the one event of the system "profring_PID_TIME". */
#define SYSTEM_PREFIX "profring_"
#define MAX_EVENT_NAME 63

#define KERNEL_ARGUMENTS \
	"arg1=$arg1:x64 arg2=$arg2:x64 arg3=$arg3:x64 arg4=$arg4:x64 arg5=$arg5:x64 arg6=$arg6:x64"
#ifdef __aarch64__
#define USER_ARGUMENTS \
	"arg1=%x0:x64 arg2=%x1:x64 arg3=%x2:x64 arg4=%x3:x64 arg5=%x4:x64 arg6=%x5:x64"
#else
#define USER_ARGUMENTS \
	"arg1=%di:x64 arg2=%si:x64 arg3=%dx:x64 arg4=%cx:x64 arg5=%r8:x64 arg6=%r9:x64"
#endif
/* A function that returns an int leaves the register's upper half undefined. */
#define RETURN_VALUE "retval=$retval:s64 retval32=$retval:s32"

static const struct probe_kind {
	const char *prefix, *command, *fields;
	bool user;
} kinds[] = {
	{ "kprobe:", "p", KERNEL_ARGUMENTS, false },
	/* The most calls that may be under way at once. By default, returns are missed above ten. */
	{ "kretprobe:", "r4096", RETURN_VALUE, false },
	{ "uprobe:", "p", USER_ARGUMENTS, true },
	{ "uretprobe:", "r", RETURN_VALUE, true },
};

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

struct probes {
	int tracefs, cleaner;
	/* "SYSTEM/EVENT" of each. */
	struct words defined;
};

static const struct probe_kind *kind_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!strncmp(name, kinds[i].prefix, strlen(kinds[i].prefix)))
			return &kinds[i];
	}
	return NULL;
}

bool is_probe(const char *name)
{
	return kind_of(name);
}

/* Writes one line to dynamic_events. Returns 0 or a negative errno. */
static __printf(2, 3) int command(const struct probes *probes, const char *format, ...)
{
	int fd = openat(probes->tracefs, "dynamic_events", O_WRONLY | O_APPEND | O_CLOEXEC), ret;
	va_list args;

	if (fd < 0)
		return -errno;
	va_start(args, format);
	ret = vdprintf(fd, format, args) < 0 ? -errno : 0;
	va_end(args);
	close(fd);
	return ret;
}

/* Removes the probes of a recorder that was killed with its cleaner, as a whole cgroup may be. */
static void remove_orphans(const struct probes *probes)
{
	struct buffer text = {};
	char *rest, *line;

	read_text(&text, "/proc/self/fd/%d/dynamic_events", probes->tracefs);
	for (rest = text.items; (line = strsep(&rest, "\n"));) {
		const char *name = line + strcspn(line, ":");

		if (!strncmp(name, ":" SYSTEM_PREFIX, strlen(":" SYSTEM_PREFIX)) &&
		    kill((pid_t)strtol(name + strlen(":" SYSTEM_PREFIX), NULL, 10), 0) &&
		    errno == ESRCH)
			command(probes, "-%.*s\n", (int)strcspn(name, " "), name);
	}
	vec_free(&text);
}

static int start_cleaner(struct probes *probes, struct error *err)
{
	char *argv[] = { "sh", "-c", (char *)cleaner_script, NULL };
	char *environment[] = { "PATH=/usr/bin:/bin", NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	int ends[2], code;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_set(err, errno, "cannot open a socket: %m");
	probes->cleaner = ends[0];
	posix_spawnattr_init(&attr);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addfchdir_np(&actions, probes->tracefs);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	code = posix_spawn(&pid, "/bin/sh", &actions, &attr, argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	close(ends[1]);
	if (code)
		return error_set(err, code, "probes need /bin/sh, to remove them after a kill: %m");
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return 0;
}

static int probes_open(struct probes **probes, struct error *err)
{
	int tracefs = tracefs_open(err);

	if (tracefs < 0)
		return tracefs;
	*probes = xmemdup(&(struct probes){ .tracefs = tracefs, .cleaner = -1 }, sizeof(**probes));
	remove_orphans(*probes);
	return start_cleaner(*probes, err);
}

static int check_support(const struct probes *probes, bool user, const char *name,
			 struct error *err)
{
	if (!faccessat(probes->tracefs, user ? "uprobe_events" : "kprobe_events", W_OK, AT_EACCESS))
		return 0;
	if (errno == ENOENT)
		return error_set(err, EOPNOTSUPP, "%s needs a kernel with CONFIG_%cPROBE_EVENTS",
				 name, user ? 'U' : 'K');
	return error_set(err, errno, "cannot define %s in tracefs (%m): run as root", name);
}

/* Chooses a probe's "SYSTEM/EVENT", and tells the cleaner before the probe exists. */
static const char *announce(struct probes *probes, const char *function)
{
	char *event = xasprintf("%s%.*s", isdigit((u8)*function) ? "_" : "", MAX_EVENT_NAME - 1,
				function);
	char *path;

	for (char *at = event; *at; at++)
		*at = isalnum((u8)*at) ? *at : '_';
	path = xasprintf(SYSTEM_PREFIX "%d_%llx/%s\n", getpid(), monotonic_now(), event);
	free(event);
	send(probes->cleaner, path, strlen(path), MSG_NOSIGNAL);
	*strchr(path, '\n') = 0;
	vec_push(&probes->defined, path);
	return path;
}

static int define_kprobe(struct probes *probes, const struct probe_kind *kind, const char *name,
			 struct error *err)
{
	const char *function = name + strlen(kind->prefix), *end = function;
	int ret;

	while (isalnum((u8)*end) || (*end && strchr("_.:", *end)))
		end++;
	if (*end || end == function || isdigit((u8)*function))
		return error_set(err, EUSAGE, "-e takes %sFUNCTION or %sMODULE:FUNCTION, not '%s'",
				 kind->prefix, kind->prefix, name);
	ret = command(probes, "%s:%s %s %s\n", kind->command, announce(probes, function), function,
		      kind->fields);
	if (ret == -EADDRNOTAVAIL)
		return error_set(
			err, -ret,
			"%s: several functions have that name; for a module's, use %sMODULE:%s",
			name, kind->prefix, function);
	if (ret == -ENOENT || ret == -EINVAL)
		return error_set(
			err, ENOENT,
			"%s: the kernel has no such function, or it is inlined or may not be probed; see /proc/kallsyms",
			name);
	return ret ? error_set(err, -ret, "the kernel refuses %s: %m", name) : 0;
}

static int define_uprobe(struct probes *probes, const struct probe_kind *kind, const char *name,
			 struct error *err)
{
	struct functions found = {};
	const char *event;
	int ret = functions_find(&found, name, name + strlen(kind->prefix), err);

	if (ret)
		return ret;
	event = announce(probes, found.name);
	/* tracefs cannot take a path with a blank in it, but follows a descriptor's link. */
	for (size_t i = 0; !ret && i < found.offsets.len; i++)
		ret = command(probes, "%s:%s /proc/self/fd/%d:0x%llx %s\n", kind->command, event,
			      found.fd, found.offsets.items[i], kind->fields);
	functions_free(&found);
	return ret ? error_set(err, -ret, "the kernel refuses %s: %m", name) : 0;
}

int probes_add(struct probes **probes, const char *name, struct event_descs *descs,
	       struct error *err)
{
	const struct probe_kind *kind = kind_of(name);
	size_t before = descs->len;
	char *tracepoint;
	int ret = *probes ? 0 : probes_open(probes, err);

	ret = ret ?: check_support(*probes, kind->user, name, err);
	ret = ret ?: (kind->user ? define_uprobe : define_kprobe)(*probes, kind, name, err);
	if (ret)
		return ret;
	tracepoint = xstrdup(*vec_last(&(*probes)->defined));
	*strchr(tracepoint, '/') = ':';
	ret = lookup_tracepoints(descs, tracepoint, true, err);
	free(tracepoint);
	if (ret || descs->len == before)
		return ret ?: error_set(err, ENOENT, "%s has gone from tracefs: try again", name);
	free(vec_last(descs)->name);
	vec_last(descs)->name = xstrdup(name);
	return 0;
}

void probes_free(struct probes *probes)
{
	if (!probes)
		return;
	vec_for_each(event, &probes->defined)
		command(probes, "-:%s\n", *event);
	words_free(&probes->defined);
	if (probes->cleaner >= 0)
		close(probes->cleaner);
	close(probes->tracefs);
	free(probes);
}
