// SPDX-License-Identifier: GPL-2.0
/* Finds the black box in a crash dump, and writes it out as a recording. */
#include "decode/module/vmcore.h"

#include <elf.h>
#include <unistd.h>

#include "base/scratch.h"
#include "decode/module/blackbox.h"
#include "decode/module/elf-core.h"
#include "decode/trace/tracing-data.h"

/* Thousands of events on thousands of CPUs take a quarter of this. */
#define MAX_CATALOG_SIZE (256U << 20)
#define MAX_PAGE_SIZE (64U << 10)

/* How makedumpfile's compressed and flattened formats begin. */
static const char *const other_formats[] = { "KDUMP   ", "DISKDUMP", "makedumpfile" };

struct dump_reader {
	struct elf_core core;
	struct profring_box_root root;
	struct box box;
	/* The file of records, and what is to be written to it next. */
	int fd;
	struct buffer out;
	/* How many more bytes the box's parts may take. They cannot outgrow the dump. */
	u64 budget;
	struct warnings *warnings;
	struct error *err;
};

static bool is_other_format(const void *start, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_formats); i++) {
		size_t len = strlen(other_formats[i]);

		if (size >= len && !memcmp(start, other_formats[i], len))
			return true;
	}
	return false;
}

bool vmcore_recognise(const void *start, size_t size)
{
	return is_other_format(start, size) || (size >= SELFMAG && !memcmp(start, ELFMAG, SELFMAG));
}

static int fail_cut(const struct dump_reader *reader)
{
	return error_set(
		reader->err, EBADMSG,
		"%s is cut short, at %llu of %llu bytes, and has no whole black box before that: copy or save the dump again, to a disk with room",
		reader->core.name, reader->core.size, reader->core.whole_size);
}

static int fail_corrupt(const struct dump_reader *reader, const char *what)
{
	return error_set(
		reader->err, EBADMSG,
		"the black box in %s is corrupt (%s): look for its last records in the kernel's log",
		reader->core.name, what);
}

static int read_memory(struct dump_reader *reader, u64 address, void *data, size_t size)
{
	int ret = elf_core_read(&reader->core, address, data, size);

	if (ret == -ENODATA)
		return fail_cut(reader);
	if (ret == -EFAULT)
		return error_set(
			reader->err, EBADMSG,
			"%s lacks the black box's memory at %#llx: dump all of the kernel's pages",
			reader->core.name, address);
	return ret ? error_set(reader->err, -ret, "cannot read %s: %m", reader->core.name) : 0;
}

static int append_memory(struct dump_reader *reader, u64 address, size_t size, struct buffer *to)
{
	if (size > reader->budget)
		return fail_corrupt(reader, "it is larger than the machine's memory");
	reader->budget -= size;
	vec_reserve(to, size);
	to->len += size;
	return read_memory(reader, address, to->items + to->len - size, size);
}

/* Memory that survives a reboot may hold an earlier boot's box too, so the newest is taken. */
static int find_root(struct dump_reader *reader)
{
	struct elf_core *core = &reader->core;
	struct profring_box_root root;
	u64 address = 0;
	int ret;

	while ((ret = elf_core_find(core, PROFRING_BOX_MAGIC, sizeof(root.magic), &address)) > 0) {
		if (!elf_core_read(core, address, &root, sizeof(root)) && root.self == address &&
		    root.created >= reader->root.created)
			reader->root = root;
		address += CORE_PAGE_SIZE;
	}
	if (ret)
		return error_set(reader->err, -ret, "cannot read %s: %m", core->name);
	if (*reader->root.magic)
		return 0;
	if (core->size < core->whole_size)
		return fail_cut(reader);
	return error_set(
		reader->err, ENODATA,
		"%s has no black box: profring.ko was not loaded, or no event matched its blackbox= parameter; load it with blackbox='DRIVER:*' before the next crash",
		core->name);
}

static int read_catalog(struct dump_reader *reader)
{
	const struct profring_box_root *root = &reader->root;
	struct buffer catalog = {};
	u64 page = root->catalog;
	int ret = 0;

	if (root->catalog_size > MAX_CATALOG_SIZE || root->page_size < CORE_PAGE_SIZE ||
	    root->page_size > MAX_PAGE_SIZE)
		return fail_corrupt(reader, "its catalog has an impossible size");
	while (!ret && catalog.len < root->catalog_size) {
		size_t size = min(root->page_size - sizeof(page), root->catalog_size - catalog.len);

		ret = append_memory(reader, page + sizeof(page), size, &catalog) ?:
			      read_memory(reader, page, &page, sizeof(page));
	}
	if (!ret && (!box_take_catalog(&reader->box, &catalog) || !reader->box.events.len))
		ret = fail_corrupt(reader, "its catalog is malformed");
	vec_free(&catalog);
	return ret;
}

static int read_ring(struct dump_reader *reader, const struct box_ring *ring, struct box_copy *copy)
{
	int ret = read_memory(reader, ring->state, &copy->state, sizeof(copy->state));

	copy->data.len = copy->losses.len = 0;
	vec_for_each(page, &ring->pages)
		ret = ret ?: append_memory(reader, *page, ring->page_size, &copy->data);
	vec_for_each(event, &reader->box.events) {
		u64 address = ring->cpu < event->losses.len ? event->losses.items[ring->cpu] : 0;
		struct profring_box_loss loss = {};

		if (!ret && address)
			ret = read_memory(reader, address, &loss, sizeof(loss));
		vec_push(&copy->losses, loss);
	}
	return ret;
}

static int flush(struct dump_reader *reader)
{
	for (size_t done = 0; done < reader->out.len;) {
		ssize_t put = write(reader->fd, reader->out.items + done, reader->out.len - done);

		if (put < 0)
			return error_set(
				reader->err, errno,
				"cannot save the black box in %s: %m; set TMPDIR to a folder with room",
				scratch_folder());
		done += put;
	}
	reader->out.len = 0;
	return 0;
}

/* The dump's own symbols are never read. This record names the function of a sample's ip. */
static void put_function(const struct box_function *function, struct buffer *out)
{
	size_t len = strlen(function->name), padded = ALIGN(len + 1, 8);
	/* The pid and tid, the time, the CPU and the id, all zero. */
	static const u64 padding_and_trailer[1 + 4];
	struct {
		struct perf_event_header header;
		u64 start;
		u32 size;
		u16 type, flags;
	} record = {
		.header = { .type = PERF_RECORD_KSYMBOL,
			    .size = sizeof(record) + padded + 4 * sizeof(u64) },
		.start = function->start,
		.size = function->size,
		.type = PERF_RECORD_KSYMBOL_TYPE_OOL,
	};

	buffer_add(out, &record, sizeof(record));
	buffer_add(out, function->name, len);
	buffer_add(out, padding_and_trailer, record.header.size - sizeof(record) - len);
}

static int write_records(struct dump_reader *reader)
{
	const u64 pipe_header[] = { FILE_MAGIC, PIPE_HEADER_SIZE };
	struct box_copy copy = {};
	int ret = 0;

	reader->fd = scratch_open();
	if (reader->fd < 0)
		return error_set(reader->err, errno, "cannot make a file in %s: %m; set TMPDIR",
				 scratch_folder());
	buffer_add(&reader->out, pipe_header, sizeof(pipe_header));
	vec_for_each(function, &reader->box.functions)
		put_function(function, &reader->out);
	for (size_t i = 0; !ret && i < reader->box.rings.len; i++) {
		const struct box_ring *ring = &reader->box.rings.items[i];

		ret = read_ring(reader, ring, &copy);
		if (!ret && !box_decode(&reader->box, ring->cpu, &copy, &reader->out))
			warnings_add(
				reader->warnings,
				"the black box in %s is corrupt on CPU %u, whose newest records are missing",
				reader->core.name, ring->cpu);
		ret = ret ?: flush(reader);
	}
	box_copy_free(&copy);
	return ret ?: flush(reader);
}

static void describe(const struct dump_reader *reader, struct recording *recording)
{
	static const char info[] = "backend=blackbox";
	const struct profring_box_root *root = &reader->root;
	struct tracing_data formats = {};

	vec_for_each(kept, &reader->box.events) {
		struct event *event =
			recording_add_event(recording, &kept->attr, sizeof(kept->attr));

		event_set_name(event, kept->name, strlen(kept->name));
		recording_add_id(recording, event, PROFRING_ID_BASE + event->index);
		tracing_data_add(&formats, kept->name, &kept->format);
	}
	tracing_data_finish(&formats, recording);
	recording_add_feature(recording, FEATURE_PROFRING_INFO, info, sizeof(info));
	recording->host.name = xstrndup(root->nodename, sizeof(root->nodename));
	recording->host.release = xstrndup(root->release, sizeof(root->release));
}

int vmcore_open(int fd, const char *name, struct recording *recording, struct warnings *warnings,
		struct error *err)
{
	struct dump_reader reader = { .fd = -1, .warnings = warnings, .err = err };
	char start[16] = {};
	int ret;

	if (pread(fd, start, sizeof(start), 0) > 0 && is_other_format(start, sizeof(start)))
		return error_set(
			err, EBADMSG,
			"%s is in makedumpfile's compressed or flattened format, and only an ELF core can be read: save dumps with 'makedumpfile -E' in place of -c, -l, -p or -z, and undo -F with 'makedumpfile -R'",
			name);
	ret = elf_core_open(&reader.core, fd, name, err);
	/* A dump leaves out pages of zeros, of which a ring may be made. */
	reader.budget = reader.core.size + PROFRING_MAX_RING_SIZE;
	ret = ret ?: find_root(&reader) ?: read_catalog(&reader) ?: write_records(&reader);
	if (!ret)
		describe(&reader, recording);
	if (!ret && reader.core.size < reader.core.whole_size)
		warnings_add(warnings, "%s is cut short, but all of its black box was read", name);
	if (ret && reader.fd >= 0)
		close(reader.fd);
	vec_free(&reader.out);
	box_free(&reader.box);
	elf_core_free(&reader.core);
	return ret ?: reader.fd;
}
