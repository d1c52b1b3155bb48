// SPDX-License-Identifier: GPL-2.0
/* Reads and searches the physical memory in an ELF core of a machine. */
#include "decode/module/elf-core.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/search.h"

/* A filtered dump of a terabyte has some tens of thousands. */
#define MAX_SEGMENTS (1U << 20)
/* No machine has memory past this, and no sum of two such numbers overflows. */
#define MAX_ADDRESS (1ULL << 60)

/* Subtracts, down to 0. */
static u64 less(u64 from, u64 amount)
{
	return from > amount ? from - amount : 0;
}

static bool read_at(const struct elf_core *core, void *data, size_t size, u64 offset)
{
	return offset < MAX_ADDRESS && pread(core->fd, data, size, (off_t)offset) == (ssize_t)size;
}

static int cut_in_headers(const struct elf_core *core, struct error *err)
{
	return error_set(
		err, EBADMSG,
		"%s is cut short at offset %llu, within its headers: copy or save the dump again",
		core->name, core->size);
}

/* Gives the number of program headers, or a negative errno. */
static s64 read_header(const struct elf_core *core, Elf64_Ehdr *header, struct error *err)
{
	Elf64_Shdr section;

	if (!read_at(core, header, sizeof(*header), 0))
		return cut_in_headers(core, err);
	if (header->e_type != ET_CORE && header->e_type != ET_CORE << 8)
		return error_set(
			err, EBADMSG,
			"%s is not a perf.data recording: it is an ELF file, and no crash dump",
			core->name);
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_type != ET_CORE ||
	    header->e_phentsize != sizeof(Elf64_Phdr))
		return error_set(
			err, EBADMSG,
			"%s is not the dump of a 64-bit little-endian machine, so it has no black box",
			core->name);
	if (header->e_phnum != PN_XNUM)
		return header->e_phnum;
	if (!read_at(core, &section, sizeof(section), header->e_shoff))
		return cut_in_headers(core, err);
	if (section.sh_info > MAX_SEGMENTS)
		return error_set(err, E2BIG, "%s is past the limit of %u segments", core->name,
				 MAX_SEGMENTS);
	return section.sh_info;
}

static int compare_segments(const void *left, const void *right)
{
	const struct core_segment *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(b->memory_size, a->memory_size);
}

/* /proc/vmcore has the kernel's image twice: on its own, and as a part of RAM. */
static void remove_overlaps(struct elf_core *core)
{
	size_t kept = 0;
	u64 end = 0;

	vec_for_each(segment, &core->segments) {
		u64 overlap = less(end, segment->address);

		if (overlap >= segment->memory_size)
			continue;
		end = segment->address + segment->memory_size;
		core->segments.items[kept++] = (struct core_segment){
			.address = segment->address + overlap,
			.offset = segment->offset + overlap,
			.file_size = less(segment->file_size, overlap),
			.memory_size = segment->memory_size - overlap,
		};
	}
	core->segments.len = kept;
}

/* Memory with no physical address, such as /proc/kcore's vmalloc area, is left out. */
static void add_segment(struct elf_core *core, const Elf64_Phdr *load)
{
	if (load->p_type != PT_LOAD ||
	    (load->p_paddr | load->p_offset | load->p_filesz | load->p_memsz) >= MAX_ADDRESS)
		return;
	vec_push(&core->segments, { load->p_paddr, load->p_offset, load->p_filesz,
				    max(load->p_memsz, load->p_filesz) });
	if (load->p_filesz)
		core->whole_size = max(core->whole_size, load->p_offset + load->p_filesz);
}

int elf_core_open(struct elf_core *core, int fd, const char *name, struct error *err)
{
	struct stat status;
	Elf64_Ehdr header;
	s64 count;

	*core = (struct elf_core){ .fd = fd, .name = name };
	if (fstat(fd, &status))
		return error_set(err, errno, "cannot read %s: %m", name);
	core->size = status.st_size;
	count = read_header(core, &header, err);
	if (count < 0)
		return (int)count;
	for (s64 i = 0; i < count; i++) {
		Elf64_Phdr load;

		if (!read_at(core, &load, sizeof(load), header.e_phoff + i * sizeof(load)))
			return cut_in_headers(core, err);
		add_segment(core, &load);
	}
	vec_sort(&core->segments, compare_segments);
	/* A process's core gives every segment the physical address 0. */
	if (core->segments.len > 1 && !vec_last(&core->segments)->address)
		return error_set(
			err, EBADMSG,
			"%s is the core of a process, and the black box is in a dump of the machine: take one with kdump or the hypervisor",
			name);
	remove_overlaps(core);
	return 0;
}

void elf_core_free(struct elf_core *core)
{
	vec_free(&core->segments);
}

/* The first segment that ends after @address, or NULL. */
static const struct core_segment *segment_from(const struct elf_core *core, u64 address)
{
	const struct core_segment *all = core->segments.items;
	size_t low = count_leading(i, core->segments.len,
				   all[i].address + all[i].memory_size <= address);

	return low < core->segments.len ? &core->segments.items[low] : NULL;
}

int elf_core_read(const struct elf_core *core, u64 address, void *data, size_t size)
{
	while (size) {
		const struct core_segment *segment = segment_from(core, address);
		size_t here, stored;
		u64 at;

		if (!segment || segment->address > address)
			return -EFAULT;
		at = address - segment->address;
		here = min(size, segment->memory_size - at);
		stored = min(here, less(segment->file_size, at));
		if (stored && segment->offset + at + stored > core->size)
			return -ENODATA;
		if (!read_at(core, data, stored, segment->offset + at))
			return -EIO;
		memset((u8 *)data + stored, 0, here - stored);
		data = (u8 *)data + here;
		address += here;
		size -= here;
	}
	return 0;
}

static int find_in_segment(const struct elf_core *core, const struct core_segment *segment,
			   const void *magic, size_t size, u64 *address)
{
	u64 stored = min(segment->file_size, less(core->size, segment->offset));
	u8 start[64];

	*address = ALIGN(max(*address, segment->address), CORE_PAGE_SIZE);
	size = min(size, sizeof(start));
	for (; *address + size <= segment->address + stored; *address += CORE_PAGE_SIZE) {
		if (!read_at(core, start, size, segment->offset + *address - segment->address))
			return -EIO;
		if (!memcmp(start, magic, size))
			return 1;
	}
	return 0;
}

int elf_core_find(const struct elf_core *core, const void *magic, size_t size, u64 *address)
{
	const struct core_segment *segment = segment_from(core, *address);
	int ret = 0;

	for (; !ret && segment && segment <= vec_last(&core->segments); segment++)
		ret = find_in_segment(core, segment, magic, size, address);
	return ret;
}
