/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events that this machine offers: counters, the kernel's tracepoints, and producers' events.
 */
#ifndef PROFRING_CAPTURE_EVENTS_LOOKUP_H
#define PROFRING_CAPTURE_EVENTS_LOOKUP_H

#include "base/buffer.h"
#include "base/error.h"

#define FUNCTION_TRACER "ftrace:function"

enum event_source {
	SOURCE_PRODUCER,
	SOURCE_HARDWARE,
	SOURCE_SOFTWARE,
	SOURCE_TRACEPOINT,
};

struct event_desc {
	char *name;
	enum event_source source;
	/* As in a perf_event_attr. */
	u32 type;
	u64 config;
	/* The module's number for a producer's event, else 0. */
	u32 producer;
	/* It is a tracepoint that can write straight to the module's rings. */
	bool direct;
	/* In tracefs's format; empty for an event without fields. */
	struct buffer format;
};

struct event_descs {
	struct event_desc *items;
	size_t len, room;
};

void event_desc_free(struct event_desc *desc);
void event_descs_free(struct event_descs *descs);

/* Whether it has the fields that the recorder gives its own probes. */
bool event_desc_is_probe(const struct event_desc *desc);

/* The parsed format, which the caller frees; or NULL. */
struct event_format *event_desc_format(const struct event_desc *desc);

/* Where the payload has the field @name, or 0. */
u32 event_desc_offset(const struct event_desc *desc, const char *name);

/* The tracepoint @name, with its format. The caller frees @desc after a failure too. */
int lookup_tracepoint(struct event_desc *desc, const char *name, struct error *err);

/* Adds the counter of that name: "cycles", "LLC-load-misses", "r1a8". False if there is none. */
bool lookup_counter(struct event_descs *descs, const char *name);

/* Whether this machine's kernel and CPU have the counter, for those who may use it. */
bool counter_exists(const struct event_desc *desc);

/* Why an event that the kernel would accept can never give a record, or NULL. */
const char *why_silent(const struct event_desc *desc);

/* Adds the events that match the glob @pattern. A failure says why the source cannot be seen. */
int lookup_producers(struct event_descs *descs, const char *pattern, struct error *err);
int lookup_tracepoints(struct event_descs *descs, const char *pattern, bool formats,
		       struct error *err);

struct listed_event {
	char *name;
	enum event_source source;
	bool direct;
};

struct event_list {
	struct listed_event *items;
	size_t len, room;
};

/*
 * The events that -e takes here, by source and then by name. @warnings gets why a source is
 * missing.
 */
void event_list_all(struct event_list *list, struct warnings *warnings);
void event_list_free(struct event_list *list);

/* A descriptor of the top of tracefs, which root need not have mounted; or a negative errno. */
int tracefs_open(struct error *err);

#endif
