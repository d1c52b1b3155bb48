// SPDX-License-Identifier: GPL-2.0
#include "ring/history.h"

static void note_overwritten(struct history *history, const struct record *record)
{
	const struct profring_lost *lost = record_aligned(record);
	struct trailer origin = record_origin(record);
	struct gap more = { 1, origin.time, origin.time }, *gap;

	if (record->type == PERF_RECORD_LOST)
		more = (struct gap){ lost->lost, lost->first_time, lost->last_time };
	else if (record->type != PERF_RECORD_SAMPLE)
		return;
	gap = &table_add(&history->gaps, &origin.id)->gap;
	gap->first_time = gap->count ? min(gap->first_time, more.first_time) : more.first_time;
	gap->last_time = max(gap->last_time, more.last_time);
	gap->count += more.count;
}

void history_add(struct history *history, const void *data, size_t size, size_t limit)
{
	struct buffer *records = &history->records;

	buffer_add(records, data, size);
	while (records->len - history->start > limit) {
		const struct record *oldest = (const void *)(records->items + history->start);

		note_overwritten(history, oldest);
		history->start += oldest->size;
	}
	/* Each byte is moved at most once. */
	if (history->start > limit) {
		records->len -= history->start;
		memmove(records->items, records->items + history->start, records->len);
		history->start = 0;
	}
}

void history_take(struct history *history, u32 cpu, struct buffer *out)
{
	table_for_each(overwritten, &history->gaps)
		put_lost(out, overwritten->key, cpu, &overwritten->gap);
	if (history->records.len)
		buffer_add(out, history->records.items + history->start,
			   history->records.len - history->start);
	history_free(history);
}

void history_free(struct history *history)
{
	vec_free(&history->records);
	table_free(&history->gaps);
	*history = (struct history){};
}
