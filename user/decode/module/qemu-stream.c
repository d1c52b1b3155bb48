// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the guest's memory in QEMU's migration stream, which is what "virsh dump" writes by default.
 * The stream's first section has each block of RAM, page by page. The devices that follow are not read.
 */
#include <endian.h>
#include <stdio.h>
#include <unistd.h>

#include "base/sort.h"
#include "decode/module/formats.h"

#define GIB (1ULL << 30)

enum section {
	SECTION_START = 1,
	SECTION_PART = 2,
	SECTION_END = 3,
	SECTION_SUBSECTION = 5,
	SECTION_CONFIGURATION = 7,
	SECTION_FOOTER = 0x7e,
};

/* In the low bits of each page's offset. */
enum page_flag {
	PAGE_ZERO = 0x2,
	PAGE_LIST_OF_BLOCKS = 0x4,
	PAGE_DATA = 0x8,
	PAGE_END_OF_SECTION = 0x10,
	PAGE_SAME_BLOCK = 0x20,
	PAGE_FLAGS = 0x3ff,
};

struct stream_reader {
	struct memory *memory;
	FILE *file;
	u64 offset;
	char machine[256];
	u32 page_size;
	/* The largest block, which is the guest's RAM, and whether the pages being read are its. */
	char ram[256];
	u64 ram_size;
	bool in_ram;
};

static void take(struct stream_reader *reader, void *data, size_t size)
{
	if (fread(data, 1, size, reader->file) != size)
		memset(data, 0, size);
	reader->offset += size;
}

static u64 take_number(struct stream_reader *reader, size_t size)
{
	u64 number = 0;

	take(reader, (u8 *)&number + sizeof(number) - size, size);
	return be64toh(number);
}

static void take_name(struct stream_reader *reader, size_t length_size, char name[256])
{
	size_t len = take_number(reader, length_size) % 256;

	take(reader, name, len);
	name[len] = 0;
}

static bool is_cut(const struct stream_reader *reader)
{
	return reader->offset > reader->memory->size;
}

/* A PC leaves a hole for devices below 4 GiB if its RAM would reach that far. */
static u64 physical(const struct stream_reader *reader, u64 offset)
{
	bool is_q35 = strstr(reader->machine, "q35");
	u64 hole = is_q35 ? 2 * GIB : 3 * GIB, limit = is_q35 ? 11 * GIB / 4 : 7 * GIB / 2;

	if (!strncmp(reader->machine, "virt", strlen("virt")))
		return GIB + offset;
	return reader->ram_size >= limit && offset >= hole ? offset - hole + 4 * GIB : offset;
}

static void take_blocks(struct stream_reader *reader, u64 total)
{
	char name[256];

	for (u64 sum = 0, size; sum < total && !is_cut(reader); sum += size) {
		take_name(reader, 1, name);
		size = take_number(reader, 8);
		if (size <= reader->ram_size)
			continue;
		reader->ram_size = size;
		memcpy(reader->ram, name, sizeof(name));
	}
}

static void take_page(struct stream_reader *reader, u64 word)
{
	u64 offset = word & ~(u64)PAGE_FLAGS, size = word & PAGE_DATA ? reader->page_size : 0;
	char name[256];

	if (!(word & PAGE_SAME_BLOCK)) {
		take_name(reader, 1, name);
		reader->in_ram = !strcmp(name, reader->ram);
	}
	if (reader->in_ram && offset < MAX_ADDRESS / 2)
		vec_push(&reader->memory->segments,
			 { physical(reader, offset), reader->offset, size, reader->page_size });
	reader->offset += size ?: 1;
	fseeko(reader->file, (off_t)reader->offset, SEEK_SET);
}

/* False at something that QEMU writes only with options for a live migration. */
static bool take_pages(struct stream_reader *reader)
{
	while (!is_cut(reader)) {
		u64 word = take_number(reader, 8), kind = word & PAGE_FLAGS & ~PAGE_SAME_BLOCK;

		if (kind == PAGE_END_OF_SECTION)
			break;
		if (kind == PAGE_LIST_OF_BLOCKS)
			take_blocks(reader, word & ~(u64)PAGE_FLAGS);
		else if (kind == PAGE_ZERO || kind == PAGE_DATA)
			take_page(reader, word);
		else if (!is_cut(reader))
			return false;
	}
	return true;
}

static bool take_subsection(struct stream_reader *reader)
{
	char name[256];

	take_name(reader, 1, name);
	take_number(reader, 4);
	if (strcmp(name, "configuration/target-page-bits") != 0)
		return false;
	reader->page_size = 1U << take_number(reader, 4) % 17;
	return true;
}

static bool take_sections(struct stream_reader *reader)
{
	char name[256];

	for (bool is_last = false; !is_last && !is_cut(reader);) {
		u64 type = take_number(reader, 1);

		is_last = type == SECTION_END;
		if (type == SECTION_CONFIGURATION) {
			take_name(reader, 4, reader->machine);
		} else if (type == SECTION_SUBSECTION) {
			if (!take_subsection(reader))
				return false;
		} else if (type == SECTION_FOOTER) {
			take_number(reader, 4);
		} else if (type == SECTION_START) {
			take_number(reader, 4);
			take_name(reader, 1, name);
			take_number(reader, 8);
			if (strcmp(name, "ram") != 0 || !take_pages(reader))
				return is_cut(reader);
		} else if (type == SECTION_PART || is_last) {
			take_number(reader, 4);
			if (!take_pages(reader))
				return false;
		} else {
			return is_cut(reader);
		}
	}
	return true;
}

/* A guest that runs meanwhile has some pages sent again, and the last copy counts. */
static void keep_last_copies(struct memory *memory)
{
	struct memory_segment *segments;
	size_t kept = 0;

	vec_sort_by_key(&memory->segments, offsetof(struct memory_segment, address), U64_MAX);
	segments = memory->segments.items;
	for (size_t i = 0; i < memory->segments.len; i++) {
		if (i + 1 == memory->segments.len || segments[i + 1].address != segments[i].address)
			segments[kept++] = segments[i];
	}
	memory->segments.len = kept;
}

int qemu_stream_open(struct memory *memory, struct error *err)
{
	struct stream_reader reader = { .memory = memory,
					.page_size = MEMORY_PAGE_SIZE,
					.offset = 8 };
	bool is_understood;

	reader.file = fdopen(dup(memory->fd), "r");
	if (!reader.file)
		return error_set(err, errno, "cannot read %s: %m", memory->name);
	/* Past the magic number and the version. */
	fseeko(reader.file, (off_t)reader.offset, SEEK_SET);
	is_understood = take_sections(&reader);
	fclose(reader.file);
	memory->is_cut = is_cut(&reader);
	keep_last_copies(memory);
	if (is_understood)
		return 0;
	return error_set(
		err, EBADMSG,
		"%s is QEMU's saved state, in a form that cannot be read at offset %llu: dump with 'virsh dump --memory-only'",
		memory->name, reader.offset);
}
