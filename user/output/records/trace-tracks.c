// SPDX-License-Identifier: GPL-2.0
/* Draws a trace's CPUs, spans and counters. */
#include "output/records/trace.h"

#include "analysis/span/kind-calls.h"

#include "base/search.h"
#include "decode/perf/waits.h"

static bool read_integer(const struct event_format *format, const char *name,
			 const struct sample *sample, u64 *value)
{
	const struct field *field = format_field(format, name);
	struct field_data data;

	if (!field || field->kind >= FIELD_STRING || !field_find(field, sample, &data))
		return false;
	*value = field_shown_number(field, field_integer(field, data.bytes));
	return true;
}

static void end_run(struct dump *dump, const struct cpu_track *cpu, u64 time)
{
	/* Thread 0 is the idle loop. */
	if (!cpu->comm || !cpu->tid)
		return;
	trace_open_slice(dump, "sched", cpu->comm, track_key(CPUS_PID, CPUS_PID + 1 + cpu->key),
			 cpu->since, time);
	json_number(&dump->out, "tid", cpu->tid);
	put_literal(&dump->out, "}}");
}

static struct cpu_track *find_cpu(struct dump *dump, struct cpu_tracks *tracks,
				  const struct item *item)
{
	u64 key = item->sample.cpu, track = track_key(CPUS_PID, CPUS_PID + 1 + key);
	char name[32];

	if (!tracks->cpus.len)
		trace_name(dump, "process_name", track, item->time, "CPUs");
	if (!table_find(&tracks->cpus, &key)) {
		snprintf(name, sizeof(name), "CPU %llu", key);
		trace_name(dump, "thread_name", track, item->time, name);
	}
	return table_add(&tracks->cpus, &key);
}

static void forget_run(struct cpu_tracks *tracks, u64 key)
{
	struct cpu_track *cpu = table_find(&tracks->cpus, &key);

	if (cpu) {
		free(cpu->comm);
		cpu->comm = NULL;
	}
}

void cpu_tracks_add(struct dump *dump, struct cpu_tracks *tracks, const struct item *item,
		    bool shown)
{
	const struct event_format *format = item->format;
	const struct sample *sample = &item->sample;
	const struct field *comm;
	struct cpu_track *cpu;
	u64 prev, next;

	if (item_is_loss(item))
		return forget_run(tracks, sample->cpu);
	if (!format || strcmp(format->name, "sched:sched_switch") != 0 || sample->cpu >= MAX_CPUS ||
	    !read_integer(format, "prev_pid", sample, &prev) ||
	    !read_integer(format, "next_pid", sample, &next))
		return;
	cpu = find_cpu(dump, tracks, item);
	/* A recording of some threads has only their switches out, so the two need not agree. */
	if (shown && cpu->tid == prev)
		end_run(dump, cpu, item->time);
	dump->scratch.len = 0;
	comm = format_field(format, "next_comm");
	if (comm)
		field_text(comm, sample, &dump->scratch);
	free(cpu->comm);
	*cpu = (struct cpu_track){ cpu->key, item->time, next,
				   xstrdup(buffer_text(&dump->scratch)) };
}

void cpu_tracks_free(struct cpu_tracks *tracks)
{
	table_for_each(cpu, &tracks->cpus)
		free(cpu->comm);
	table_free(&tracks->cpus);
}

static u32 take_span_track(struct dump *dump, struct span_tracks *tracks, const char *name,
			   u64 start)
{
	u64 track = track_key(SPANS_PID, SPANS_PID + 1 + tracks->count);

	if (tracks->first > tracks->count) {
		tracks->queue.len -= tracks->first;
		memmove(tracks->queue.items, tracks->queue.items + tracks->first,
			tracks->queue.len * sizeof(struct span_track));
		tracks->first = 0;
	}
	if (tracks->count && tracks->queue.items[tracks->first].free_from <= start)
		return tracks->queue.items[tracks->first++].number;
	if (!tracks->count)
		trace_name(dump, "process_name", track, start, "Spans");
	trace_name(dump, "thread_name", track, start, name);
	return tracks->count++;
}

/* One --span by a key of the user's is of requests, which are easier to read side by side. */
static bool belongs_to_thread(const struct spans *spans, const struct span *span)
{
	const struct pairer *pairer = &spans->pairers.items[span->layout->pairer];

	return spans->pairers.len > 1 || pairer->kind ||
	       pairer->first[SPAN_BEGIN]->keys[SPAN_BEGIN]->source == KEY_OF_TID;
}

static bool draws_stacks(const struct recording *recording)
{
	vec_for_each(event, &recording->events) {
		if (event_is_located(*event) || wait_kind(*event) != WAIT_NONE)
			return true;
	}
	return false;
}

/* The slices of a track must nest. False if @sample begins within a span that has ended. */
static bool take_thread_track(struct dump *dump, struct span_tracks *tracks,
			      const struct sample *sample, u64 *track)
{
	struct thread_spans *thread;
	struct thread_view view;
	size_t before;

	if (!tracks->threads.len)
		tracks->beside_stacks = draws_stacks(stream_recording(dump->stream));
	*track = track_key(sample->pid, sample->tid + (tracks->beside_stacks ? SPANS_PID : 0));
	thread = table_add(&tracks->threads, track);
	if (!thread->outermost.len) {
		spaces_view(stream_spaces(dump->stream), sample->pid, sample->tid, sample->time,
			    &view);
		if (view.comm)
			trace_name(dump, "thread_name", *track, sample->time, view.comm);
	}
	before = count_leading(i, thread->outermost.len,
			       thread->outermost.items[i].from < sample->time);
	if (before && thread->outermost.items[before - 1].to > sample->time)
		return false;
	thread->outermost.len = before;
	vec_push(&thread->outermost, { sample->time, sample->time + sample->period });
	return true;
}

void span_tracks_add(struct dump *dump, struct span_tracks *tracks, const struct span *span)
{
	const struct event_format *format = &span->layout->format;
	const struct sample *sample = &span->sample;
	u64 end = sample->time + sample->period, track;
	const char *name = format->name;

	if (!belongs_to_thread(&dump->selection->spans, span) ||
	    !take_thread_track(dump, tracks, sample, &track)) {
		u32 number = take_span_track(dump, tracks, format->name, sample->time);

		vec_push(&tracks->queue, (struct span_track){ number, end });
		track = track_key(SPANS_PID, SPANS_PID + 1 + number);
	}
	if (pairs_call_trees(&dump->selection->spans.pairers.items[span->layout->pairer]))
		name = call_function(format, sample) ?: name;
	trace_open_slice(dump, "span", name, track, sample->time, end);
	json_signed(&dump->out, "pid", (s32)sample->pid);
	json_signed(&dump->out, "tid", (s32)sample->tid);
	json_payload(&dump->out, format, sample, &dump->names, &dump->scratch);
	put_literal(&dump->out, "}}");
}

void span_tracks_free(struct span_tracks *tracks)
{
	table_for_each(thread, &tracks->threads)
		vec_free(&thread->outermost);
	table_free(&tracks->threads);
	vec_free(&tracks->queue);
}

bool trace_value(struct dump *dump, const struct event_format *format, const struct sample *sample)
{
	const char *name = dump->options->value;
	u64 value;

	if (!name || !format || !read_integer(format, name, sample, &value))
		return false;
	trace_open(dump, 'C', format->name, track_key(VALUES_PID, VALUES_PID), sample->time);
	json_open(&dump->out, "args", '{');
	if (field_is_signed(format_field(format, name), sample))
		json_signed(&dump->out, name, (s64)value);
	else
		json_number(&dump->out, name, value);
	put_literal(&dump->out, "}}");
	return true;
}
