/* SPDX-License-Identifier: GPL-2.0 */
/* Which columns --format script prints: perf script's -F. */
#ifndef PROFRING_OUTPUT_RECORDS_SCRIPT_FIELDS_H
#define PROFRING_OUTPUT_RECORDS_SCRIPT_FIELDS_H

#include "decode/perf/recording.h"

/* A name's place in this list is its bit below. */
#define SCRIPT_FIELD_NAMES \
	"comm pid tid cpu misc time period event trace addr weight ip sym symoff dso srcline brstack brstacksym phys_addr"

enum {
	SCRIPT_COMM = 1 << 0,
	SCRIPT_PID = 1 << 1,
	SCRIPT_TID = 1 << 2,
	SCRIPT_CPU = 1 << 3,
	SCRIPT_MISC = 1 << 4,
	SCRIPT_TIME = 1 << 5,
	SCRIPT_PERIOD = 1 << 6,
	SCRIPT_EVENT = 1 << 7,
	SCRIPT_TRACE = 1 << 8,
	SCRIPT_ADDR = 1 << 9,
	SCRIPT_WEIGHT = 1 << 10,
	SCRIPT_IP = 1 << 11,
	SCRIPT_SYM = 1 << 12,
	SCRIPT_SYMOFF = 1 << 13,
	SCRIPT_DSO = 1 << 14,
	SCRIPT_SRCLINE = 1 << 15,
	SCRIPT_BRSTACK = 1 << 16,
	SCRIPT_BRSTACKSYM = 1 << 17,
	SCRIPT_PHYS_ADDR = 1 << 18,
};

/* How the columns differ from the default, by PERF_TYPE_*. Zeroed, they do not. */
struct script_fields {
	u32 added[PERF_TYPE_MAX], removed[PERF_TYPE_MAX];
	/* The types, as bits, that each type's last whole list was for. */
	u32 listed_for[PERF_TYPE_MAX];
	bool given;
};

/* Applies one -F: "[TYPE:]FIELD,..." or "[TYPE:]+FIELD,-FIELD,...". 0 or -EUSAGE. */
int script_fields_parse(struct script_fields *fields, const char *text, struct error *err);

/* Whether @field was asked for, for any type of event. */
bool script_fields_have(const struct script_fields *fields, u32 field);

/* The columns of @event's samples. @warnings gets those that were asked for but not recorded. */
u32 script_fields_of(const struct script_fields *fields, const struct event *event,
		     struct warnings *warnings);

#endif
