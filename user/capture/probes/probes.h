/* SPDX-License-Identifier: GPL-2.0 */
/*
 * kprobe:, kretprobe:, kcall:, uprobe:, uretprobe:, ucall: and usdt:, as tracepoints that are
 * defined for one session.
 *
 * perf's own kprobe and uprobe PMUs would go with their descriptors, but they give no arguments,
 * and a child cannot inherit them: the kernel reads the name again, from the child's memory.
 */
#ifndef PROFRING_CAPTURE_PROBES_PROBES_H
#define PROFRING_CAPTURE_PROBES_PROBES_H

#include "capture/events/lookup.h"
#include "capture/options/options.h"
#include "capture/probes/fetched.h"
#include "decode/perf/records.h"

struct module_builds;
struct probes;

bool is_probe(const char *name);
/* Such a probe has two events: a call's entry, and then its return. */
bool is_call_probe(const char *name);

/* Both arguments outlive the probes. Nothing is opened before the first probe is added. */
struct probes *probes_new(const struct session_options *options, struct warnings *warnings);

/* Defines the probe @name, with the texts of --field, and adds its tracepoints to @descs. */
int probes_add(struct probes *probes, const char *name, const struct words *fields,
	       struct event_descs *descs, struct error *err);

/* After the last probes_add(), and before any counter of a probe is opened. */
int probes_prepare(struct probes *probes, struct error *err);

/* The values that the probes' samples lack, or NULL if they lack none. */
struct fetched *probes_fetched(const struct probes *probes);
/* Whether that is so for every sample of some probe. */
bool probes_have_fetcher(const struct probes *probes);

/* For each thread that gets the probes' counters, or with a @tid of -1 for the whole system. */
void probes_attach(struct probes *probes, pid_t tid);

/* For each thread that a thread with the probes' counters has started. */
void probes_follow_fork(struct probes *probes, const struct task_record *fork);

/* Before the start: warns of the calls that will not be seen, as with @some_cpus only. */
void probes_warn_of_targets(const struct probes *probes, bool some_cpus);

/* Whether some program or module is watched, for which probes_see_mapping() wants each mapping. */
bool probes_have_files(const struct probes *probes);
void probes_see_mapping(struct probes *probes, const struct mmap_record *mmap);
/* Warns of those that have been replaced or written so far. */
void probes_check_files(struct probes *probes);

/*
 * Takes the probes out of each file that is about to be written, whose writer waits for that.
 * @detach has to close the session's counters of the tracepoint @id. Nothing is allocated.
 */
void probes_leave_written(struct probes *probes, void (*detach)(void *context, u64 id),
			  void *context);

/* The builds of the modules whose types the probes' fields go by. */
struct module_builds *probes_builds(const struct probes *probes);

/* Warns of the calls that the probes have missed so far. */
void probes_warn_of_misses(const struct probes *probes);

/* Removes the probes, once their counters have been closed. Accepts NULL. */
void probes_free(struct probes *probes);

/* Adds, in order, a probe's name for each function or USDT probe that the glob @name matches. */
int probes_list(const char *name, const struct session_options *options, struct words *names,
		struct error *err);

#endif
