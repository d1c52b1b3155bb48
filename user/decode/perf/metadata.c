// SPDX-License-Identifier: GPL-2.0
/* Applies the records that declare events, features and build ids to a recording. */
#include "decode/perf/metadata.h"

#include "decode/perf/cursor.h"
#include "decode/perf/rewrite.h"
#include "decode/perf/swap.h"

/* simpleperf's private records. */
enum {
	SIMPLEPERF_PIECE = 32772,
	SIMPLEPERF_LAST_PIECE,
	SIMPLEPERF_EVENT_IDS,
	SIMPLEPERF_TRACING_DATA = 32777,
};

/* perf's HEADER_TRACING_DATA is a size and at most padding; an old simpleperf's holds the data. */
#define TRACING_DATA_RECORD_MAX 16

struct event *metadata_add_event(struct recording *recording, const void *attr, size_t size)
{
	struct perf_event_attr ours = {};
	struct event *event;

	memcpy(&ours, attr, min(size, sizeof(ours)));
	if (recording->swapped)
		swap_attr(&ours);
	event = recording_add_event(recording, &ours, sizeof(ours));
	if (event)
		rewriter_check_event(recording, event);
	return event;
}

void metadata_add_ids(struct recording *recording, const struct event *event, const void *ids,
		      size_t count)
{
	struct event *own = recording->events.items[event->index];

	vec_append(&own->ids, ids, count);
	for (size_t i = 0; recording->swapped && i < count; i++)
		own->ids.items[i] = bswap_64(own->ids.items[i]);
}

static void take_attr(struct recording *recording, struct cursor *cursor)
{
	struct cursor head = { cursor->next, cursor->left, recording->swapped, false };
	const struct event *event = NULL;
	const void *attr;
	u32 size;

	cursor_u32(&head); /* type */
	size = cursor_u32(&head) ?: PERF_ATTR_SIZE_VER0;
	attr = cursor_take(cursor, size);
	if (attr && size >= PERF_ATTR_SIZE_VER0)
		event = metadata_add_event(recording, attr, size);
	if (!event) {
		cursor->overrun = true;
		return;
	}
	metadata_add_ids(recording, event, cursor->next, cursor->left / sizeof(u64));
	id_map_add(&recording->ids, event->index, event->ids.items, event->ids.len);
	recording_name_event(recording, event);
}

static void take_update(struct recording *recording, struct cursor *cursor)
{
	u64 kind = cursor_u64(cursor);
	const struct event *event = recording_find_id(recording, cursor_u64(cursor));

	if (!event || kind != EVENT_UPDATE_NAME || cursor->overrun)
		return;
	event_set_name(recording->events.items[event->index], (const char *)cursor->next,
		       cursor->left);
	rewriter_check_event(recording, recording->events.items[event->index]);
}

static void take_simpleperf_ids(struct recording *recording, struct cursor *cursor)
{
	for (u64 left = cursor_u64(cursor); left && !cursor->overrun; left--) {
		u64 index = cursor_u64(cursor), id = cursor_u64(cursor);

		if (index < recording->events.len)
			recording_add_id(recording, recording->events.items[index], id);
	}
}

static void take_tracing_data(struct recording *recording, struct cursor *cursor)
{
	u32 size = cursor_u32(cursor);
	const void *data = cursor_take(cursor, size);

	if (data)
		recording_add_feature(recording, FEATURE_TRACING_DATA, data, size);
}

static void take_joined_pieces(struct recording *recording, struct buffer *pieces)
{
	struct cursor whole = { .next = (u8 *)pieces->items, .left = pieces->len };
	u32 type = cursor_u32(&whole);

	cursor_u32(&whole); /* the size, which fills misc too */
	if (type == SIMPLEPERF_TRACING_DATA)
		take_tracing_data(recording, &whole);
	else if (type == SIMPLEPERF_EVENT_IDS)
		take_simpleperf_ids(recording, &whole);
	vec_free(pieces);
}

bool is_metadata(const struct record *record)
{
	u32 type = record->type;

	return type == RECORD_HEADER_ATTR || type == RECORD_HEADER_FEATURE ||
	       type == RECORD_HEADER_BUILD_ID || type == RECORD_EVENT_UPDATE ||
	       type == RECORD_HEADER_TRACING_DATA || type >= SIMPLEPERF_PIECE;
}

const char *metadata_apply(struct metadata *metadata, struct recording *recording,
			   const struct record *record)
{
	struct cursor body = { .next = record->body, .left = record->size - sizeof(*record) };
	u64 feature;

	switch (record->type) {
	case RECORD_HEADER_ATTR:
		take_attr(recording, &body);
		return body.overrun ? "an event is malformed, or is past the limit of 65536" : NULL;
	case RECORD_HEADER_FEATURE:
		feature = cursor_u64(&body);
		if (body.overrun ||
		    !recording_add_feature(recording, feature, body.next, body.left))
			return "a feature record is malformed";
		break;
	case RECORD_HEADER_BUILD_ID:
		if (!recording_add_file(recording, record->misc, body.next, body.left))
			return "a build id is cut short";
		break;
	case RECORD_EVENT_UPDATE:
		take_update(recording, &body);
		break;
	case RECORD_HEADER_TRACING_DATA:
	case SIMPLEPERF_TRACING_DATA:
		if (record->size > TRACING_DATA_RECORD_MAX)
			take_tracing_data(recording, &body);
		break;
	case SIMPLEPERF_EVENT_IDS:
		take_simpleperf_ids(recording, &body);
		break;
	case SIMPLEPERF_PIECE:
		if (metadata->pieces.len + body.left > MAX_SECTION_SIZE)
			return "a split record is past the limit of 1 GiB";
		buffer_add(&metadata->pieces, body.next, body.left);
		break;
	case SIMPLEPERF_LAST_PIECE:
		take_joined_pieces(recording, &metadata->pieces);
		break;
	}
	return NULL;
}

u64 record_payload_size(const struct record *record)
{
	struct cursor body = { .next = record->body, .left = record->size - sizeof(*record) };

	if (record->type == RECORD_AUXTRACE)
		return cursor_u64(&body);
	if (record->type == RECORD_HEADER_TRACING_DATA && record->size <= TRACING_DATA_RECORD_MAX)
		return ALIGN((u64)cursor_u32(&body), sizeof(u64));
	return 0;
}
