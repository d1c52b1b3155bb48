/* SPDX-License-Identifier: GPL-2.0 */
/* Records for what ran before the kernel began to report: processes, the kernel and modules. */
#ifndef PROFRING_CAPTURE_BACKEND_SYNTHESIZE_H
#define PROFRING_CAPTURE_BACKEND_SYNTHESIZE_H

#include "base/strings.h"
#include "decode/perf/records.h"
#include "capture/options/targets.h"

struct synthesizer {
	struct buffer *out;
	/* For the records' trailers. */
	u64 time;
	/* Describe mappings that hold no code too; and each process's command line and cgroup. */
	bool data, details;
	/* The list of -G, or NULL. Processes elsewhere keep their command lines to themselves. */
	const char *cgroups;
	/* See session_identify_with(). May be NULL. */
	void (*identify)(void *context, struct mmap_record *mmap);
	void *context;
};

void synthesize_name(const struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *name);
void synthesize_mapping(const struct synthesizer *synthesizer, struct mmap_record *mmap);

/* What /proc says of a process, beyond what the kernel's records do. */
struct process_details {
	pid_t pid, ppid;
	/* The time of its exec, or 0. */
	u64 since;
	/* Its arguments, each ended by a NUL. */
	struct buffer arguments;
};

/* A COMM record that gives the main thread @name, with the details of decode/perf/processes.h. */
void synthesize_details(const struct synthesizer *synthesizer,
			const struct process_details *details, const char *name);

/* A CGROUP record for each cgroup that there is. */
void synthesize_cgroups(const struct synthesizer *synthesizer);

/* The names of its threads, and with @maps the code that it has mapped. False if it has gone. */
bool synthesize_process(const struct synthesizer *synthesizer, pid_t pid, bool maps);

/* False if the kernel hides its addresses from this user. */
bool synthesize_kernel(const struct synthesizer *synthesizer);

void synthesize_bpf_function(const struct synthesizer *synthesizer, u64 start, u32 len,
			     const char *name);

/* Describes nothing for a user who may not list them. */
void synthesize_bpf_programs(const struct synthesizer *synthesizer);

/*
 * Describes the loaded modules that @known lacks, and makes it the set of those loaded. One that has
 * taken a known one's place has no names before @doubt_until, as the samples may be of either.
 */
void synthesize_modules(const struct synthesizer *synthesizer, struct strings *known,
			u64 doubt_until);

/* Reads one line of /proc/PID/maps. The path leads into @line, which is changed. */
bool maps_line_parse(char *line, struct mmap_record *mmap);

#endif
