/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which fields of a module's probes still hold when the module is loaded again.
 *
 * The kernel puts a probe back into any build of its module, and reads the fields where the first
 * build had them. So each probe is placed once more for a new build, and a field that comes out
 * otherwise is stale while that build is loaded. All are stale in a build that has gone unseen.
 */
#ifndef PROFRING_CAPTURE_PROBES_BUILDS_H
#define PROFRING_CAPTURE_PROBES_BUILDS_H

#include "capture/probes/request.h"

struct module_builds;

/* @options outlives the result. */
struct module_builds *module_builds_new(const struct session_options *options);
/* Accepts NULL. */
void module_builds_free(struct module_builds *builds);

/* For the tracepoint @id, which has the sites of @role of @request, with the texts of --field. */
void module_builds_add(struct module_builds *builds, const struct probe_request *request,
		       const struct words *fields, enum role role, u64 id);

/*
 * Once the rings have been read: learns which builds their samples may be of. @loads is from
 * uevents_take(), since the last call.
 */
void module_builds_check(struct module_builds *builds, const struct words *loads);

/* Whether any sample of the tracepoint @id may have stale fields so far. */
bool module_builds_may_differ(const struct module_builds *builds, u64 id);
/* Whether the field @name is stale in a sample of @time. */
bool module_builds_is_stale(struct module_builds *builds, u64 id, const char *name, u64 time);

void module_builds_warn(const struct module_builds *builds, struct warnings *warnings);

#endif
