/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events that this machine offers: counters, the kernel's tracepoints, and producers' events.
 */
#ifndef PROFRING_CAPTURE_EVENTS_CATALOG_H
#define PROFRING_CAPTURE_EVENTS_CATALOG_H

#include "capture/session/session.h"

#define FUNCTION_TRACER "ftrace:function"

struct event_desc {
	char *name;
	enum event_source source;
	/* As in a perf_event_attr. */
	u32 type;
	u64 config;
	/* The module's number for a producer's event, else 0. */
	u32 producer;
	/* In tracefs's format; empty for an event without fields. */
	struct buffer format;
};

struct event_descs {
	struct event_desc *items;
	size_t len, room;
};

void event_desc_free(struct event_desc *desc);
void event_descs_free(struct event_descs *descs);

/* Adds the counter of that name: "cycles", "LLC-load-misses", "r1a8". False if there is none. */
bool catalog_counter(struct event_descs *descs, const char *name);

/* Whether this machine's kernel and CPU have the counter, for those who may use it. */
bool counter_exists(const struct event_desc *desc);

/* Why an event that the kernel would accept can never give a record, or NULL. */
const char *why_silent(const struct event_desc *desc);

/* Adds the events that match the glob @pattern. A failure says why the source cannot be seen. */
int catalog_producers(struct event_descs *descs, const char *pattern, struct error *err);
int catalog_tracepoints(struct event_descs *descs, const char *pattern, bool formats,
			struct error *err);

/* A descriptor of the top of tracefs, which root need not have mounted; or a negative errno. */
int tracefs_open(struct error *err);

/* A new session of the module: a descriptor, or a negative errno. */
int device_open(struct error *err);

#endif
