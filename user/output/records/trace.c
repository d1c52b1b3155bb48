// SPDX-License-Identifier: GPL-2.0
/*
 * Trace Event JSON, for Perfetto. Each sample is an instant on its thread's track. The first
 * sampled event also draws a flame chart there: a frame is a slice for as long as consecutive
 * samples share it. Loss has a process of its own, with a track for each event and CPU.
 */
#include "output/records/printer.h"

#define put_json_string(out, text) escape_json(out, text, strlen(text))

/* Above any real pid. */
#define LOSS_PID (1 << 23)
/* How long a sample stands for when neither its period nor its frequency says. */
#define USUAL_SPAN NSEC_PER_MSEC

struct track {
	/* pid, then tid. */
	u64 key;
	char *comm;
	/* The slices that are open, outermost first, and when they end if no sample follows. */
	VEC(const char *) open;
	u64 until;
};

struct loss_track {
	/* The event's index, then the CPU. */
	u64 key;
};

struct trace {
	TABLE(struct track) tracks;
	TABLE(struct loss_track) losses;
	const struct event *charted;
	bool started;
};

static u64 track_key(u32 pid, u32 tid)
{
	return (u64)pid << 32 | tid;
}

/* Opens an object; @name may be NULL. */
static void open_event(struct dump *dump, char phase, const char *name, u64 track, u64 time)
{
	struct trace *trace = dump->state;
	struct buffer *out = &dump->out;

	if (trace->started)
		buffer_putc(out, ',');
	trace->started = true;
	put_literal(out, "\n{\"ph\":\"");
	buffer_putc(out, phase);
	put_literal(out, "\",\"pid\":");
	buffer_signed(out, (s32)(track >> 32));
	put_literal(out, ",\"tid\":");
	buffer_signed(out, (s32)track);
	put_literal(out, ",\"ts\":");
	put_time(out, time, 3);
	if (name) {
		put_literal(out, ",\"name\":");
		put_json_string(out, name);
	}
}

static void name_track(struct dump *dump, const char *what, u64 track, u64 time, const char *name)
{
	open_event(dump, 'M', what, track, time);
	put_literal(&dump->out, ",\"args\":{\"name\":");
	put_json_string(&dump->out, name);
	put_literal(&dump->out, "}}");
}

static struct track *find_track(struct dump *dump, const struct item *item)
{
	struct trace *trace = dump->state;
	const struct stream_thread *thread = item->thread;
	u64 key = track_key(thread->pid, thread->tid);
	struct track *track = table_add(&trace->tracks, &key);

	if (track->comm && !strcmp(track->comm, thread->view.comm))
		return track;
	free(track->comm);
	track->comm = xstrdup(thread->view.comm);
	name_track(dump, "thread_name", key, item->time, track->comm);
	if (thread->pid == thread->tid)
		name_track(dump, "process_name", key, item->time, track->comm);
	return track;
}

static void close_slices(struct dump *dump, struct track *track, size_t keep, u64 time)
{
	for (; track->open.len > keep; track->open.len--) {
		open_event(dump, 'E', *vec_last(&track->open), track->key, time);
		put_literal(&dump->out, ",\"cat\":\"stack\"}");
	}
}

static u64 sample_span(const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	if (attr->freq && attr->sample_freq)
		return NSEC_PER_SEC / attr->sample_freq;
	if (attr_is_clock(attr))
		return sample->period;
	return USUAL_SPAN;
}

static void chart(struct dump *dump, struct track *track, const struct item *item,
		  const struct frames *chain)
{
	u64 span = sample_span(&item->sample);
	size_t depth = 0;

	/* Sampling jitters; a whole sample missing means that the thread was not running. */
	if (item->time > track->until && item->time - track->until > span)
		close_slices(dump, track, 0, track->until);
	while (depth < min(track->open.len, chain->len) &&
	       track->open.items[depth] == chain->items[chain->len - 1 - depth].name)
		depth++;
	close_slices(dump, track, depth, item->time);
	for (; depth < chain->len; depth++) {
		const char *name = chain->items[chain->len - 1 - depth].name;

		open_event(dump, 'B', name, track->key, item->time);
		put_literal(&dump->out, ",\"cat\":\"stack\"}");
		vec_push(&track->open, name);
	}
	track->until = item->time + span;
}

static void put_sample(struct dump *dump, const struct item *item)
{
	const struct sample *sample = &item->sample;
	struct track *track = find_track(dump, item);
	bool located = event_is_located(sample->event);
	struct trace *trace = dump->state;
	struct buffer *out = &dump->out;
	struct frame own;

	if (located) {
		struct frames alone = { .items = &own, .len = 1 };
		const struct frames *chain = item_chain(dump, item);

		own_frame(dump, item, &own);
		trace->charted = trace->charted ?: sample->event;
		if (trace->charted == sample->event)
			chart(dump, track, item, chain->len ? chain : &alone);
	}
	open_event(dump, 'i', sample->event->name, track->key, item->time);
	put_literal(out, ",\"cat\":\"sample\",\"s\":\"t\",\"args\":{\"period\":");
	buffer_decimal(out, sample->period);
	if (sample->cpu != NO_ID) {
		put_literal(out, ",\"cpu\":");
		buffer_decimal(out, sample->cpu);
	}
	if (located) {
		put_literal(out, ",\"sym\":");
		put_json_string(out, own.name);
		put_literal(out, ",\"dso\":");
		put_json_string(out, frame_dso(&own));
	}
	json_payload(dump, item->format, sample);
	put_literal(out, "}}");
}

static void put_loss(struct dump *dump, const struct item *item)
{
	const struct lost_record *lost = &item->lost;
	const char *event = lost->event ? lost->event->name : "[unknown]";
	u64 key = track_key(lost->event ? lost->event->index : NO_ID, item->sample.cpu), track;
	struct trace *trace = dump->state;
	u32 known = trace->losses.len;
	const struct loss_track *entry = table_add(&trace->losses, &key);

	track = track_key(LOSS_PID, LOSS_PID + 1 + table_index(&trace->losses, entry));
	if (!known)
		name_track(dump, "process_name", track, item->time, "Lost records");
	if (known < trace->losses.len) {
		dump->scratch.len = 0;
		buffer_puts(&dump->scratch, event);
		if (item->sample.cpu != NO_ID)
			put_cpu_number(&dump->scratch, item->sample.cpu);
		name_track(dump, "thread_name", track, item->time, buffer_text(&dump->scratch));
	}
	open_event(dump, 'X', "LOST", track, lost->first_time ?: item->time);
	put_literal(&dump->out, ",\"cat\":\"loss\",\"dur\":");
	put_time(&dump->out, max(lost->last_time, lost->first_time) - lost->first_time, 3);
	put_literal(&dump->out, ",\"args\":{\"event\":");
	put_json_string(&dump->out, event);
	buffer_printf(&dump->out, ",\"count\":%llu}}", lost->count);
}

static void trace_begin(struct dump *dump)
{
	put_literal(&dump->out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
}

static void trace_item(struct dump *dump, const struct item *item)
{
	if (item_is_sample(item))
		put_sample(dump, item);
	else if (item_is_loss(item))
		put_loss(dump, item);
}

static void trace_end(struct dump *dump)
{
	struct trace *trace = dump->state;

	table_for_each(track, &trace->tracks) {
		close_slices(dump, track, 0, track->until);
		vec_free(&track->open);
		free(track->comm);
	}
	table_free(&trace->tracks);
	table_free(&trace->losses);
	put_literal(&dump->out, "\n]}\n");
}

const struct printer trace_printer = {
	.state_size = sizeof(struct trace),
	.begin = trace_begin,
	.item = trace_item,
	.end = trace_end,
};
