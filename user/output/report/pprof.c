// SPDX-License-Identifier: GPL-2.0
/* pprof's profile.proto, in gzip. */
#define ZLIB_CONST
#include <zlib.h>

#include "base/escape.h"
#include "base/strings.h"
#include "resolve/elf/identify.h"
#include "output/report/view.h"

/* Every sample has two values for every event. */
#define MAX_PPROF_EVENTS 256
#define VARINT_MAX 10

/* The numbers of the messages' fields. */
/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
       PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
       PROFILE_PERIOD, PROFILE_COMMENT, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE,
       MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME };
/* clang-format on */

struct string_index {
	const char *key;
};

struct mapping {
	const struct object *key;
	u64 last;
};

struct profile {
	struct view *view;
	z_stream gzip;
	/* Of the outermost message, and not yet compressed. */
	struct buffer fields;
	/* A message being put together, and one within that. */
	struct buffer message, inner;
	struct strings pool;
	TABLE(struct string_index) strings;
	TABLE(struct mapping) mappings;
	VEC(const struct histogram *) events;
};

static size_t encode_varint(char *bytes, u64 value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (char)(value | 0x80);
	bytes[size++] = (char)value;
	return size;
}

static void put_varint(struct buffer *out, u64 value)
{
	vec_reserve(out, VARINT_MAX);
	out->len += encode_varint(out->items + out->len, value);
}

static void put_number(struct buffer *out, u32 field, u64 value)
{
	put_varint(out, field << 3);
	put_varint(out, value);
}

static void put_bytes(struct buffer *out, u32 field, const void *data, size_t size)
{
	put_varint(out, field << 3 | 2);
	put_varint(out, size);
	if (size)
		buffer_add(out, data, size);
}

/* Empties @message. */
static void put_message(struct buffer *out, u32 field, struct buffer *message)
{
	put_bytes(out, field, message->items, message->len);
	message->len = 0;
}

static void compress_fields(struct profile *profile, int flush)
{
	struct buffer *out = &profile->view->text;
	z_stream *gzip = &profile->gzip;
	const size_t room = 1 << 16;

	gzip->next_in = (const u8 *)profile->fields.items;
	gzip->avail_in = profile->fields.len;
	do {
		vec_reserve(out, room);
		gzip->next_out = (u8 *)out->items + out->len;
		gzip->avail_out = room;
		deflate(gzip, flush);
		out->len += room - gzip->avail_out;
		view_drain(profile->view);
	} while (!gzip->avail_out);
	profile->fields.len = 0;
}

static void end_message(struct profile *profile, u32 field)
{
	put_message(&profile->fields, field, &profile->message);
	if (profile->fields.len >= 1 << 16)
		compress_fields(profile, Z_NO_FLUSH);
}

/* Strings must be UTF-8, and pprof prints them on terminals. */
static u32 string(struct profile *profile, const char *text)
{
	const char *pooled = strings_add(&profile->pool, text);
	u32 known = profile->strings.len;
	struct string_index *entry = table_add(&profile->strings, &pooled);

	if (profile->strings.len > known) {
		struct buffer safe = {};

		escape_terminal(&safe, text, strlen(text));
		put_message(&profile->fields, PROFILE_STRING, &safe);
		vec_free(&safe);
	}
	return table_index(&profile->strings, entry);
}

static void put_type(struct profile *profile, u32 field, const char *name, const char *unit)
{
	put_number(&profile->message, TYPE_NAME, string(profile, name));
	put_number(&profile->message, TYPE_UNIT, string(profile, unit));
	end_message(profile, field);
}

/* The first event gets the names that Go's profiles use, which servers know. */
static void put_types(struct profile *profile)
{
	vec_for_each(each, &profile->events) {
		const struct event *event = (*each)->event;
		const char *unit = event_counts_time(event) ? "nanoseconds" : "count";
		const char *name = event->name;

		if (each == profile->events.items) {
			name = attr_is_clock(&event->attr) ? "cpu" : name;
			put_type(profile, PROFILE_SAMPLE_TYPE, "samples", "count");
			put_type(profile, PROFILE_PERIOD_TYPE, name, unit);
			put_number(&profile->fields, PROFILE_PERIOD,
				   (*each)->total.period / max((*each)->total.samples, 1));
			put_number(&profile->fields, PROFILE_DEFAULT_TYPE, string(profile, name));
		} else {
			put_type(profile, PROFILE_SAMPLE_TYPE,
				 strings_addf(&profile->pool, "%s_samples", name), "count");
		}
		put_type(profile, PROFILE_SAMPLE_TYPE, name, unit);
	}
}

static void put_label(struct profile *profile, struct buffer *out, const char *key, u32 kind,
		      u64 value)
{
	put_number(&profile->inner, LABEL_KEY, string(profile, key));
	put_number(&profile->inner, kind, value);
	put_message(out, SAMPLE_LABEL, &profile->inner);
}

static void encode_labels(struct profile *profile, const struct task *task, struct buffer *out)
{
	out->len = 0;
	put_label(profile, out, "comm", LABEL_STRING, string(profile, task->comm));
	if (task->host && *task->host)
		put_label(profile, out, "host", LABEL_STRING, string(profile, task->host));
	if (task->pid != NO_ID) {
		put_label(profile, out, "pid", LABEL_NUMBER, task->pid);
		put_label(profile, out, "tid", LABEL_NUMBER, task->tid);
	}
}

static void put_values(struct profile *profile, size_t event, const struct count *count)
{
	for (size_t i = 0; i < profile->events.len; i++) {
		put_varint(&profile->inner, i == event ? count->samples : 0);
		put_varint(&profile->inner, i == event ? count->period : 0);
	}
	put_message(&profile->message, SAMPLE_VALUES, &profile->inner);
}

/* pprof wants the innermost frame first, so the stack grows down from the end of @stack. */
static void put_samples(struct profile *profile, size_t event)
{
	const struct histogram *histogram = profile->events.items[event];
	/*
	 * A location's id has 32 bits. Only the pages that the deepest stack reaches are touched.
	 */
	size_t room = 5 * histogram->nodes.len + 1;
	u32 *sizes = xcalloc(histogram->nodes.len + 1, sizeof(u32));
	char *stack = xmalloc(room), id[VARINT_MAX];
	struct buffer labels = {};

	for (size_t i = 0; i < histogram->nodes.len; i++) {
		const struct node *node = &histogram->nodes.items[i];
		size_t size;

		if (node->parent == NO_INDEX) {
			encode_labels(profile, &profile->view->report->tasks.items[node->what],
				      &labels);
			continue;
		}
		size = encode_varint(id, node->what + 1);
		sizes[i] = sizes[node->parent] + size;
		memcpy(stack + room - sizes[i], id, size);
		if (!node->self.samples)
			continue;
		put_bytes(&profile->message, SAMPLE_LOCATIONS, stack + room - sizes[i], sizes[i]);
		vec_append(&profile->message, labels.items, labels.len);
		put_values(profile, event, &node->self);
		end_message(profile, PROFILE_SAMPLE);
	}
	vec_free(&labels);
	free(stack);
	free(sizes);
}

/* A site is one location, and one function if it has a name. */
static void put_site(struct profile *profile, const struct site *site, u64 id)
{
	struct buffer *message = &profile->message;

	if (site->symbol) {
		put_number(message, FUNCTION_ID, id);
		put_number(message, FUNCTION_NAME, string(profile, site->sym));
		put_number(message, FUNCTION_SYSTEM_NAME, string(profile, site->symbol->name));
		end_message(profile, PROFILE_FUNCTION);
		put_number(&profile->inner, LINE_FUNCTION, id);
		put_message(message, LOCATION_LINE, &profile->inner);
	}
	put_number(message, LOCATION_ID, id);
	put_number(message, LOCATION_ADDRESS, site->addr);
	if (site->object) {
		const struct object *object = site->object;
		struct mapping *mapping = table_add(&profile->mappings, &object);

		mapping->last = max(mapping->last, site->addr);
		put_number(message, LOCATION_MAPPING, table_index(&profile->mappings, mapping) + 1);
	}
	end_message(profile, PROFILE_LOCATION);
}

/* Addresses are those in the object, so each is as if mapped at 0, alike in every process. */
static void put_mapping(struct profile *profile, const struct mapping *mapping)
{
	const struct object_desc *desc = &mapping->key->desc;
	struct buffer *message = &profile->message;

	put_number(message, MAPPING_ID, table_index(&profile->mappings, mapping) + 1);
	put_number(message, MAPPING_LIMIT, mapping->last + 1 ?: U64_MAX);
	put_number(message, MAPPING_FILE,
		   string(profile, desc->kind == OBJECT_FILE ? desc->path : desc->name));
	put_number(message, MAPPING_BUILD_ID, string(profile, build_id_text(&desc->build_id).hex));
	put_number(message, MAPPING_HAS_FUNCTIONS, true);
	end_message(profile, PROFILE_MAPPING);
}

/* Samples have no time of day, but a recording ends when its file was last written. */
static void put_times(struct profile *profile)
{
	const struct report *report = profile->view->report;
	u64 duration = report->last_time - report->first_time, end = 0;

	vec_for_each(each, &report->recordings)
		end = max(end, (*each)->modified.tv_sec * NSEC_PER_SEC + (*each)->modified.tv_nsec);
	put_number(&profile->fields, PROFILE_DURATION, duration);
	if (end > duration)
		put_number(&profile->fields, PROFILE_TIME, end - duration);
}

static void put_profile(struct profile *profile)
{
	const struct report *report = profile->view->report;

	string(profile, "");
	put_types(profile);
	put_times(profile);
	vec_for_each(text, &profile->view->warnings)
		put_number(&profile->fields, PROFILE_COMMENT, string(profile, *text));
	for (size_t i = 0; i < profile->events.len; i++)
		put_samples(profile, i);
	for (size_t i = 0; i < report->sites.len; i++)
		put_site(profile, &report->sites.items[i], i + 1);
	table_for_each(mapping, &profile->mappings)
		put_mapping(profile, mapping);
	compress_fields(profile, Z_FINISH);
}

int render_pprof(struct view *view, struct error *err)
{
	/* To zlib, 16 more window bits mean a gzip header. */
	const int window_bits = MAX_WBITS + 16, memory_level = 8;
	struct profile profile = { .view = view };
	int ret = 0;

	vec_for_each(each, &view->histograms)
		if ((*each)->total.samples)
			vec_push(&profile.events, *each);
	if (!profile.events.len && view->histograms.len)
		vec_push(&profile.events, view->histograms.items[0]);

	if (profile.events.len > MAX_PPROF_EVENTS)
		ret = error_set(err, E2BIG,
				"pprof takes at most %d events: choose one with --event",
				MAX_PPROF_EVENTS);
	else if (deflateInit2(&profile.gzip, Z_BEST_SPEED, Z_DEFLATED, window_bits, memory_level,
			      Z_DEFAULT_STRATEGY) != Z_OK)
		ret = error_set(err, ENOMEM, "cannot compress: %m");
	else
		put_profile(&profile);

	deflateEnd(&profile.gzip);
	vec_free(&profile.fields);
	vec_free(&profile.message);
	vec_free(&profile.inner);
	vec_free(&profile.events);
	table_free(&profile.strings);
	table_free(&profile.mappings);
	strings_free(&profile.pool);
	return ret;
}
