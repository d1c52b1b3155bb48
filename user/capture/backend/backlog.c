// SPDX-License-Identifier: GPL-2.0
#include "capture/backend/backlog.h"

static void note_overwritten(struct backlog *backlog, const struct record *record)
{
	const struct profring_lost *lost = record_aligned(record);
	struct trailer origin = record_origin(record);
	struct loss_gap more = { 1, origin.time, origin.time }, *gap;

	if (record->type == PERF_RECORD_LOST)
		more = (struct loss_gap){ lost->lost, lost->first_time, lost->last_time };
	else if (record->type != PERF_RECORD_SAMPLE)
		return;
	gap = &table_add(&backlog->gaps, &origin.id)->gap;
	gap->first_time = gap->count ? min(gap->first_time, more.first_time) : more.first_time;
	gap->last_time = max(gap->last_time, more.last_time);
	gap->count += more.count;
}

void backlog_add(struct backlog *backlog, const void *data, size_t size, size_t limit)
{
	struct buffer *records = &backlog->records;

	buffer_add(records, data, size);
	while (records->len - backlog->start > limit) {
		const struct record *oldest = (const void *)(records->items + backlog->start);

		note_overwritten(backlog, oldest);
		backlog->start += oldest->size;
	}
	/* Each byte is moved at most once. */
	if (backlog->start > limit) {
		records->len -= backlog->start;
		memmove(records->items, records->items + backlog->start, records->len);
		backlog->start = 0;
	}
}

void backlog_take(struct backlog *backlog, u32 cpu, struct buffer *out)
{
	table_for_each(overwritten, &backlog->gaps)
		put_lost(out, overwritten->key, cpu, &overwritten->gap);
	if (backlog->records.len)
		buffer_add(out, backlog->records.items + backlog->start,
			   backlog->records.len - backlog->start);
	backlog_free(backlog);
}

void backlog_free(struct backlog *backlog)
{
	vec_free(&backlog->records);
	table_free(&backlog->gaps);
	*backlog = (struct backlog){};
}
