// SPDX-License-Identifier: GPL-2.0
/* An image from a process's memory. Section headers are not loaded, so some are made up. */
#include "resolve/elf/loaded.h"

#include <link.h>
#include <unistd.h>

#define MAX_SEGMENTS 64
#define MAX_LOADED_SIZE (256UL << 20)

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Dyn) elf_tag;
typedef ElfW(Sym) elf_symbol;

enum {
	SECTION_CODE = 1,
	SECTION_SYMBOLS,
	SECTION_NAMES,
	SECTION_NOTES,
	NR_SECTIONS
};

struct loaded {
	elf_header header;
	elf_segment segments[MAX_SEGMENTS];
	/* An address in the process, less the link-time one. */
	u64 bias;
	u8 *data;
	size_t size;
};

static bool read_exactly(int memory, void *to, size_t size, u64 addr)
{
	return pread(memory, to, size, (off_t)addr) == (ssize_t)size;
}

static bool read_segments(struct loaded *loaded, int memory, u64 base)
{
	const elf_header *header = &loaded->header;
	const elf_segment *end;

	if (!read_exactly(memory, &loaded->header, sizeof(*header), base) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phentsize != sizeof(*end) ||
	    header->e_phnum > MAX_SEGMENTS ||
	    !read_exactly(memory, loaded->segments, header->e_phnum * sizeof(*end),
			  base + header->e_phoff))
		return false;
	end = loaded->segments + header->e_phnum;
	loaded->size = sizeof(*header);
	for (const elf_segment *segment = loaded->segments; segment < end; segment++) {
		if (segment->p_offset > MAX_LOADED_SIZE || segment->p_filesz > MAX_LOADED_SIZE)
			return false;
		if (segment->p_type == PT_LOAD && !segment->p_offset)
			loaded->bias = base - segment->p_vaddr;
		loaded->size = ALIGN(max(loaded->size, segment->p_offset + segment->p_filesz), 8);
	}
	loaded->data = xcalloc(1, loaded->size + NR_SECTIONS * sizeof(elf_section));
	/* The program's data is its own business. */
	for (const elf_segment *segment = loaded->segments; segment < end; segment++)
		if (segment->p_type == PT_DYNAMIC ||
		    (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W)))
			read_exactly(memory, loaded->data + segment->p_offset, segment->p_filesz,
				     loaded->bias + segment->p_vaddr);
	return true;
}

/* The offset in the file of an address in the dynamic section, which glibc relocates and musl not. */
static u64 offset_of(const struct loaded *loaded, u64 addr)
{
	addr -= addr >= loaded->bias ? loaded->bias : 0;
	for (int i = 0; i < loaded->header.e_phnum; i++) {
		const elf_segment *segment = &loaded->segments[i];

		if (segment->p_type == PT_LOAD && addr - segment->p_vaddr < segment->p_filesz)
			return addr - segment->p_vaddr + segment->p_offset;
	}
	return 0;
}

/* Nothing gives the size of the symbol table, but it ends where the next table begins. */
static void find_tables(const struct loaded *loaded, const elf_segment *dynamic,
			elf_section *symbols, elf_section *names)
{
	const elf_tag *first = (const void *)(loaded->data + ALIGN(dynamic->p_offset, 8));
	const elf_tag *end = first + dynamic->p_filesz / sizeof(*first);
	u64 next = loaded->size;

	for (const elf_tag *tag = first; tag < end; tag++) {
		if (tag->d_tag == DT_SYMTAB)
			symbols->sh_offset = offset_of(loaded, tag->d_un.d_ptr) & ~7ULL;
		else if (tag->d_tag == DT_STRTAB)
			names->sh_offset = offset_of(loaded, tag->d_un.d_ptr);
		else if (tag->d_tag == DT_STRSZ)
			names->sh_size = tag->d_un.d_val;
	}
	for (const elf_tag *tag = first; tag < end; tag++)
		if ((tag->d_tag == DT_STRTAB || tag->d_tag == DT_HASH ||
		     tag->d_tag == DT_GNU_HASH || tag->d_tag == DT_VERSYM) &&
		    offset_of(loaded, tag->d_un.d_ptr) > symbols->sh_offset)
			next = min(next, offset_of(loaded, tag->d_un.d_ptr));
	if (symbols->sh_offset && next < loaded->size)
		symbols->sh_size =
			(next - symbols->sh_offset) / sizeof(elf_symbol) * sizeof(elf_symbol);
}

static void add_sections(struct loaded *loaded)
{
	elf_section *sections = (void *)(loaded->data + loaded->size);
	elf_section *symbols = &sections[SECTION_SYMBOLS];
	elf_symbol *symbol;

	*symbols = (elf_section){ .sh_type = SHT_DYNSYM,
				  .sh_link = SECTION_NAMES,
				  .sh_entsize = sizeof(*symbol) };
	sections[SECTION_NAMES].sh_type = SHT_STRTAB;
	for (int i = 0; i < loaded->header.e_phnum; i++) {
		const elf_segment *segment = &loaded->segments[i];

		if (segment->p_type == PT_DYNAMIC)
			find_tables(loaded, segment, symbols, &sections[SECTION_NAMES]);
		else if (segment->p_type == PT_NOTE && segment->p_align == 4)
			sections[SECTION_NOTES] = (elf_section){ .sh_type = SHT_NOTE,
								 .sh_offset = segment->p_offset,
								 .sh_size = segment->p_filesz,
								 .sh_addralign = 4 };
		else if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			sections[SECTION_CODE] =
				(elf_section){ .sh_type = SHT_PROGBITS,
					       .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
					       .sh_addr = segment->p_vaddr,
					       .sh_offset = segment->p_offset,
					       .sh_size = segment->p_filesz };
	}
	symbol = (void *)(loaded->data + symbols->sh_offset);
	for (size_t i = 0; i < symbols->sh_size / sizeof(*symbol); i++)
		if (symbol[i].st_shndx && symbol[i].st_shndx < SHN_LORESERVE)
			symbol[i].st_shndx = SECTION_CODE;
	loaded->header.e_shoff = loaded->size;
	loaded->header.e_shnum = NR_SECTIONS;
	loaded->header.e_shentsize = sizeof(*sections);
	loaded->header.e_shstrndx = SECTION_NAMES;
	memcpy(loaded->data, &loaded->header, sizeof(loaded->header));
}

struct image *image_from_process(int memory, u64 base)
{
	struct loaded loaded = {};
	struct image *image;

	if (!read_segments(&loaded, memory, base))
		return NULL;
	add_sections(&loaded);
	image = image_from_memory(loaded.data, loaded.size + NR_SECTIONS * sizeof(elf_section));
	if (image)
		image->from_process = true;
	return image;
}
