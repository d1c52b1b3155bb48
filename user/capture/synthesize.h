/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Records for what was running before the kernel began to report: processes, the kernel, modules.
 */
#ifndef PROFRING_CAPTURE_SYNTHESIZE_H
#define PROFRING_CAPTURE_SYNTHESIZE_H

#include "base/strings.h"
#include "decode/records.h"
#include "capture/targets.h"

struct describer {
	struct buffer *out;
	/* For the records' trailers. */
	u64 time;
	/* See session_identify_with(). May be NULL. */
	void (*identify)(void *context, struct mmap_record *mmap);
	void *context;
};

void describe_name(const struct describer *describer, pid_t pid, pid_t tid, const char *name);
void describe_mapping(const struct describer *describer, struct mmap_record *mmap);

/* The names of its threads, and with @maps the code that it has mapped. False if it has gone. */
bool describe_process(const struct describer *describer, pid_t pid, bool maps);

/* False if the kernel hides its addresses from this user. */
bool describe_kernel(const struct describer *describer);

/* Describes the loaded modules that @known lacks, and makes it the set of those loaded. */
void describe_modules(const struct describer *describer, struct strings *known);

/*
 * Reads one line of /proc/PID/maps. False unless it maps code. The path leads into @line, which is
 * changed.
 */
bool maps_line_parse(char *line, struct mmap_record *mmap);

#endif
