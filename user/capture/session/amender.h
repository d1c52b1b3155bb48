/* SPDX-License-Identifier: GPL-2.0 */
/* Finishes what the kernel cannot: it amends probes' samples, and applies the rest of a filter. */
#ifndef PROFRING_CAPTURE_SESSION_AMENDER_H
#define PROFRING_CAPTURE_SESSION_AMENDER_H

#include "capture/backend/extents.h"
#include "capture/events/plan.h"
#include "capture/probes/amendments.h"
#include "capture/probes/probes.h"
#include "capture/session/thread-names.h"
#include "decode/trace/call-filter.h"

struct amended_event {
	/* NULL for most events. */
	struct amendments *amendments;
	/* Of the entries and the returns of calls, and where @reloaded is set; or else NULL. */
	struct event_format *format;
	struct call_fields call;
	/* The samples may be of another build of a module. */
	bool reloaded;
	/* The samples whose fetched values could not be found, and those whose repeats could not. */
	u64 incomplete, unrepeated;
};

/* A sample of a call that is filtered, and its index in the round. */
struct timed_end {
	struct call_end end;
	u64 time;
	size_t index;
};

/* A zeroed amender is ready once it has its @probes. */
struct amender {
	/* By the events' indexes. */
	VEC(struct amended_event) events;
	const struct probes *probes;
	/* The sample that is being amended, and the strings that it gains. */
	struct buffer copy, strings;
	/* The amended samples of the present round, and the bytes of those that are repeats. */
	struct arena copies;
	size_t repeated;
	/* What is left of its records, among which some are NULL. */
	VEC(const struct record *) kept;
	VEC(struct timed_end) ends;
	struct call_filter calls;
	struct thread_names names;
	struct extents spare;
};

/* Replaces or removes samples among one round's @extents. */
void amender_run(struct amender *amender, const struct event_plan *plan,
		 const struct recording *recording, struct extents *extents);

/* After the last round: tells of the samples that lack fetched values. */
void amender_warn(const struct amender *amender, const struct event_plan *plan);
void amender_free(struct amender *amender);

#endif
