// SPDX-License-Identifier: GPL-2.0
/* Opening a session: choosing its back end, and attaching its events to their targets. */
#include "capture/session/state.h"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/backend/blackbox.h"
#include "capture/backend/module.h"
#include "capture/events/patterns.h"
#include "capture/events/uevents.h"
#include "capture/session/features.h"
#include "capture/options/system.h"
#include "resolve/unwind/unwind.h"

#define DEFAULT_RING_SIZE (512 << 10)
/* The top of the stack about doubles a sample with a chain. */
#define DEFAULT_CHAIN_RING_SIZE (1 << 20)
/* A sample with its stack takes pages. */
#define DEFAULT_DWARF_RING_SIZE (4 << 20)

struct cpus {
	struct cpu_mask online, chosen;
};

/* As in perf, -C alone means all that runs on those CPUs. */
static bool counts_all(const struct session_options *options)
{
	return !options_name_threads(options) &&
	       (options->system_wide || cpu_mask_count(&options->cpus) || !options->command);
}

static bool counts_command(const struct session_options *options)
{
	return !options_name_threads(options) && !counts_all(options);
}

static u32 ring_pages(const struct session *session)
{
	const struct session_options *options = session->options;
	u32 size = options->call_graph == CALL_GRAPH_DWARF ? DEFAULT_DWARF_RING_SIZE :
							     DEFAULT_RING_SIZE,
	    pages = 1;

	vec_for_each(event, &session->plan.events) {
		if (attr_copies_top(&event->attr))
			size = max(size, DEFAULT_CHAIN_RING_SIZE);
		else if (event->attr.sample_stack_user)
			size = DEFAULT_DWARF_RING_SIZE;
	}
	if (!options->pages)
		return size / sysconf(_SC_PAGESIZE);
	while (pages < options->pages && pages <= U32_MAX / 2)
		pages *= 2;
	return pages;
}

static int choose_cpus(const struct session_options *options, struct cpus *cpus, struct error *err)
{
	int ret = system_cpus("online", &cpus->online, err);

	/* The module goes on recording on a CPU that comes online later. */
	if (ret || !cpu_mask_count(&options->cpus))
		return ret ?: system_cpus("present", &cpus->chosen, err);
	cpus->chosen = options->cpus;
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (cpu_mask_has(&cpus->chosen, cpu) && !cpu_mask_has(&cpus->online, cpu))
			return error_set(
				err, ENODEV,
				"-C: CPU %u is not online; /sys/devices/system/cpu/online lists those that are",
				cpu);
	}
	return 0;
}

static void add_events(struct session *session)
{
	for (size_t i = session->recording.events.len; i < session->plan.events.len; i++) {
		const struct planned *planned = &session->plan.events.items[i];
		const char *name = planned_name(planned);
		struct perf_event_attr attr = planned->attr;
		struct event *event;

		session->follower.mappings |= (!planned->desc.producer && !planned->placeholder) ||
					      attr.sample_type & PERF_SAMPLE_CALLCHAIN;
		/* Readers look to the first event for which process records there are. */
		if (!i)
			attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = 1;
		event = recording_add_event(&session->recording, &attr, attr.size);
		event_set_name(event, name, strlen(name));
		if (planned->id)
			recording_add_id(&session->recording, event, planned->id);
	}
}

/*
 * Waits are made as their records come, which the module's overwriting rings hold back. A probe's
 * fetched values are found by their time, and perf reads the very clock that BPF does.
 */
static bool prefers_perf(const struct session *session)
{
	return !session->plan.producers &&
	       ((session->options->off_cpu && session->options->overwrite) ||
		probes_have_fetcher(session->probes));
}

static int open_module(struct session *session, const struct cpus *cpus, struct error *err)
{
	const struct session_options *options = session->options;
	struct module_request request = {
		.plan = &session->plan,
		.cpus = &cpus->chosen,
		.pages = ring_pages(session),
		.overwrite = options->overwrite,
		.at_exec = counts_command(options) && !options->delay,
	};
	struct backend *module;

	if (options->backend == BACKEND_PERF ||
	    (options->backend == BACKEND_AUTO && prefers_perf(session)))
		return 0;
	module = module_open(&request, err);
	if (module)
		vec_push(&session->backends, module);
	else if (options->backend == BACKEND_MODULE || session->plan.producers)
		return -err->code;
	else if (err->code == EPROTO)
		warnings_add(session->warnings, "using the perf back end: %s", err->text);
	return 0;
}

static int open_perf(struct session *session, const struct cpus *cpus, struct error *err)
{
	static const struct found_thread everyone = { .tid = -1 };
	struct perf_request request = {
		.plan = &session->plan,
		.options = session->options,
		.samples = !session->backends.len,
		.mappings = session->follower.mappings,
		.online = &cpus->online,
		.chosen = &cpus->chosen,
		.pages = ring_pages(session),
	};
	struct perf *perf = perf_open(&request, &session->recording, err);
	undo_if_no_memory(perf_undo, perf);

	if (perf &&
	    (!session->follower.all || !perf_attach(perf, LANE_PROCESSES, &everyone, false, err))) {
		vec_push(&session->backends, perf_backend_new(perf));
		session->perf = perf;
		return 0;
	}
	perf_close(perf);
	undo.context = NULL;
	if (session->plan.counters)
		return -err->code;

	/* Producers' events ask for no more than the right to open the device. */
	warnings_add(session->warnings, "processes that start from now on will have no names: %s",
		     err->text);
	return 0;
}

static int attach(void *context, const struct found_thread *thread, struct error *err)
{
	struct session *session = context;
	bool at_exec = counts_command(session->options);
	int ret = 0;

	if (!session->follower.all)
		ret = perf_attach(session->perf, LANE_PROCESSES, thread, at_exec, err);
	at_exec &= !session->options->delay;
	if (!ret && thread->sampled)
		probes_attach(session->probes, thread->tid);
	vec_for_each(backend, &session->backends) {
		if (!ret && thread->sampled && session->plan.counters)
			ret = (*backend)->ops->attach(*backend, thread, at_exec, err);
	}
	if (ret != -EACCES || !thread->optional)
		return ret;
	warnings_add(session->warnings, "a process is left out: %s", err->text);
	return 0;
}

static int attach_targets(struct session *session, struct error *err)
{
	const struct session_options *options = session->options;
	struct found_thread thread = { .tid = -1, .sampled = true };

	if (options_name_threads(options))
		return targets_attach(options, &session->follower.processes, attach, session, err);
	if (counts_command(options)) {
		thread.tid = session->command.pid;
		pid_set_add(&session->follower.processes, thread.tid);
	}
	return attach(session, &thread, err);
}

/* Each counter is a descriptor. The command has been forked, so it keeps the limit that it had. */
static void allow_many_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

static int set_up_blackbox(struct session *session, struct error *err)
{
	struct backend *blackbox;

	session->plan.warnings = session->warnings;
	blackbox = blackbox_open(session->options, &session->plan, err);
	if (!blackbox)
		return -err->code;
	vec_push(&session->backends, blackbox);
	add_events(session);
	session->follower.all = session->waiter.stop_asked = true;
	return 0;
}

/* The kernel's own records describe a command, but what runs already is known only from /proc. */
static int check_proc(struct session *session, struct error *err)
{
	if (!proc_is_foreign())
		return 0;
	error_format(
		err, ESRCH,
		"/proc is of another pid namespace, and so describes the wrong processes: run under 'unshare --mount-proc'");
	if (!counts_command(session->options))
		return -err->code;
	warnings_add(session->warnings, "%s", err->text);
	return 0;
}

static int set_up_live(struct session *session, struct error *err)
{
	const struct session_options *options = session->options;
	struct cpus cpus = {};

	if (options->system_wide && options_name_threads(options))
		warnings_add(session->warnings, "-p and -t override -a");
	watch_open(session);
	if (check_proc(session, err) || choose_cpus(options, &cpus, err) ||
	    event_plan_make(&session->plan, session->probes, options, session->warnings, err))
		return -err->code;
	if (options->command &&
	    command_fork(&session->command, options->command, options->command_to_stderr, err))
		return -err->code;

	if (!session->plan.user_only)
		session->rounds.uevents = uevents_open();
	if (!options->keep_file_limit)
		allow_many_files();
	session->follower.all = counts_all(options) || session->plan.producers;
	/* No back end may be lost between its opening and its place here. */
	vec_reserve(&session->backends, 2);
	if (open_module(session, &cpus, err))
		return -err->code;
	add_events(session);
	if (open_perf(session, &cpus, err) || attach_targets(session, err) ||
	    pause_open(session, err))
		return -err->code;
	if (session->perf) {
		session->pids = pid_map_new(session->perf);
		session->backlogs.recording = &session->recording;
		session->backlogs.limit =
			(size_t)session->perf->pages[LANE_SAMPLES] * sysconf(_SC_PAGESIZE);
	}
	if (options->off_cpu)
		session->offcpu = offcpu_new(&session->recording, session->perf, session->pids,
					     options->overwrite && session->backends.len > 1);
	session->watch.chosen = cpus.chosen;
	session->watch.all = counts_all(options);
	if (session->offcpu && session->follower.processes.pids.len)
		offcpu_watch_wakers(session->offcpu, session->perf);
	event_plan_warn_pinned(&session->plan);
	probes_warn_of_targets(session->probes,
			       cpu_mask_count(&cpus.chosen) < cpu_mask_count(&cpus.online));
	return 0;
}

static int set_up(struct session *session, struct error *err)
{
	if (session->options->blackbox ? set_up_blackbox(session, err) : set_up_live(session, err))
		return -err->code;
	features_describe(&session->recording, &session->plan, session->backends.items[0]);
	return 0;
}

static void undo_session(void *session)
{
	session_close(session);
}

struct session *session_open(const struct session_options *options, struct warnings *warnings,
			     struct error *err)
{
	struct session *session = xcalloc(1, sizeof(*session));
	undo_if_no_memory(undo_session, session);

	session->waiter.wake_fd = session->rounds.uevents = -1;
	session->owner = getpid();
	session->options = options;
	session->warnings = warnings;
	session->probes = probes_new(options, warnings);
	session->follower =
		(struct follower){ options, &session->plan, .command = &session->command,
				   .probes = session->probes };
	session->waiter.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (session->waiter.wake_fd < 0)
		error_format(err, errno, "cannot open an eventfd: %m");
	else if (!set_up(session, err))
		return session;
	session_close(session);
	return NULL;
}

bool session_user_only(const struct session *session)
{
	return session->plan.user_only;
}

struct recording *session_recording(struct session *session)
{
	return &session->recording;
}

void session_update_recording(struct session *session)
{
	add_events(session);
	features_describe_formats(&session->recording, &session->plan);
}

void session_identify_with(struct session *session,
			   void (*identify)(void *context, struct mmap_record *mmap), void *context)
{
	session->follower.synthesizer.identify = identify;
	session->follower.synthesizer.context = context;
}

void session_synthesize(struct session *session, struct synthesizer *synthesizer)
{
	follower_describe(&session->follower, synthesizer);
}

int session_status(struct session *session)
{
	return command_finish(&session->command, session->warnings);
}

int session_failure(const struct session *session)
{
	return session->command.terminated ? 0 : session->command.status;
}

bool session_inherited(const struct session *session)
{
	return session->owner != getpid();
}

/* A child's copy has descriptors to close. The command, the probes and the rings are its parent's. */
static void disown(struct session *session)
{
	command_disown(&session->command);
	session->probes = NULL;
	session->standby.started = false;
	vec_for_each(backend, &session->backends)
		(*backend)->inherited = true;
}

/* Closing a perf event spins until its CPU answers, and so would hang this CPU too. */
static void leave_events_to_module(struct session *session)
{
	struct backend *module = session->backends.items[0];

	vec_for_each(cpu, &session->perf->cpus) {
		for (enum lane lane = 0; lane < LANES; lane++) {
			if (cpu->lanes[lane].page)
				module_keep_open(module, cpu->lanes[lane].fd);
			vec_for_each(counter, &cpu->lanes[lane].counters)
				module_keep_open(module, counter->fd);
		}
	}
}

void session_close(struct session *session)
{
	if (!session)
		return;
	if (session_inherited(session))
		disown(session);
	else if (session->rounds.hung && session->perf)
		leave_events_to_module(session);
	session_status(session);
	standby_stop(&session->standby);
	offcpu_free(session->offcpu);
	pid_map_free(session->pids);
	backlogs_free(&session->backlogs);
	amender_free(&session->amender);
	watch_free(&session->watch);
	control_close(&session->control);
	vec_for_each(backend, &session->backends)
		(*backend)->ops->close(*backend);
	vec_free(&session->backends);
	event_plan_free(&session->plan);
	pause_free(&session->pause);
	probes_free(session->probes);
	recording_free(&session->recording);
	follower_free(&session->follower);
	vec_free(&session->waiter.fds);
	vec_free(&session->rounds.extents);
	words_free(&session->rounds.loads);
	if (session->rounds.uevents >= 0)
		close(session->rounds.uevents);
	if (session->waiter.wake_fd >= 0)
		close(session->waiter.wake_fd);
	free(session);
}
