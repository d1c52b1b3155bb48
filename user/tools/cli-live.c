// SPDX-License-Identifier: GPL-2.0
/* The flags of a live session. */
#include "tools/cli-live.h"

#include <ctype.h>
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#include "capture/options/targets.h"
#include "decode/module/box-reader.h"

#define MAX_RING_PAGES (1U << 20)

/* Blanks separate pids too, as in what pidof and pgrep print. */
static int add_pids(const struct flag_use *use)
{
	char *list = xstrdup(use->text), *rest = list, *word;
	struct pid_list *pids = use->target;
	size_t before = pids->len;
	int ret = 0;
	u64 pid;

	while (!ret && (word = strtok_r(rest, ", \t\r\n", &rest))) {
		ret = parse_u64(use->what, word, 1, INT_MAX, &pid, use->err);
		vec_push(pids, (pid_t)pid);
	}
	free(list);
	if (pids->len == before)
		return error_set(
			use->err, EUSAGE,
			"%s got an empty list: if pidof gave it, no such program is running",
			use->what);
	return ret;
}

static bool is_number(const char *word)
{
	return *word && !word[strspn(word, "0123456789")];
}

static int set_pages(const struct flag_use *use)
{
	static const char units[] = "BKMG";
	u64 page = sysconf(_SC_PAGESIZE), count;
	const char *unit;
	char *end;

	count = strtoull(use->text, &end, 10);
	unit = *end ? strchr(units, toupper((u8)*end)) : NULL;
	if (unit && count <= U32_MAX) {
		count = ((count << 10 * (unit - units)) + page - 1) / page;
		end++;
	}
	if (!isdigit((u8)*use->text) || *end || !count || count > MAX_RING_PAGES)
		return error_set(
			use->err, EUSAGE,
			"-m takes from 1 to %u pages, or a size such as 512K or 4M, not '%s'",
			MAX_RING_PAGES, use->text);
	*(u32 *)use->target = count;
	return 0;
}

static int set_frame_pointers(const struct flag_use *use)
{
	struct session_options *options = use->target;

	options->call_graph = options->call_graph ?: CALL_GRAPH_FP;
	return 0;
}

static int set_call_graph(const struct flag_use *use)
{
	struct session_options *options = use->target;
	const char *text = use->text;
	u64 size = 0;

	if (!strcmp(text, "fp")) {
		options->call_graph = CALL_GRAPH_FP;
		return 0;
	}
	if (strncmp(text, "dwarf", 5) != 0 || (text[5] && text[5] != ','))
		return error_set(use->err, EUSAGE,
				 "--call-graph takes fp or dwarf[,SIZE], not '%s'", text);
	if (text[5] &&
	    parse_u64("--call-graph's size", text + 6, 8, MAX_STACK_SIZE, &size, use->err))
		return -EUSAGE;
	options->call_graph = CALL_GRAPH_DWARF;
	options->stack_size = ALIGN(size, 8);
	return 0;
}

static int set_duration(const struct flag_use *use)
{
	double seconds;

	if (parse_double(use->what, use->text, 0.001, 1e9, &seconds, use->err))
		return -EUSAGE;
	*(u64 *)use->target = (u64)(seconds * NSEC_PER_SEC);
	return 0;
}

static int add_events(const struct flag_use *use)
{
	struct session_options *options = use->target;

	vec_push(&options->events, { .list = use->text });
	return 0;
}

/* Has @set change the member at @offset of the last -e. */
static int set_of_event(const struct flag_use *use, size_t offset, flag_setter *set)
{
	struct flag_use of_event = *use;
	struct session_options *options = use->target;

	if (!options->events.len)
		return error_set(use->err, EUSAGE, "%s must follow the -e that it applies to",
				 use->what);
	of_event.target = (char *)vec_last(&options->events) + offset;
	return set(&of_event);
}

static int add_filter(const struct flag_use *use)
{
	return set_of_event(use, offsetof(struct event_request, filter), flag_add_test);
}

static int set_once(const struct flag_use *use)
{
	const char *const *text = use->target;

	return *text && strcmp(*text, use->text) != 0 ? flag_conflict(use) : flag_set_text(use);
}

static int set_name(const struct flag_use *use)
{
	return set_of_event(use, offsetof(struct event_request, name), set_once);
}

static int add_field(const struct flag_use *use)
{
	return set_of_event(use, offsetof(struct event_request, fields), flag_add_word);
}

static int set_frequency(const struct flag_use *use)
{
	if (strcmp(use->text, "max") != 0)
		return parse_u64(use->what, use->text, 1, INT_MAX, use->target, use->err);
	*(u64 *)use->target = U64_MAX;
	return 0;
}

static int add_cpus(const struct flag_use *use)
{
	return parse_cpus(use->what, use->text, use->target, use->err);
}

/* As in perf, a cgroup is watched on every CPU, and its samples say which cgroup they are of. */
static int add_cgroups(const struct flag_use *use)
{
	struct session_options *options = use->target;
	char *earlier = options->cgroups;

	options->cgroups = earlier ? xasprintf("%s,%s", earlier, use->text) : xstrdup(use->text);
	free(earlier);
	options->all_cgroups = options->system_wide = true;
	return 0;
}

static int add_user(const struct flag_use *use)
{
	struct session_options *options = use->target;
	const struct passwd *user = getpwnam(use->text);
	size_t before = options->pids.len;
	u64 uid = user ? user->pw_uid : 0;

	if (!user && parse_u64(use->what, use->text, 0, U32_MAX - 1, &uid, use->err))
		return error_set(use->err, EUSAGE, "-u: there is no user '%s'", use->text);
	options->by_user = true;
	list_user_processes(uid, &options->pids);
	if (options->pids.len == before)
		return error_set(use->err, ESRCH, "-u: no process of %s is running", use->text);
	return 0;
}

static int set_delay(const struct flag_use *use)
{
	u64 *delay = use->target;

	if (!strcmp(use->text, "-1")) {
		*delay = DELAY_FOR_EVER;
		return 0;
	}
	if (parse_u64(use->what, use->text, 0, INT_MAX, delay, use->err))
		return error_set(use->err, EUSAGE,
				 "-D takes milliseconds, or -1 to wait for --control, not '%s'",
				 use->text);
	*delay *= NSEC_PER_MSEC;
	return 0;
}

#define OPTIONS struct session_options

static int set_blackbox(const struct flag_use *use)
{
	*(unsigned int *)use->target = use->text ? box_part_named(use->text) : BOX_LAST;
	if (*(unsigned int *)use->target)
		return 0;
	return error_set(use->err, EUSAGE, "%s: '%s' is not incident or previous", use->what,
			 use->text);
}

const struct flag live_flags[] = {
	{ 'e', "event", "EVENTS", "names or globs, with :u or :k; {a,b} is a group",
	  .set = add_events, .repeats = true },
	{ 0, "filter", "EXPR", "keep the last -e's records whose fields match", .set = add_filter,
	  .repeats = true },
	{ 0, "name", "NAME", "rename the last -e's event", .set = set_name, .repeats = true },
	{ 0, "field", "NAME=SOURCE:TYPE",
	  "add a field to the last -e's probe, as in path=arg2:string", .set = add_field,
	  .repeats = true },
	{ 0, "wait-events", NULL, "-e may name producers' events that do not exist yet",
	  FLAG_SWITCH(OPTIONS, wait_events) },
	{ 'F', "freq", "HZ", "samples a second (4000), or 'max'",
	  FLAG_CALL(OPTIONS, frequency, set_frequency), .words = "max" },
	{ 'c', "count", "N", "one sample every N events", FLAG_NUMBER(OPTIONS, period, 1, 0x1p63) },
	{ 'g', NULL, NULL, "call chains, by frame pointers", .set = set_frame_pointers },
	{ 0, "call-graph", "MODE", "fp, or dwarf[,SIZE] to copy SIZE bytes of stack (8192)",
	  .set = set_call_graph, .words = "fp dwarf" },
	{ 0, "off-cpu", NULL, "also the time spent blocked or waiting for a CPU",
	  FLAG_SWITCH(OPTIONS, off_cpu) },
	{ 0, "switch-events", NULL, "also a record of each context switch",
	  FLAG_SWITCH(OPTIONS, switch_events) },
	{ 0, "all-user", NULL, "sample only user space", FLAG_SWITCH(OPTIONS, all_user) },
	{ 0, "all-kernel", NULL, "sample only the kernel", FLAG_SWITCH(OPTIONS, all_kernel) },
	{ 'a', "all-cpus", NULL, "the whole system", FLAG_SWITCH(OPTIONS, system_wide) },
	{ 'p', "pid", "PIDS", "running processes", FLAG_ADD(OPTIONS, pids, add_pids),
	  .takes = is_number },
	{ 't', "tid", "TIDS", "running threads", FLAG_ADD(OPTIONS, tids, add_pids),
	  .takes = is_number },
	{ 0, "follow-children", NULL, "with -p, also the children that they have already",
	  FLAG_SWITCH(OPTIONS, follow_children) },
	{ 0, "no-inherit", NULL, "leave out new threads and children",
	  FLAG_SWITCH(OPTIONS, no_inherit) },
	{ 'u', "uid", "USER", "a user's running processes, and what they start", .set = add_user,
	  .repeats = true },
	{ 'G', "cgroup", "NAMES", "a cgroup, or one for each event", .set = add_cgroups,
	  .repeats = true },
	{ 'C', "cpu", "CPUS", "only these CPUs, as in 0-3,8", FLAG_ADD(OPTIONS, cpus, add_cpus) },
	{ 'm', "mmap-pages", "PAGES", "each CPU's ring, in pages or with a unit, as in 4M",
	  FLAG_CALL(OPTIONS, pages, set_pages) },
	{ 0, "overwrite", NULL, "keep the newest records; SIGUSR2 takes a snapshot",
	  FLAG_SWITCH(OPTIONS, overwrite) },
	{ 0, "blackbox", "[=WHICH]",
	  "take the module's black box, and end; or the box as it was at an incident, or that of the previous boot",
	  FLAG_CALL(OPTIONS, blackbox, set_blackbox), .words = "incident previous" },
	{ 0, "duration", "SECONDS", "stop after this long",
	  FLAG_CALL(OPTIONS, duration, set_duration) },
	{ 'D', "delay", "MSECS", "enable the events after this long; -1 waits for --control",
	  FLAG_CALL(OPTIONS, delay, set_delay) },
	{ 0, "control", "fifo:CTL[,ACK]",
	  "take enable, disable, snapshot and stop from a FIFO, or with fd: from a descriptor",
	  FLAG_TEXT(OPTIONS, control) },
	{ 0, "backend", "NAME", "auto, module (profring.ko) or perf (perf_event_open)",
	  FLAG_WORD(OPTIONS, backend, "auto module perf") },
	{},
};

void live_options_free(struct session_options *options)
{
	vec_for_each(request, &options->events)
		words_free(&request->fields);
	vec_free(&options->events);
	vec_free(&options->pids);
	vec_free(&options->tids);
	free(options->cgroups);
}
