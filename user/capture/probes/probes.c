// SPDX-License-Identifier: GPL-2.0
/* From a probe's name to its events in tracefs, and the counters that those need beside a session's. */
#include "capture/probes/probes.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/no-memory.h"
#include "capture/events/return-ip.h"
#include "capture/options/system.h"
#include "capture/options/targets.h"
#include "capture/probes/bpf.h"
#include "capture/probes/builds.h"
#include "capture/probes/dynamic-events.h"
#include "capture/probes/fetcher.h"
#include "capture/probes/forks.h"
#include "capture/probes/gate.h"
#include "capture/probes/replaced.h"
#include "capture/probes/run-count.h"
#include "decode/trace/probe-fields.h"

/* How many calls of one function a kretprobe follows at once, and of all functions of a glob. */
#define MAX_ACTIVE 4096UL
#define MAX_ACTIVE_IN_ALL (256 * MAX_ACTIVE)
/* Without -m, the fetchers' ring has this much for each CPU. */
#define FETCHED_CPU_SIZE (1 << 20)

/* The BPF programs of an event. */
enum {
	GATE,
	FETCHER,
	RUN_COUNT,
	NR_PROGRAMS
};

/* An event in tracefs. */
struct probe_event {
	/* As typed, and as "SYSTEM/EVENT". */
	char *name;
	const char *path;
	u64 id;
	enum role role;
	bool kernel;
	/* The session has no counter of it, as only its BPF program matters. */
	bool hidden;
	/* Descriptors, or -1. A counter takes one program, and keeps the event registered. */
	int programs[NR_PROGRAMS], keepers[NR_PROGRAMS];
	/* The map of RUN_COUNT, or negative; and the hits that came before that program. */
	int runs;
	u64 early_hits;
	size_t nr_sites;
	/* Of a hidden event, for each thread. */
	VEC(int) counters;
};

struct probes {
	const struct session_options *options;
	struct warnings *warnings;
	bool opened;
	struct dynamic_events dynamic;
	VEC(struct probe_event) events;
	struct fork_guards guards;
	struct probed_files files;
	struct module_builds *builds;
	/* NULL unless some program writes to it. */
	struct fetched *fetched;
};

static int refuse_site(const struct probe_request *request, const struct site *site, int code,
		       const char *reason)
{
	bool untraceable =
		request_in_kernel(request) && code == EINVAL && strstr(reason, "register probe");

	return error_set(
		request->err, code, "%s: the kernel refuses to probe %s: %s%s", request->text,
		site->function, reason,
		untraceable ?
			"; it does so for code that is marked notrace, noinstr or NOKPROBE_SYMBOL" :
			"");
}

/* Defines what the kernel takes of @sites. It fails if that is nothing. */
static int define_sites(struct probes *probes, const struct probe_request *request,
			struct probe_event *event, const struct sites *sites,
			const struct values *columns, bool keyed)
{
	struct buffer line = {}, reason = {};
	size_t refused = 0;
	char kind[16] = "p";
	int ret = 0;

	if (event->kernel && event->role != ROLE_ENTRY)
		snprintf(kind, sizeof(kind), "r%lu",
			 min(MAX_ACTIVE, MAX_ACTIVE_IN_ALL / sites->len));
	vec_for_each(site, sites) {
		int code;

		line.len = 0;
		buffer_puts(&line, site->where);
		site_arguments(site, columns, keyed, &line);
		code = -dynamic_event_add(&probes->dynamic, event->path, kind, buffer_text(&line),
					  &reason);
		event->nr_sites += !code;
		if (code && code != EEXIST && !refused++)
			ret = refuse_site(request, site, code, buffer_text(&reason));
	}
	if (refused && refused < sites->len)
		warnings_add(probes->warnings, "%s; %zu of its %zu places are left out",
			     request->err->text, refused, sites->len);
	vec_free(&line);
	vec_free(&reason);
	return refused < sites->len ? 0 : ret;
}

static int open_fetched(struct probes *probes)
{
	u64 cpu_size = (u64)probes->options->pages * sysconf(_SC_PAGESIZE) ?: FETCHED_CPU_SIZE;

	return probes->fetched ? 0 : fetched_open(&probes->fetched, cpu_size);
}

/* Returns 0 or a negative errno. */
static int load_fetcher(struct probes *probes, struct probe_event *event, struct sites *sites,
			const struct values *columns)
{
	int ret = open_fetched(probes) ?:
					 fetcher_load(probes->fetched, sites, columns, event->kernel);

	event->programs[FETCHER] = max(ret, -1);
	return min(ret, 0);
}

/* A probe that was not asked for a field in memory goes on without those that it has of itself. */
static int lack_fetcher(struct probes *probes, const struct probe_event *event,
			const struct values *columns, int code, struct error *err)
{
	vec_for_each(column, columns) {
		if (column->witnessed && column->asked)
			return error_set(
				err, code,
				"%s: the kernel refuses BPF (%m), without which it cannot safely read %s; it needs CONFIG_BPF_EVENTS",
				event->name,
				event->kernel ? "two fields that may be long texts" :
						"a program's memory for --field");
	}
	warnings_add(probes->warnings,
		     "%s will lack its arguments in memory, as the kernel refuses BPF (%s)",
		     event->name, strerror(code));
	return 0;
}

static int define_fetching(struct probes *probes, const struct probe_request *request,
			   struct probe_event *event, struct sites *sites,
			   const struct values *columns)
{
	enum fetcher_need need = fetcher_need(columns, event->kernel);
	int refusal = need ? -load_fetcher(probes, event, sites, columns) : 0;
	bool keyed = refusal ? need == FETCHER_REQUIRED : need != FETCHER_NEEDLESS;
	int ret = define_sites(probes, request, event, sites, columns, keyed);

	return ret || !refusal || !keyed ?
		       ret :
		       lack_fetcher(probes, event, columns, refusal, request->err);
}

/* Takes over the program @gate. */
static int define_event(struct probes *probes, const struct probe_request *request,
			struct placement *placement, enum role role, int gate,
			struct event_descs *descs)
{
	struct sites *sites = &placement->sites[role];
	struct probe_event *event;
	struct values columns = {};
	int ret;

	vec_push(&probes->events,
		 { .name = xasprintf("%s%s", placement->name,
				     role == ROLE_EXIT && request->entries ? PROBE_RETURN_SUFFIX :
									     ""),
		   .path = dynamic_event_name(&probes->dynamic, sites->items->function),
		   .role = role,
		   .kernel = request_in_kernel(request),
		   .hidden = !request_shows(request, role),
		   .programs = { gate, -1, -1 },
		   .keepers = { -1, -1, -1 },
		   .runs = -1 });
	event = vec_last(&probes->events);
	sites_columns(sites, &columns);
	ret = columns.len > MAX_FIELDS ?
		      error_set(request->err, E2BIG, "%s has too many fields", event->name) :
		      define_fetching(probes, request, event, sites, &columns);
	ret = ret ?: dynamic_event_describe(event->path, descs, request->err);
	if (!ret) {
		struct event_desc *desc = vec_last(descs);

		event->id = desc->config;
		probed_files_add_modules(&probes->files, placement);
		if (event->kernel && !event->hidden && max(gate, event->programs[FETCHER]) >= 0 &&
		    kernel_is_before("6.7"))
			event->programs[RUN_COUNT] = max(run_count_load(&event->runs), -1);
		if (!event->kernel)
			vec_push(&probes->guards.uprobes, event->id);
		replace_text(&desc->name, xstrdup(event->name));
		format_for_readers(&desc->format, &columns, &placement->functions, event->kernel);
		return_ip_redirect_field(&desc->format);
		if (event->hidden)
			event_desc_free(&descs->items[--descs->len]);
	}
	vec_free(&columns);
	return ret;
}

static void add_repeats(struct probes *probes, struct probe_request *request,
			struct placement *placement)
{
	for (size_t i = 0; i < ARRAY_SIZE(placement->repeats_keys); i++)
		placement->repeats_keys[i] = fetched_new_key(probes->fetched);
	vec_for_each(site, &placement->sites[ROLE_EXIT]) {
		bool last = site->level + 1 == gate_most_sites(site->in_caller);

		site_set_number(request, site, PROBE_REPEATS, "u32",
				last ? placement->repeats_keys[site->in_caller] : 0);
	}
}

static void load_gate(struct probes *probes, struct probe_request *request,
		      struct placement *placement, int programs[NR_ROLES])
{
	bool needed = placement->pairs || placement->splits.len ||
		      (request->entries && placement->sites[ROLE_REENTRY].len);
	bool tells = placement->counts_tail_calls ||
		     (is_call_tree(request) && placement->sites[ROLE_TAIL_JUMP].len);
	int ret = tells ? open_fetched(probes) : 0;

	for (enum role role = 0; role < NR_ROLES; role++)
		programs[role] = -1;
	if (placement->counts_tail_calls && !ret)
		add_repeats(probes, request, placement);
	if (needed && !ret)
		ret = gate_load(placement, tells ? probes->fetched : NULL, programs);
	if (ret)
		warnings_add(probes->warnings,
			     "%s will have too many records, as the kernel refuses BPF (%s): %s",
			     placement->name, strerror(-ret),
			     placement->pairs ?
				     "the returns of the functions that it tail-calls all count" :
				     "a call counts each time that it comes back to an entry");
}

static int define(struct probes *probes, struct probe_request *request, struct placement *placement,
		  struct event_descs *descs)
{
	size_t count = placement->sites[ROLE_ENTRY].len + placement->sites[ROLE_EXIT].len;
	size_t first = descs->len;
	int programs[NR_ROLES], ret = 0;

	if (count > MAX_SITES)
		return error_set(request->err, E2BIG,
				 "%s needs probes on %zu instructions, and the limit is %d",
				 placement->name, count, MAX_SITES);
	load_gate(probes, request, placement, programs);
	for (enum role role = 0; role < NR_ROLES; role++) {
		if (!ret && placement->sites[role].len &&
		    (request_shows(request, role) || programs[role] >= 0))
			ret = define_event(probes, request, placement, role, programs[role], descs);
		else if (programs[role] >= 0)
			close(programs[role]);
	}
	/* A call's entry comes before its exit in the recording. */
	if (descs->len == first + 2) {
		struct event_desc exit = descs->items[first];

		descs->items[first] = descs->items[first + 1];
		descs->items[first + 1] = exit;
	}
	return ret;
}

static int check_support(const struct probes *probes, bool kernel, const char *name,
			 struct error *err)
{
	if (!faccessat(probes->dynamic.tracefs, kernel ? "kprobe_events" : "uprobe_events", W_OK,
		       AT_EACCESS))
		return 0;
	if (errno == ENOENT)
		return error_set(err, EOPNOTSUPP, "%s needs a kernel with CONFIG_%cPROBE_EVENTS",
				 name, kernel ? 'K' : 'U');
	return error_set(err, errno, "cannot define %s in tracefs (%m): run as root", name);
}

struct probes *probes_new(const struct session_options *options, struct warnings *warnings)
{
	return xmemdup(&(struct probes){ .options = options,
					 .warnings = warnings,
					 .builds = module_builds_new(options) },
		       sizeof(struct probes));
}

int probes_add(struct probes *probes, const char *name, const struct words *fields,
	       struct event_descs *descs, struct error *err)
{
	struct probe_request request = { .text = name, .warnings = probes->warnings, .err = err };
	undo_if_no_memory(request_free, &request);
	bool first = !probes->opened;
	size_t known = probes->events.len;
	int ret;

	probes->opened = true;
	ret = first ? dynamic_events_open(&probes->dynamic, err) : 0;
	request.tracefs = probes->dynamic.tracefs;
	ret = ret ?: check_support(probes, request_in_kernel(&request), name, err);
	ret = ret ?: request_place(&request, fields, probes->options);
	vec_for_each(placement, &request.placements)
		ret = ret ?: define(probes, &request, placement, descs);
	for (size_t i = known; !ret && i < probes->events.len; i++)
		module_builds_add(probes->builds, &request, fields, probes->events.items[i].role,
				  probes->events.items[i].id);
	vec_for_each(program, &request.files.opened)
		probed_files_add_program(&probes->files, *program, known, probes->events.len);
	request_free(&request);
	return ret;
}

static struct perf_event_attr idle_counter(u32 type, u64 config)
{
	return (struct perf_event_attr){
		.size = PERF_ATTR_SIZE, .type = type, .config = config, .disabled = 1
	};
}

/*
 * The kernel registers a uprobe when its first counter is opened, and on one instruction it runs
 * the latest first. The counters are for this thread, which then ends, so they patch no process.
 */
static void *open_keepers(void *context)
{
	struct probes *probes = context;

	for (enum role role = 0; role < NR_ROLES; role++) {
		vec_for_each(event, &probes->events) {
			struct perf_event_attr attr = idle_counter(PERF_TYPE_TRACEPOINT, event->id);

			attr.enable_on_exec = 1;
			for (int i = 0; event->role == role && i < NR_PROGRAMS; i++) {
				if (event->programs[i] >= 0 || (i == GATE && !event->kernel))
					event->keepers[i] = open_counter(&attr, 0, -1, -1);
			}
		}
	}
	return NULL;
}

int probes_prepare(struct probes *probes, struct error *err)
{
	pthread_t thread;
	int code;

	if (!probes->events.len)
		return 0;
	code = pthread_create(&thread, NULL, open_keepers, probes) ?: pthread_join(thread, NULL);
	if (code)
		return error_set(err, code, "out of memory or of threads: cannot start one (%m)");
	vec_for_each(event, &probes->events) {
		for (int i = 0; i < NR_PROGRAMS; i++) {
			int program = event->programs[i], keeper = event->keepers[i];

			if (program >= 0 &&
			    (keeper < 0 || ioctl(keeper, PERF_EVENT_IOC_SET_BPF, program)))
				return error_set(err, keeper < 0 ? -keeper : errno,
						 "the kernel refuses %s: %m", event->name);
		}
		if (event->programs[RUN_COUNT] >= 0) {
			u64 runs = run_count_read(event->runs);

			event->early_hits =
				dynamic_event_counts(&probes->dynamic, event->path).hits - runs;
		}
	}
	return 0;
}

struct fetched *probes_fetched(const struct probes *probes)
{
	return probes->fetched;
}

bool probes_have_fetcher(const struct probes *probes)
{
	vec_for_each(event, &probes->events) {
		if (event->programs[FETCHER] >= 0)
			return true;
	}
	return false;
}

/* A thread that refuses these counters has gone, or refuses the session's too, which says why. */
void probes_attach(struct probes *probes, pid_t tid)
{
	vec_for_each(event, &probes->events) {
		struct perf_event_attr attr = idle_counter(PERF_TYPE_TRACEPOINT, event->id);
		int fd = -1;

		attr.inherit = tid >= 0 && !probes->options->no_inherit;
		vec_reserve(&event->counters, 1);
		if (!event->kernel && event->hidden)
			fd = open_counter(&attr, tid, tid < 0 ? sched_getcpu() : -1, -1);
		if (fd >= 0)
			vec_push(&event->counters, fd);
	}
	if (probes->guards.uprobes.len && tid >= 0)
		fork_guards_add(&probes->guards, tid);
}

void probes_follow_fork(struct probes *probes, const struct task_record *fork)
{
	if (!fork_guards_follow(&probes->guards, fork))
		warnings_add(
			probes->warnings,
			"uprobes may have missed a few milliseconds of calls: before Linux 6.12, a process that forks at once loses them when a brief child exits; -a does not");
}

/* -p follows the children that are forked later, but a server has its workers already. */
static void warn_of_children(const struct probes *probes)
{
	const struct pid_list *targets = &probes->options->pids;
	struct pid_list all = {};
	size_t count = 0;

	list_processes(&all);
	vec_for_each(pid, &all) {
		pid_t parent = process_parent(*pid);
		bool is_child = false, is_target = *pid == getpid();

		vec_for_each(target, targets) {
			is_child |= *target == parent;
			is_target |= *target == *pid;
		}
		count += is_child && !is_target;
	}
	if (count)
		warnings_add(
			probes->warnings,
			"the calls of the target's present child processes, %zu in all, will not be seen: add --follow-children",
			count);
	vec_free(&all);
}

void probes_warn_of_targets(const struct probes *probes, bool some_cpus)
{
	const struct session_options *options = probes->options;

	if (probes->guards.uprobes.len && options->pids.len && !options->follow_children &&
	    !options->no_inherit && !options->by_user)
		warn_of_children(probes);
	vec_for_each(event, &probes->events) {
		if (some_cpus && event->role == ROLE_EXIT && !event->hidden)
			warnings_add(
				probes->warnings,
				"with -C, a thread that changes its CPU may have one call's entry paired with another's return; give -C to the report instead");
	}
}

bool probes_have_files(const struct probes *probes)
{
	return probes->files.len;
}

void probes_see_mapping(struct probes *probes, const struct mmap_record *mmap)
{
	probed_files_see_mapping(&probes->files, mmap, probes->warnings);
}

void probes_check_files(struct probes *probes)
{
	probed_files_check(&probes->files, probes->warnings);
}

static void close_counters(struct probe_event *event)
{
	vec_for_each(fd, &event->counters)
		close(*fd);
	event->counters.len = 0;
	for (int i = 0; i < NR_PROGRAMS; i++) {
		if (event->keepers[i] >= 0)
			close(event->keepers[i]);
		event->keepers[i] = -1;
	}
}

void probes_leave_written(struct probes *probes, void (*detach)(void *context, u64 id),
			  void *context)
{
	vec_for_each(file, &probes->files) {
		if (!probed_file_is_written(file))
			continue;
		/* No record may pass once the keepers have taken the gate away. */
		for (size_t i = file->first_event; i < file->end_event; i++)
			detach(context, probes->events.items[i].id);
		for (size_t i = file->first_event; i < file->end_event; i++) {
			close_counters(&probes->events.items[i]);
			fork_guards_drop(&probes->guards, probes->events.items[i].id);
		}
		probed_file_release(file);
	}
}

struct module_builds *probes_builds(const struct probes *probes)
{
	return probes->builds;
}

/* The kernel drops the record when it skips the programs. From Linux 6.7 it counts that in each. */
static u64 misses_of(const struct probes *probes, const struct probe_event *event)
{
	struct kprobe_counts counts = dynamic_event_counts(&probes->dynamic, event->path);
	u64 skipped = max(bpf_misses(event->programs[GATE]), bpf_misses(event->programs[FETCHER]));

	if (event->programs[RUN_COUNT] >= 0 && counts.sites == event->nr_sites)
		skipped = max((s64)(counts.hits - event->early_hits - run_count_read(event->runs)),
			      0);
	return counts.misses + skipped;
}

void probes_warn_of_misses(const struct probes *probes)
{
	module_builds_warn(probes->builds, probes->warnings);
	vec_for_each(event, &probes->events) {
		u64 misses = event->kernel && !event->hidden ? misses_of(probes, event) : 0;

		if (misses)
			warnings_add(
				probes->warnings,
				"the kernel missed %s %llu times in the whole system: within another probe's handler or a BPF program%s%s",
				event->name, misses,
				event->role == ROLE_EXIT ? ", or with too many calls under way" :
							   "",
				event->programs[FETCHER] >= 0 ?
					"; Linux 5.10 also counts each bad pointer in a field, which misses nothing" :
					"");
	}
}

void probes_free(struct probes *probes)
{
	if (!probes)
		return;
	vec_for_each(event, &probes->events) {
		close_counters(event);
		vec_free(&event->counters);
		for (int i = 0; i < NR_PROGRAMS; i++) {
			if (event->programs[i] >= 0)
				close(event->programs[i]);
		}
		if (event->runs >= 0)
			close(event->runs);
		free(event->name);
	}
	fetched_close(probes->fetched);
	if (probes->opened)
		dynamic_events_close(&probes->dynamic);
	fork_guards_free(&probes->guards);
	probed_files_free(&probes->files);
	module_builds_free(probes->builds);
	vec_free(&probes->events);
	free(probes);
}
