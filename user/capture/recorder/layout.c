// SPDX-License-Identifier: GPL-2.0
#include "capture/recorder/layout.h"

#include "capture/session/features.h"
#include "decode/trace/tracing-data.h"
#include "resolve/unwind/unwind.h"

#define MAX_RECORD_SIZE 65528

static void put_attr(const struct layout *layout, const struct event *event, struct buffer *out)
{
	struct perf_event_attr attr = event->attr;

	attr.size = PERF_ATTR_SIZE;
	/* sample_regs_user stays, and tells readers that no caller is hidden: see may_hide_callers(). */
	if (layout->unwound || attr_copies_top(&attr)) {
		attr.sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		attr.sample_stack_user = attr.exclude_callchain_user = 0;
	}
	buffer_add(out, &attr, PERF_ATTR_SIZE);
}

static void put_ids(const struct event *event, size_t limit, struct buffer *out)
{
	if (event->ids.len)
		buffer_add(out, event->ids.items, min(event->ids.len, limit) * sizeof(u64));
}

static void pad(struct buffer *out, size_t start)
{
	while ((out->len - start) % 8)
		buffer_putc(out, 0);
}

/* Begins a record in @out, and returns where, for end_record(). */
static size_t begin_record(struct buffer *out, u32 type, u16 misc)
{
	buffer_add(out, (&(struct record){ .type = type, .misc = misc }), sizeof(struct record));
	return out->len - sizeof(struct record);
}

/* A record that has come out too large is taken back, and gives false. */
static bool end_record(struct buffer *out, size_t start)
{
	pad(out, start);
	if (out->len - start > MAX_RECORD_SIZE) {
		out->len = start;
		return false;
	}
	((struct record *)(out->items + start))->size = out->len - start;
	return true;
}

static void describe_events(struct layout *layout)
{
	struct buffer *out = &layout->features[FEATURE_EVENT_DESC];

	layout->declared = layout->recording->events.len;
	out->len = 0;
	buffer_u32(out, layout->recording->events.len);
	buffer_u32(out, PERF_ATTR_SIZE);
	vec_for_each(event, &layout->recording->events) {
		put_attr(layout, *event, out);
		buffer_u32(out, (*event)->ids.len);
		put_string(out, (*event)->name);
		put_ids(*event, SIZE_MAX, out);
	}
}

void layout_init(struct layout *layout, const struct recording *recording, bool unwound)
{
	struct buffer formats = {};

	*layout = (struct layout){ .recording = recording, .unwound = unwound };
	tracing_data_tail(&recording->features[FEATURE_TRACING_DATA], &layout->declared_formats,
			  &formats);
	vec_free(&formats);
	describe_events(layout);
}

void layout_free(struct layout *layout)
{
	for (size_t i = 0; i < FEATURE_BITS; i++)
		vec_free(&layout->features[i]);
}

static void add_build_id(struct layout *layout, const struct file_id *file)
{
	struct buffer *out = &layout->features[FEATURE_BUILD_ID];
	size_t start = begin_record(out, 0, file->cpumode | BUILD_ID_HAS_SIZE);
	u8 id[BUILD_ID_MAX + 4] = { [BUILD_ID_MAX] = file->build_id.size };

	memcpy(id, file->build_id.bytes, file->build_id.size);
	buffer_u32(out, HOST_PID);
	buffer_add(out, id, sizeof(id));
	buffer_add(out, file->path, strlen(file->path) + 1);
	end_record(out, start);
}

void layout_add_archived(struct layout *layout, struct archived archived)
{
	vec_for_each(file, &archived.files)
		add_build_id(layout, file);
	layout->features[FEATURE_PROFRING_SYMBOLS] = archived.symbols;
	vec_free(&archived.files);
}

void layout_attrs(const struct layout *layout, u64 offset, struct file_header *header,
		  struct buffer *out)
{
	struct file_section ids = { .offset = offset + out->len };

	vec_for_each(event, &layout->recording->events)
		put_ids(*event, SIZE_MAX, out);

	header->attrs.offset = offset + out->len;
	vec_for_each(event, &layout->recording->events) {
		ids.offset += ids.size;
		ids.size = (*event)->ids.len * sizeof(u64);
		put_attr(layout, *event, out);
		buffer_add(out, &ids, sizeof(ids));
	}
	header->attrs.size = offset + out->len - header->attrs.offset;
}

void layout_file_start(const struct layout *layout, struct file_header *header, struct buffer *out)
{
	*header = (struct file_header){
		.magic = FILE_MAGIC,
		.size = sizeof(*header),
		.attr_size = PERF_ATTR_SIZE + sizeof(struct file_section),
	};
	buffer_add(out, header, sizeof(*header));
	layout_attrs(layout, 0, header, out);
}

static const struct buffer *section(const struct layout *layout, size_t feature)
{
	return layout->features[feature].len ? &layout->features[feature] :
					       &layout->recording->features[feature];
}

size_t layout_features(const struct layout *layout, u64 offset, struct file_header *header,
		       struct buffer *out)
{
	struct file_section where = { offset + out->len, 0 };
	size_t table_size = 0;

	memset(header->features, 0, sizeof(header->features));
	for (size_t i = 0; i < FEATURE_PROFRING_INFO; i++) {
		if (!section(layout, i)->len)
			continue;
		header->features[i / 64] |= 1ULL << i % 64;
		table_size += sizeof(where);
	}
	where.offset += table_size;
	for (size_t i = 0; i < FEATURE_PROFRING_INFO; i++) {
		where = (struct file_section){ where.offset + where.size, section(layout, i)->len };
		if (where.size)
			buffer_add(out, &where, sizeof(where));
	}
	for (size_t i = 0; i < FEATURE_PROFRING_INFO; i++) {
		if (section(layout, i)->len)
			buffer_add(out, section(layout, i)->items, section(layout, i)->len);
	}
	return table_size;
}

void layout_own_sections(const struct layout *layout, struct buffer *out)
{
	buffer_u64(out, OWN_SECTIONS_MAGIC);
	for (size_t i = FEATURE_PROFRING_INFO; i < FEATURE_BITS; i++) {
		if (!section(layout, i)->len)
			continue;
		buffer_u64(out, i);
		buffer_u64(out, section(layout, i)->len);
		buffer_add(out, section(layout, i)->items, section(layout, i)->len);
	}
}

static int pipe_events(const struct layout *layout, size_t first, struct buffer *out,
		       struct error *err)
{
	/* Readers never look up the ids of an only event. */
	size_t limit = layout->recording->events.len > 1 ? SIZE_MAX : 4096;

	for (size_t i = first; i < layout->recording->events.len; i++) {
		struct event *const *event = &layout->recording->events.items[i];
		size_t start = begin_record(out, RECORD_HEADER_ATTR, 0);

		put_attr(layout, *event, out);
		put_ids(*event, limit, out);
		if (!end_record(out, start))
			return error_set(
				err, E2BIG,
				"%s has too many CPUs and threads for a pipe: write to a file",
				(*event)->name);
	}
	return 0;
}

static void pipe_names(const struct layout *layout, size_t first, struct buffer *out)
{
	vec_for_each(event, &layout->recording->events) {
		size_t start;

		if ((*event)->index < first || !(*event)->ids.len)
			continue;
		start = begin_record(out, RECORD_EVENT_UPDATE, 0);
		buffer_u64(out, EVENT_UPDATE_NAME);
		buffer_u64(out, (*event)->ids.items[0]);
		buffer_add(out, (*event)->name, strlen((*event)->name) + 1);
		end_record(out, start);
	}
}

/* The data follows the record, outside its size. */
static void pipe_tracing_data(const struct buffer *data, struct buffer *out)
{
	size_t start;

	if (!data->len)
		return;
	start = begin_record(out, RECORD_HEADER_TRACING_DATA, 0);
	buffer_u32(out, ALIGN(data->len, 8));
	end_record(out, start);
	buffer_add(out, data->items, data->len);
	pad(out, start);
}

int layout_pipe_start(const struct layout *layout, struct buffer *out, struct error *err)
{
	buffer_u64(out, FILE_MAGIC);
	buffer_u64(out, PIPE_HEADER_SIZE);
	if (pipe_events(layout, 0, out, err))
		return -err->code;
	/* In a pipe, perf refuses the features that it does not know. */
	for (size_t i = FEATURE_HOSTNAME; i < FEATURE_PROFRING_INFO; i++) {
		size_t start;

		if (!section(layout, i)->len || i == FEATURE_EVENT_DESC)
			continue;
		start = begin_record(out, RECORD_HEADER_FEATURE, 0);
		buffer_u64(out, i);
		buffer_add(out, section(layout, i)->items, section(layout, i)->len);
		end_record(out, start);
	}
	pipe_names(layout, 0, out);
	pipe_tracing_data(section(layout, FEATURE_TRACING_DATA), out);
	return 0;
}

int layout_late_events(struct layout *layout, struct buffer *out, struct error *err)
{
	struct buffer formats = {};

	if (pipe_events(layout, layout->declared, out, err))
		return -err->code;
	pipe_names(layout, layout->declared, out);
	/* Only the new formats, or a driver that is loaded again and again would square the file's size. */
	tracing_data_tail(section(layout, FEATURE_TRACING_DATA), &layout->declared_formats,
			  &formats);
	pipe_tracing_data(&formats, out);
	vec_free(&formats);
	describe_events(layout);
	return 0;
}

/* perf has long ignored this type. */
void layout_filler(size_t size, struct buffer *out)
{
	while (size) {
		size_t part = size > MAX_RECORD_SIZE ? 32768 : size;
		struct record header = { .type = RECORD_HEADER_EVENT_TYPE, .size = part };

		vec_reserve(out, part);
		memset(out->items + out->len, 0, part);
		memcpy(out->items + out->len, &header, sizeof(header));
		out->len += part;
		size -= part;
	}
}
