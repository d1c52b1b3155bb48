/* SPDX-License-Identifier: GPL-2.0 */
/* What is kept while a probe's entries and exits are placed in programs. */
#ifndef PROFRING_CAPTURE_PROBES_PLACER_H
#define PROFRING_CAPTURE_PROBES_PLACER_H

#include "capture/probes/copies.h"
#include "capture/probes/placement.h"

/* Warnings name at most this many functions of a glob. */
#define MAX_WARNINGS 5

/* An instruction that several functions may lead to. */
struct placed_site {
	struct {
		const struct program *program;
		u64 addr;
		u32 role, level;
	} key;
	/* Among the sites of its role, plus 1. */
	size_t site;
};

struct placer {
	struct probe_request *request;
	struct placement *placement;
	struct name_pattern pattern;
	struct programs programs;
	struct copies copies;
	/* Tells this probe's frames from those of a probe on other functions. */
	u64 identity;
	TABLE(struct placed_site) placed;
	size_t warnings;
	/* The compiler has inlined some function of the name. */
	bool inlined;
};

__printf(2, 3) void placer_warn(struct placer *placer, const char *format, ...);

/* Gives a site the number of the function @name, if the probe has that field. */
void placer_set_function(struct placer *placer, struct site *site, const char *name);
/* With @go, the frame is on a goroutine's stack. */
void placer_set_frame(struct placer *placer, struct site *site, enum role role, bool go);

#endif
