// SPDX-License-Identifier: GPL-2.0
/* Turns perf's off-CPU samples and deferred call chains into ordinary samples. */
#include "decode/perf/rewrite.h"

#include "decode/perf/cursor.h"
#include "decode/perf/waits.h"

/* Newer than some <linux/perf_event.h>. */
#define CONTEXT_USER_DEFERRED ((u64)-640)
#define RECORD_CALLCHAIN_DEFERRED 22
#define ATTR_DEFER_CALLCHAIN (1ULL << 38)

/* perf numbers the waits that it added up from this time on. */
#define SUMMED_WAIT_TIME (0xffffffffULL << 32)
#define MAX_SET_BYTES (32 << 20)
#define MAX_RECORD_SIZE 65528

#define WAIT_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)
#define WAIT_MAY_HAVE                                                                 \
	(WAIT_FIELDS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | \
	 PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CGROUP)

void rewriter_check_event(struct recording *recording, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	u64 flags = ((const unaligned_u64 *)&attr->read_format)[1];

	recording->rewritten |= flags & ATTR_DEFER_CALLCHAIN || is_perf_offcpu(event);
	if (is_perf_offcpu(event) && !recording->swapped &&
	    (attr->sample_type & WAIT_FIELDS) == WAIT_FIELDS &&
	    !(attr->sample_type & ~(u64)WAIT_MAY_HAVE)) {
		attr->sample_type ^= PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN;
		event->wait_in_raw = true;
	}
}

static unaligned_u64 *word_of(struct record *record, const struct event *event, u64 field)
{
	return (unaligned_u64 *)((u8 *)record + sample_offset(event->attr.sample_type, field));
}

static struct record *add_ready(struct rewriter *rewriter, const void *data, size_t size)
{
	buffer_add(&rewriter->ready, data, size);
	return (struct record *)(rewriter->ready.items + rewriter->ready.len - size);
}

/* The raw data is the pid and tid, the wait's length, its chain, and its cgroup. */
static bool unpack_wait(struct record *record, const struct event *event)
{
	u8 *end = (u8 *)record + record->size;
	unaligned_u64 *period = word_of(record, event, PERF_SAMPLE_PERIOD), *chain = period + 1;
	struct cursor raw = { .next = (u8 *)chain, .left = max(end - (u8 *)chain, 0) };
	u64 thread, length, count;
	const void *words;

	cursor_u32(&raw); /* the size */
	thread = cursor_u64(&raw);
	length = cursor_u64(&raw);
	count = cursor_u64(&raw);
	words = cursor_take(&raw, (min(count, U32_MAX) + 1) * sizeof(u64));
	if (raw.overrun)
		return false;
	*period = length;
	*chain = count;
	memmove(chain + 1, words, (count + 1) * sizeof(u64));
	*word_of(record, event, PERF_SAMPLE_IP) = count > 1 ? chain[2] : 0;
	*word_of(record, event, PERF_SAMPLE_TID) = thread;
	record->misc = (record->misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER;
	return true;
}

/* Gives out a sample with @chain in place of its last two words, the marker and the cookie. */
static void join_chain(struct rewriter *rewriter, const struct record *record,
		       const struct sample *sample, const u64 *chain, size_t len)
{
	const u8 *start = (const u8 *)record,
		 *rest = (const u8 *)(sample->chain + sample->chain_len);
	size_t at = rewriter->ready.len, kept = sample->chain_len - 2;
	const u64 marker = PERF_CONTEXT_USER;
	struct record *joined;

	len = min(len, (MAX_RECORD_SIZE + sizeof(u64) - record->size) / sizeof(u64));
	buffer_add(&rewriter->ready, start, (const u8 *)(sample->chain + kept) - start);
	if (len) {
		buffer_add(&rewriter->ready, &marker, sizeof(marker));
		buffer_add(&rewriter->ready, chain, len * sizeof(u64));
	}
	buffer_add(&rewriter->ready, rest, start + record->size - rest);
	joined = (struct record *)(rewriter->ready.items + at);
	joined->size = rewriter->ready.len - at;
	((unaligned_u64 *)((u8 *)joined + ((const u8 *)sample->chain - start)))[-1] =
		kept + !!len + len;
}

static void release_samples(struct rewriter *rewriter, const struct recording *recording,
			    struct deferred *entry)
{
	for (size_t at = 0; at < entry->samples.len; rewriter->held--) {
		const struct record *record = (const struct record *)(entry->samples.items + at);
		struct sample sample;

		if (!sample_parse(recording, record, &sample) && sample.chain_len >= 2)
			join_chain(rewriter, record, &sample, entry->chain.items, entry->chain.len);
		at += record->size;
	}
	vec_free(&entry->samples);
}

static void free_set(struct deferred_set *set)
{
	table_for_each(entry, &set->cookies) {
		vec_free(&entry->samples);
		vec_free(&entry->chain);
	}
	table_free(&set->cookies);
	*set = (struct deferred_set){};
}

static void age_sets(struct rewriter *rewriter, const struct recording *recording,
		     struct warnings *warnings)
{
	table_for_each(entry, &rewriter->older.cookies) {
		if (entry->samples.len)
			warnings_add(
				warnings,
				"some call chains lack their user half, which was deferred and never came");
		release_samples(rewriter, recording, entry);
	}
	free_set(&rewriter->older);
	rewriter->older = rewriter->recent;
	rewriter->recent = (struct deferred_set){};
}

static struct deferred *find_cookie(struct rewriter *rewriter, u64 cookie, size_t bytes)
{
	rewriter->recent.bytes += bytes + sizeof(struct deferred);
	return table_find(&rewriter->older.cookies, &cookie) ?:
		       table_add(&rewriter->recent.cookies, &cookie);
}

static void add_user_half(struct rewriter *rewriter, const struct recording *recording,
			  const struct record *record)
{
	struct cursor body = { .next = record->body,
			       .left = record->size - sizeof(*record),
			       .swapped = recording->swapped };
	struct deferred *entry = find_cookie(rewriter, cursor_u64(&body), record->size);

	entry->chain.len = 0;
	entry->has_chain = true;
	for (u64 left = cursor_u64(&body); left && body.left >= sizeof(u64); left--) {
		u64 ip = cursor_u64(&body);

		if (!is_chain_marker(ip))
			vec_push(&entry->chain, ip);
	}
	release_samples(rewriter, recording, entry);
}

static void add_wait(struct rewriter *rewriter, const struct record *record,
		     const struct event *event, struct warnings *warnings)
{
	struct record *copy = add_ready(rewriter, record, record->size);
	unaligned_u64 *time = word_of(copy, event, PERF_SAMPLE_TIME);

	if (event->wait_in_raw && !unpack_wait(copy, event)) {
		warnings_add(warnings,
			     "some of perf's off-CPU samples are malformed, and were skipped");
		rewriter->ready.len -= record->size;
	} else if (event->attr.sample_type & PERF_SAMPLE_TIME &&
		   (u8 *)(time + 1) <= (u8 *)copy + copy->size && *time >= SUMMED_WAIT_TIME) {
		warnings_add(
			warnings,
			"perf added up some waits and kept no times for them, so they are taken to end with the recording");
		*time = rewriter->last_time;
	}
}

static void add_sample(struct rewriter *rewriter, const struct recording *recording,
		       const struct record *record, struct warnings *warnings)
{
	struct sample sample;
	/* A wait in raw data does not parse as its attr now says, but its event is found. */
	int ret = sample_parse(recording, record, &sample);
	struct deferred *entry;

	if (ret != -ENOENT && sample.time < SUMMED_WAIT_TIME)
		rewriter->last_time = max(rewriter->last_time, sample.time);
	if (ret != -ENOENT && is_perf_offcpu(sample.event))
		return add_wait(rewriter, record, sample.event, warnings);
	if (ret || sample.chain_len < 2 ||
	    sample.chain[sample.chain_len - 2] != CONTEXT_USER_DEFERRED) {
		add_ready(rewriter, record, record->size);
		return;
	}
	entry = find_cookie(rewriter, sample.chain[sample.chain_len - 1], record->size);
	buffer_add(&entry->samples, record, record->size);
	rewriter->held++;
	if (entry->has_chain)
		release_samples(rewriter, recording, entry);
}

void rewriter_add(struct rewriter *rewriter, const struct recording *recording,
		  const struct record *record, struct warnings *warnings)
{
	if (rewriter->next == rewriter->ready.len)
		rewriter->next = rewriter->ready.len = 0;
	if (!record || rewriter->recent.bytes > MAX_SET_BYTES)
		age_sets(rewriter, recording, warnings);
	if (!record)
		return age_sets(rewriter, recording, warnings);
	if (record->type == PERF_RECORD_SAMPLE)
		return add_sample(rewriter, recording, record, warnings);
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		add_user_half(rewriter, recording, record);
	/* A round promises that no older sample follows, which one that is held back would break. */
	if (record->type != RECORD_FINISHED_ROUND || !rewriter->held)
		add_ready(rewriter, record, record->size);
}

const struct record *rewriter_next(struct rewriter *rewriter)
{
	const struct record *record;

	if (rewriter->next == rewriter->ready.len)
		return NULL;
	record = (const struct record *)(rewriter->ready.items + rewriter->next);
	rewriter->next += record->size;
	return record;
}

void rewriter_reset(struct rewriter *rewriter)
{
	free_set(&rewriter->recent);
	free_set(&rewriter->older);
	vec_free(&rewriter->ready);
	*rewriter = (struct rewriter){};
}
