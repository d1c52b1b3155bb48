// SPDX-License-Identifier: GPL-2.0
#include "dump/stream.h"

#include "decode/input.h"
#include "decode/order.h"

#define FILE_MEMORY (64 << 20)
/* A live stream forgets the past after this many process records. */
#define TRIM_INTERVAL 50000

struct counter {
	struct {
		u64 id, tid;
	} key;
	u64 value;
};

struct stream {
	/* One of these two. */
	struct input *input;
	struct session *session;
	struct recording *recording;
	struct warnings *warnings;
	struct order *order;
	/* The time of the record last queued. */
	u64 queued_time;
	/* Where a live sample has its time. */
	size_t time_offset;
	bool ended;
	/* What ended a file early; its code is 0 otherwise. */
	struct error fault;

	struct formats *formats;
	/* Of the tracing data that @formats came from. */
	size_t tracing_size;
	u64 edition;
	struct objects *objects;
	struct spaces *spaces;
	/* Process records since the last commit, and since the last trim. */
	u64 uncommitted, untrimmed;
	struct actor actors[ACTOR_SLOTS];
	/* Actors up to @stale_serial were looked up before the last commit. */
	u64 serial, stale_serial;

	struct item item;
	/* The event that @item.format is for. */
	const struct event *formatted;
	/* Members of @item's group that are yet to be given. */
	u32 members_left;
	struct sample group;
	TABLE(struct counter) counters;
};

static void describe_anew(struct stream *stream)
{
	formats_free(stream->formats);
	stream->formats = formats_new(stream->recording, stream->warnings);
	stream->tracing_size = stream->recording->features[FEATURE_TRACING_DATA].len;
	stream->formatted = NULL;
	stream->item.format = NULL;
	stream->edition++;
}

static struct stream *stream_new(struct recording *recording, size_t memory,
				 const struct names_options *names, struct warnings *warnings)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->recording = recording;
	stream->warnings = warnings;
	stream->order = order_new(memory);
	stream->objects = objects_new(recording, names, warnings);
	stream->spaces = spaces_new(recording, stream->objects);
	describe_anew(stream);
	return stream;
}

struct stream *stream_from_file(const char *path, const struct names_options *names,
				struct warnings *warnings, struct error *err)
{
	struct input *input = input_open(path, false, warnings, err);
	struct stream *stream;

	if (!input)
		return NULL;
	stream = stream_new(input_recording(input), FILE_MEMORY, names, warnings);
	stream->input = input;
	return stream;
}

struct stream *stream_from_session(struct session *session, const struct names_options *names,
				   struct warnings *warnings)
{
	/* The rings' size bounds the queue, and a wait for the disk would be loss. */
	struct stream *stream = stream_new(session_recording(session), SIZE_MAX, names, warnings);

	stream->session = session;
	stream->time_offset = sample_time_offset(stream->recording);
	return stream;
}

void stream_close(struct stream *stream)
{
	if (!stream)
		return;
	table_free(&stream->counters);
	spaces_free(stream->spaces);
	objects_free(stream->objects);
	formats_free(stream->formats);
	order_free(stream->order);
	if (stream->input)
		input_close(stream->input);
	free(stream);
}

const struct recording *stream_recording(const struct stream *stream)
{
	return stream->recording;
}

bool stream_is_live(const struct stream *stream)
{
	return stream->session;
}

void stream_stop(struct stream *stream)
{
	if (stream->session)
		session_stop(stream->session);
}

u64 stream_edition(const struct stream *stream)
{
	return stream->edition;
}

static bool tells_of_processes(const struct record *record)
{
	return record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2 ||
	       record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
	       record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_KSYMBOL;
}

static bool add_to_spaces(struct stream *stream, const struct record *record)
{
	if (!tells_of_processes(record))
		return true;
	stream->uncommitted++;
	stream->untrimmed++;
	return spaces_add(stream->spaces, record);
}

/* Fills in @item but for its time, actor and format. Return: 0, -ENOENT or -EBADMSG. */
static int parse(const struct stream *stream, const struct record *record, struct item *item)
{
	int size;

	item->record = record;
	if (likely(item_is_sample(item)))
		return sample_parse(stream->recording, record, &item->sample);
	size = sample_parse_trailer(stream->recording, record, &item->sample);
	if (size < 0)
		return size;
	item->size = size;
	if (item_is_loss(item) &&
	    !lost_parse(stream->recording, record, size, &item->sample, &item->lost))
		return -EBADMSG;
	return 0;
}

static bool is_timed(const struct sample *sample)
{
	return sample->time && sample->time != U64_MAX;
}

/* A file's process records go to the spaces at once, so that names are those a report gives. */
static int queue_from_file(struct stream *stream, const struct record *record, struct error *err)
{
	struct item item;
	int ret = parse(stream, record, &item);

	if (ret == -ENOENT) {
		warnings_add(stream->warnings, "samples that belong to no event were skipped");
		return 0;
	}
	if (ret || !add_to_spaces(stream, record))
		return input_corrupt(stream->input, "a record is too short for its contents", err);
	if (record->type >= RECORD_HEADER_ATTR && record->type != RECORD_FINISHED_ROUND)
		stream->edition++;
	if (stream->recording->features[FEATURE_TRACING_DATA].len != stream->tracing_size)
		describe_anew(stream);
	if (is_timed(&item.sample))
		stream->queued_time = item.sample.time;
	return order_add(stream->order, record, stream->queued_time, err);
}

static void fill_from_file(struct stream *stream)
{
	const struct record *record;
	struct error err;
	int ret;

	while ((ret = input_next(stream->input, &record, &err)) > 0) {
		ret = queue_from_file(stream, record, &err);
		if (ret)
			break;
		if (record->type == RECORD_FINISHED_ROUND) {
			order_finish_round(stream->order);
			return;
		}
	}
	if (ret)
		stream->fault = err;
	stream->ended = true;
	order_release(stream->order, U64_MAX);
}

/*
 * Live process records wait their turn, so that the spaces never hold the future and can be trimmed
 * at any moment. Those with no time describe what was running before, and are not shown.
 */
static int queue_span(struct stream *stream, const struct span *span, struct error *err)
{
	const u8 *at = span->data, *end = at + span->size;
	size_t time_at = stream->time_offset;
	int ret = 0;

	while (at < end && !ret) {
		const struct record *record = (const struct record *)at;
		struct item item;

		at += record->size;
		if (likely(record->type == PERF_RECORD_SAMPLE && time_at))
			item.sample.time = *(const u64 *)((const u8 *)record + time_at);
		else if (parse(stream, record, &item))
			continue;
		if (is_timed(&item.sample))
			stream->queued_time = item.sample.time;
		if (is_timed(&item.sample) || !tells_of_processes(record))
			ret = order_add(stream->order, record, stream->queued_time, err);
		else
			add_to_spaces(stream, record);
	}
	return ret;
}

static int fill_from_session(struct stream *stream, struct error *err)
{
	struct round round;
	int ret = session_next(stream->session, &round, err);

	if (ret <= 0)
		return ret;
	for (size_t i = 0; i < round.count; i++) {
		ret = queue_span(stream, &round.spans[i], err);
		if (ret)
			return ret;
	}
	order_release(stream->order, round.settled);
	return 1;
}

int stream_fill(struct stream *stream, struct error *err)
{
	if (stream->session)
		return fill_from_session(stream, err);
	if (!stream->ended) {
		fill_from_file(stream);
		return 1;
	}
	if (stream->fault.code)
		*err = stream->fault;
	return -stream->fault.code;
}

static void commit(struct stream *stream)
{
	spaces_commit(stream->spaces);
	if (stream->session && stream->untrimmed > TRIM_INTERVAL) {
		spaces_trim(stream->spaces);
		stream->untrimmed = 0;
	}
	stream->uncommitted = 0;
	stream->stale_serial = stream->serial;
}

static __noinline void look_up(struct stream *stream, const struct sample *sample,
			       struct actor *actor)
{
	actor->pid = sample->pid;
	actor->tid = sample->tid;
	actor->cpu = sample->cpu;
	actor->slot = actor - stream->actors;
	actor->serial = ++stream->serial;
	spaces_view(stream->spaces, sample->pid, sample->tid, sample->time, &actor->view);
	if (!actor->view.comm) {
		snprintf(actor->nameless, sizeof(actor->nameless), ":%d", (int)sample->tid);
		actor->view.comm = actor->nameless;
	}
}

static const struct actor *find_actor(struct stream *stream, const struct sample *sample)
{
	struct actor *actor = &stream->actors[(sample->tid + 37 * sample->cpu) % ACTOR_SLOTS];

	if (unlikely(stream->uncommitted))
		commit(stream);
	if (actor->serial <= stream->stale_serial || actor->tid != sample->tid ||
	    actor->pid != sample->pid || actor->cpu != sample->cpu ||
	    sample->time < actor->view.since || sample->time >= actor->view.until)
		look_up(stream, sample, actor);
	return actor;
}

/* The body says whom a process record is about. The trailer says who ran, or nothing. */
static void take_subject(struct item *item)
{
	const unaligned_u32 *ids = (const unaligned_u32 *)item->record->body;
	u32 type = item->record->type;

	if (!tells_of_processes(item->record) || type == PERF_RECORD_KSYMBOL ||
	    item->size < 3 * sizeof(*ids))
		return;
	item->sample.pid = ids[0];
	item->sample.tid = ids[type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ? 2 : 1];
}

static void find_format(struct stream *stream)
{
	struct item *item = &stream->item;

	if (item->sample.event == stream->formatted)
		return;
	stream->formatted = item->sample.event;
	item->format = stream->formatted ? formats_find(stream->formats, stream->formatted) : NULL;
}

static bool next_member(struct stream *stream)
{
	const struct sample *group = &stream->group;
	struct sample *sample = &stream->item.sample;

	while (stream->members_left) {
		struct counter_value read =
			counter_value(group, group->nr_counters - stream->members_left--);
		/* Each thread counts for itself in an inherited counter. */
		typeof(stream->counters.items->key) key = { read.id, group->event->attr.inherit ?
									     group->tid :
									     0 };
		struct counter *counter = table_add(&stream->counters, &key);

		sample->event =
			read.id ? recording_find_id(stream->recording, read.id) : group->event;
		sample->period = read.value - counter->value;
		counter->value = read.value;
		if (sample->event && sample->period)
			return true;
	}
	return false;
}

/* Makes @stream->item of @record; false if there is nothing to give. */
static bool take(struct stream *stream, const struct record *record, u64 time)
{
	struct item *item = &stream->item;

	if (parse(stream, record, item))
		return false;
	if (unlikely(time < item->time) && is_timed(&item->sample))
		warnings_add(stream->warnings,
			     "some records came too late to be put in time order");
	if (time > item->time || is_timed(&item->sample))
		item->time = time;

	if (unlikely(!item_is_sample(item))) {
		if (stream->session)
			add_to_spaces(stream, record);
		take_subject(item);
	}
	item->actor = find_actor(stream, &item->sample);
	if (likely(!item->sample.nr_counters))
		return true;
	stream->group = item->sample;
	stream->members_left = item->sample.nr_counters;
	return next_member(stream);
}

int stream_next(struct stream *stream, const struct item **item, struct error *err)
{
	bool found = unlikely(stream->members_left) && next_member(stream);

	while (!found) {
		const struct record *record;
		u64 time;
		int ret = order_next(stream->order, &record, &time, err);

		if (ret <= 0)
			return ret;
		found = take(stream, record, time);
	}
	find_format(stream);
	*item = &stream->item;
	return 1;
}
