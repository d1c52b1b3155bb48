/* SPDX-License-Identifier: GPL-2.0 */
/* Where the probe that one name of -e asks for goes, before anything is defined in the kernel. */
#ifndef PROFRING_CAPTURE_PROBES_PLACEMENT_H
#define PROFRING_CAPTURE_PROBES_PLACEMENT_H

#include "capture/probes/assignments.h"
#include "capture/probes/files.h"
#include "capture/probes/instances.h"
#include "capture/probes/sites.h"

/* Each function of a glob takes the kernel some milliseconds to patch, and again to restore. */
#define MAX_FUNCTIONS 2048
/* Of entries and exits together. The kernel compares each site of an event with every other. */
#define MAX_SITES 20000

/*
 * The sites of each role are one event. Where several are on one instruction, they run in the
 * reverse of this order.
 */
enum role {
	/* Where a call's exit is in its caller: the call's instruction, and any jump to that exit. */
	ROLE_BYPASS,
	ROLE_EXIT,
	/* A jump after which the next entry or callee belongs to the call that is under way. */
	ROLE_TAIL_JUMP,
	/* A jump or a call after which the next entry is no new call, such as a loop's. */
	ROLE_REENTRY,
	ROLE_ENTRY,
	/* The start of a function that is not probed, and that a tail call may lead to. */
	ROLE_CALLEE,
	/* Shows that the jump before has not been taken. In the kernel, a split function's return. */
	ROLE_NO_JUMP,
	NR_ROLES,
};

struct split_function {
	u64 start, part;
};

struct placement {
	/* Of the event. */
	const char *name;
	struct sites sites[NR_ROLES];
	/* The names that the field "function" numbers. Empty if there is no such field. */
	struct words functions;
	/* An exit only counts if an entry was in the same frame. */
	bool pairs;
	/* An exit has a site for each call that it may end, and the gate passes one for each that it does. */
	bool counts_tail_calls;
	/* The keys under which the gate tells for how many more calls a last site stands, by in_caller. */
	u32 repeats_keys[2];
	/* Some functions run on the stacks of goroutines, which move. */
	bool go;
	/* In the kernel, the functions whose calls may go on in a part. */
	VEC(struct split_function) splits;
	/* The modules in which some site has only an address, which does not outlast them. */
	struct words modules;
	/* The calls whose exit is the instruction that they return to, each as a gate_call_key(). */
	struct addresses ended_in_caller;
};

struct probe_request {
	/* As typed, and what follows the prefix. */
	const char *text, *target;
	/* Which of a call's ends are recorded. */
	bool entries, exits;
	/* The records will have call chains. */
	bool chains;
	/* Only the names that match are wanted, in @listed. */
	bool lists;
	struct words listed;
	VEC(struct placement) placements;

	struct warnings *warnings;
	struct error *err;
	/* The placements refer to all of these. */
	struct strings texts;
	struct probe_files files;
	struct kernel_debug *kernel;
	/* From kernel_debug_of_build(), in place of the running kernel; or NULL. It is borrowed. */
	struct kernel_debug *rebuilt;
	struct assignments assignments;
	/* A descriptor, or negative for a list. */
	int tracefs;
};

static inline bool is_call_tree(const struct probe_request *request)
{
	return request->entries && request->exits;
}

/* Each adds to @request->placements. Returns 0 or a negative errno. */
int place_in_program(struct probe_request *request);
int place_in_kernel(struct probe_request *request);
int place_usdt(struct probe_request *request);

/* Adds a placement that is named as typed. */
struct placement *placement_new(struct probe_request *request);
void placement_free(struct placement *placement);

/* The number of the function @name, which is added if it is new. */
u32 placement_function(struct placement *placement, const char *name);

/* Fails if there are more @functions than MAX_FUNCTIONS. */
int placement_check_size(const struct probe_request *request, size_t functions);

/* Adds to @request->listed the probe as typed, with @name in place of its last part, @pattern. */
void request_list(struct probe_request *request, const char *pattern, const char *name);

/* Says so if @instances may not be all the inlined calls of functions that are @cloned or not. */
void request_warn_if_inexact(const struct probe_request *request, const struct instances *instances,
			     bool cloned);
/* Says that the inlined calls of @function, and for a glob of others, have no return. */
void request_warn_of_inlined_exits(const struct probe_request *request, const char *function,
				   bool glob);

/* Gives a site a constant of our own, or the number of its function. */
void site_set_number(struct probe_request *request, struct site *site, const char *name,
		     const char *type, u64 number);

/* Gives a site the frame by which an entry and an exit of the probes of @identity are paired. */
void site_set_frame(struct probe_request *request, struct site *site, enum role role, u64 identity);

/* Makes a site on a branch stand for the way that @condition says, unless that is 0. */
void site_set_condition(struct probe_request *request, struct site *site, u32 condition);

/* Adds a site on the instruction at @addr. */
struct site *program_site(struct probe_request *request, struct sites *sites,
			  struct program *program, u64 addr, const char *function);

#endif
