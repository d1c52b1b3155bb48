/* SPDX-License-Identifier: GPL-2.0 */
/* Records for what ran before the kernel began to report: processes, the kernel and modules. */
#ifndef PROFRING_CAPTURE_SYNTHESIZE_H
#define PROFRING_CAPTURE_SYNTHESIZE_H

#include "base/strings.h"
#include "decode/records.h"
#include "capture/targets.h"

struct describer {
	struct buffer *out;
	/* For the records' trailers. */
	u64 time;
	/* Describe mappings that hold no code too; and each process's command line and cgroup. */
	bool data, details;
	/* See session_identify_with(). May be NULL. */
	void (*identify)(void *context, struct mmap_record *mmap);
	void *context;
};

void describe_name(const struct describer *describer, pid_t pid, pid_t tid, const char *name);
void describe_mapping(const struct describer *describer, struct mmap_record *mmap);

/* What /proc says of a process, beyond what the kernel's records do. */
struct process_details {
	pid_t pid, ppid;
	/* The time of its exec, or 0. */
	u64 since;
	/* Its arguments, each ended by a NUL. */
	struct buffer arguments;
};

/* A COMM record that gives the main thread @name, with the details of decode/processes.h. */
void describe_details(const struct describer *describer, const struct process_details *details,
		      const char *name);

/* A CGROUP record for each cgroup that there is. */
void describe_cgroups(const struct describer *describer);

/* The names of its threads, and with @maps the code that it has mapped. False if it has gone. */
bool describe_process(const struct describer *describer, pid_t pid, bool maps);

/* Appends the records with which @session began, as of now. Safe from another thread. */
void session_describe_to(struct session *session, struct describer *describer);

/* False if the kernel hides its addresses from this user. */
bool describe_kernel(const struct describer *describer);

void describe_bpf_function(const struct describer *describer, u64 start, u32 len, const char *name);

/* Describes nothing for a user who may not list them. */
void describe_bpf_programs(const struct describer *describer);

/* Describes the loaded modules that @known lacks, and makes it the set of those loaded. */
void describe_modules(const struct describer *describer, struct strings *known);

/* Reads one line of /proc/PID/maps. The path leads into @line, which is changed. */
bool maps_line_parse(char *line, struct mmap_record *mmap);

#endif
