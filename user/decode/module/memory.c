// SPDX-License-Identifier: GPL-2.0
/* Tells the formats of saved memory apart, and reads memory by its physical address. */
#include <elf.h>
#include <linux/profring_abi.h>
#include <unistd.h>

#include "base/search.h"
#include "decode/module/formats.h"

/* Subtracts, down to 0. */
static u64 less(u64 from, u64 amount)
{
	return from > amount ? from - amount : 0;
}

bool memory_read_file(const struct memory *memory, void *data, size_t size, u64 offset)
{
	return offset < MAX_ADDRESS &&
	       pread(memory->fd, data, size, (off_t)offset) == (ssize_t)size;
}

int memory_cut_in_headers(const struct memory *memory, struct error *err)
{
	return error_set(
		err, EBADMSG,
		"%s is cut short at offset %llu, within its headers: copy or save the dump again",
		memory->name, memory->size);
}

static int compare_segments(const void *left, const void *right)
{
	const struct memory_segment *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(b->memory_size, a->memory_size);
}

/* /proc/vmcore has the kernel's image twice: on its own, and as a part of RAM. */
static void remove_overlaps(struct memory *memory)
{
	size_t kept = 0;
	u64 end = 0;

	vec_for_each(segment, &memory->segments) {
		u64 overlap = less(end, segment->address);

		if (overlap >= segment->memory_size)
			continue;
		end = segment->address + segment->memory_size;
		memory->segments.items[kept++] = (struct memory_segment){
			.address = segment->address + overlap,
			.offset = segment->offset + overlap,
			.file_size = less(segment->file_size, overlap),
			.memory_size = segment->memory_size - overlap,
		};
	}
	memory->segments.len = kept;
}

static int saved_open(struct memory *memory, struct error *err)
{
	struct profring_saved_piece piece;
	struct profring_saved header;
	u64 at = sizeof(header);

	/* Memory that is missing would read as zeros, so no part of such a file can be trusted. */
	if (!memory_read_file(memory, &header, sizeof(header), 0) || header.size > memory->size)
		return error_set(err, EBADMSG,
				 "%s is cut short at offset %llu: save or copy it again",
				 memory->name, memory->size);
	memory->is_saved = true;
	memory->root = header.root;
	for (; at < header.size; at += sizeof(piece) + piece.size) {
		if (!memory_read_file(memory, &piece, sizeof(piece), at) ||
		    piece.address >= MAX_ADDRESS ||
		    piece.size > less(header.size, at + sizeof(piece)))
			return error_set(err, EBADMSG,
					 "%s is corrupt at offset %llu: save or copy it again",
					 memory->name, at);
		vec_push(&memory->segments,
			 { piece.address, at + sizeof(piece), piece.size, piece.size });
	}
	return 0;
}

static const struct format {
	const char *magic;
	int (*open)(struct memory *memory, struct error *err);
} formats[] = {
	{ "makedumpfile", flattened_open }, { ELFMAG, elf_core_open },
	{ "KDUMP   ", kdump_format_open },  { "DISKDUMP", kdump_format_open },
	{ "QEVM", qemu_stream_open },	    { PROFRING_SAVED_MAGIC, saved_open },
};

static const struct format *find_format(const void *start, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t len = strlen(formats[i].magic);

		if (size >= len && !memcmp(start, formats[i].magic, len))
			return &formats[i];
	}
	return NULL;
}

bool memory_recognise(const void *start, size_t size)
{
	return find_format(start, size);
}

static int open_format(struct memory *memory, struct error *err)
{
	off_t size = lseek(memory->fd, 0, SEEK_END);
	const struct format *format;
	char start[16] = {};

	if (size < 0 || pread(memory->fd, start, sizeof(start), 0) < 0)
		return error_set(err, errno, "cannot read %s: %m", memory->name);
	memory->size = size;
	format = find_format(start, sizeof(start));
	if (!format || (format->open == flattened_open && memory->owns_fd))
		return error_set(err, EBADMSG,
				 "%s holds no crash dump, or is cut short before its header",
				 memory->name);
	return format->open(memory, err);
}

int memory_open(struct memory *memory, int fd, const char *name, struct error *err)
{
	int ret;

	*memory = (struct memory){ .fd = fd, .name = name };
	ret = open_format(memory, err);
	if (!ret && memory->owns_fd)
		ret = open_format(memory, err);
	vec_sort(&memory->segments, compare_segments);
	remove_overlaps(memory);
	return ret;
}

void memory_close(struct memory *memory)
{
	if (memory->kdump)
		memory->kdump_ops->close(memory->kdump);
	if (memory->owns_fd)
		close(memory->fd);
	vec_free(&memory->segments);
}

const struct memory_segment *memory_segment_from(const struct memory *memory, u64 address)
{
	const struct memory_segment *segments = memory->segments.items;
	size_t before = count_leading(i, memory->segments.len,
				      segments[i].address + segments[i].memory_size <= address);

	return before < memory->segments.len ? &segments[before] : NULL;
}

int memory_read(const struct memory *memory, u64 address, void *data, size_t size)
{
	if (memory->kdump) {
		int ret = memory->kdump_ops->read(memory->kdump, address, data, size);

		return ret && memory->is_cut ? -ENODATA : ret;
	}
	if (address >= MAX_ADDRESS)
		return -EFAULT;
	for (size_t here; size; size -= here, address += here, data = (u8 *)data + here) {
		const struct memory_segment *segment = memory_segment_from(memory, address);
		size_t stored = 0;

		if (segment && segment->address <= address) {
			u64 at = address - segment->address;

			here = min(size, segment->memory_size - at);
			stored = min(here, less(segment->file_size, at));
			if (stored && segment->offset + at + stored > memory->size)
				return -ENODATA;
			if (stored && !memory_read_file(memory, data, stored, segment->offset + at))
				return -EIO;
		} else if (memory->is_saved) {
			here = segment ? min(size, segment->address - address) : size;
		} else {
			return memory->is_cut ? -ENODATA : -EFAULT;
		}
		memset((u8 *)data + stored, 0, here - stored);
	}
	return 0;
}

bool memory_next_page(const struct memory *memory, u64 *address)
{
	const struct memory_segment *segment = memory_segment_from(memory, *address);

	if (memory->kdump)
		return memory->kdump_ops->next_page(memory->kdump, address);
	for (; segment && segment <= vec_last(&memory->segments); segment++) {
		*address = ALIGN(max(*address, segment->address), MEMORY_PAGE_SIZE);
		if (*address <
		    segment->address + min(segment->file_size, less(memory->size, segment->offset)))
			return true;
	}
	return false;
}
