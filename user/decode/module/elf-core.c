// SPDX-License-Identifier: GPL-2.0
/* Finds the memory in an ELF core: /proc/vmcore, or a hypervisor's dump. */
#include <elf.h>

#include "decode/module/formats.h"

/* A filtered dump of a terabyte has some tens of thousands. */
#define MAX_SEGMENTS (1U << 20)

/* Gives the number of program headers, or a negative errno. */
static s64 read_header(const struct memory *memory, Elf64_Ehdr *header, struct error *err)
{
	Elf64_Shdr section;

	if (!memory_read_file(memory, header, sizeof(*header), 0))
		return memory_cut_in_headers(memory, err);
	if (header->e_type != ET_CORE && header->e_type != ET_CORE << 8)
		return error_set(
			err, EBADMSG,
			"%s is not a perf.data recording: it is an ELF file, and no crash dump",
			memory->name);
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_type != ET_CORE ||
	    header->e_phentsize != sizeof(Elf64_Phdr))
		return error_set(
			err, EBADMSG,
			"%s is not the dump of a 64-bit little-endian machine, so it has no black box",
			memory->name);
	if (header->e_phnum != PN_XNUM)
		return header->e_phnum;
	if (!memory_read_file(memory, &section, sizeof(section), header->e_shoff))
		return memory_cut_in_headers(memory, err);
	if (section.sh_info > MAX_SEGMENTS)
		return error_set(err, E2BIG, "%s is past the limit of %u segments", memory->name,
				 MAX_SEGMENTS);
	return section.sh_info;
}

/* Memory with no physical address, such as /proc/kcore's vmalloc area, is left out. */
static void add_segment(struct memory *memory, const Elf64_Phdr *load)
{
	if (load->p_type != PT_LOAD ||
	    (load->p_paddr | load->p_offset | load->p_filesz | load->p_memsz) >= MAX_ADDRESS)
		return;
	vec_push(&memory->segments, { load->p_paddr, load->p_offset, load->p_filesz,
				      max(load->p_memsz, load->p_filesz) });
	memory->is_cut |= load->p_filesz && load->p_offset + load->p_filesz > memory->size;
}

int elf_core_open(struct memory *memory, struct error *err)
{
	Elf64_Ehdr header;
	s64 count = read_header(memory, &header, err);
	bool has_addresses = false;

	for (s64 i = 0; i < count; i++) {
		Elf64_Phdr load;

		if (!memory_read_file(memory, &load, sizeof(load),
				      header.e_phoff + i * sizeof(load)))
			return memory_cut_in_headers(memory, err);
		add_segment(memory, &load);
	}
	vec_for_each(segment, &memory->segments)
		has_addresses |= segment->address != 0;
	/* A process's core gives every segment the physical address 0. */
	if (memory->segments.len > 1 && !has_addresses)
		return error_set(
			err, EBADMSG,
			"%s is the core of a process, and the black box is in a dump of the machine: take one with kdump or the hypervisor",
			memory->name);
	return (int)min(count, 0);
}
