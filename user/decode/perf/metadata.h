/* SPDX-License-Identifier: GPL-2.0 */
/* Records that describe the recording itself. A pipe has them in place of a file's header. */
#ifndef PROFRING_DECODE_PERF_METADATA_H
#define PROFRING_DECODE_PERF_METADATA_H

#include "decode/perf/recording.h"

struct metadata {
	/* simpleperf cuts a record that is too large for its size field into pieces. */
	struct buffer pieces;
};

/* @attr and @ids are in the writer's byte order. NULL past MAX_EVENTS. */
struct event *metadata_add_event(struct recording *recording, const void *attr, size_t size);
/* Gives a new event its list of ids, which the caller then enters in the recording's map. */
void metadata_add_ids(struct recording *recording, const struct event *event, const void *ids,
		      size_t count);

bool is_metadata(const struct record *record);

/* Applies @record if it is of this kind. Returns what is wrong with it, or NULL. */
const char *metadata_apply(struct metadata *metadata, struct recording *recording,
			   const struct record *record);

/* How many bytes follow @record, outside its size. */
u64 record_payload_size(const struct record *record);

#endif
