// SPDX-License-Identifier: GPL-2.0
/*
 * Code that has no symbol but plainly has a name. Each PLT stub is decoded to the GOT slot that it
 * jumps through, and named by that slot's relocation. Counting stubs off against the relocations
 * instead goes wrong with IFUNCs, IBT and .plt.got.
 */
#include <endian.h>

#include "resolve/elf/demangle.h"
#include "resolve/elf/symtab.h"

#define X86_ENDBR_SIZE 4
#define X86_BND 0xf2
#define X86_JMP 0xe9
#define X86_JMP_SIZE 5

struct stub {
	/* The address of its GOT slot. */
	u64 key;
	u64 addr, size;
	bool named;
};

struct stubs {
	const struct image *image;
	TABLE(struct stub) by_slot;
	size_t named;
};

static u32 word_at(const u8 *code)
{
	return le32toh(*(const unaligned_u32 *)code);
}

static size_t skip_endbr(const u8 *code)
{
	return (word_at(code) | 1 << 24) == 0xfb1e0ff3 ? X86_ENDBR_SIZE : 0;
}

/* mold's stubs first load their number: "mov $N, %r11d", or "mov $N, %ecx" on i386. */
static size_t skip_number(const u8 *code)
{
	if (code[0] == 0x41 && code[1] == 0xbb)
		return 6;
	return code[0] == 0xb9 ? 5 : 0;
}

/* [endbr] [mov] [bnd] jmp *slot, with a slot relative to %rip, absolute, or relative to %ebx. */
static bool decode_x86(const struct image *image, const u8 *code, struct stub *stub)
{
	size_t at = skip_endbr(code);
	const struct section *got;

	at += skip_number(code + at);
	if (at + 6 > stub->size)
		return false;
	at += code[at] == X86_BND;
	if (at + 6 > stub->size || code[at] != 0xff)
		return false;
	stub->key = (s32)word_at(code + at + 2);
	if (image->machine == EM_X86_64) {
		stub->key += stub->addr + at + 6;
	} else if (code[at + 1] == 0xa3) {
		got = image_section(image, ".got.plt") ?: image_section(image, ".got");
		stub->key = (u32)(stub->key + (got ? got->addr : 0));
		return got;
	}
	return code[at + 1] == 0x25;
}

static void find_x86_stubs(struct stubs *stubs, const struct section *section, const u8 *code)
{
	/* Only stubs that need no lazy binding and no endbr fit in 8 bytes. */
	u64 size = section->size >= 8 && code[0] == 0xff && code[1] != 0x35 && code[1] != 0xb3 &&
				   (code[6] == 0x66 || code[6] == 0xcc) ?
			   8 :
			   16;

	for (u64 at = 0; at + size <= section->size; at += size) {
		struct stub stub = { .addr = section->addr + at, .size = size };

		if (decode_x86(stubs->image, code + at, &stub))
			*table_add(&stubs->by_slot, &stub.key) = stub;
	}
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset]; add; [autia1716] br x17 */
static void find_arm64_stubs(struct stubs *stubs, const struct section *section, const u8 *code)
{
	for (u64 at = 0; at + 16 <= section->size; at += 4) {
		u32 adrp = word_at(code + at), ldr = word_at(code + at + 4);
		s64 pages = (s32)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;
		struct stub stub = { .addr = section->addr + at, .size = 16 };

		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		stub.key = (stub.addr & ~0xfffULL) + pages * 4096 + (u64)(ldr >> 10 & 0xfff) * 8;
		if (word_at(code + at + 12) != 0xd61f0220)
			stub.size += 4;
		if (at && word_at(code + at - 4) == 0xd503245f) {
			stub.addr -= 4;
			stub.size += 4;
		}
		*table_add(&stubs->by_slot, &stub.key) = stub;
	}
}

static bool read_relocation(const struct section *section, Elf_Data *data, int i, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (section->type == SHT_RELA)
		return gelf_getrela(data, i, rela);
	if (!gelf_getrel(data, i, &rel))
		return false;
	*rela = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

/* The string at @at in the table @strings, or "". */
static const char *load_string(const struct image *image, const struct section *strings, u64 at)
{
	u64 start = strings->offset + at, left = strings->size - min(at, strings->size);

	for (u64 size = 0; size < left;) {
		size = min(16 * size + 256, left);
		if (!image_load(image, start, size))
			break;
		if (memchr(image->data + start, 0, size))
			return (const char *)image->data + start;
	}
	return "";
}

/* A program may export megabytes of names and import a few, so no table is loaded whole. */
static const char *load_name(const struct image *image, const struct section *symbols, u64 index)
{
	u64 at = symbols->offset + index * image_symbol_size(image);
	u32 name;

	if (index >= symbols->size / image_symbol_size(image) ||
	    symbols->link >= image->sections.len || !image_load(image, at, sizeof(name)))
		return "";
	/* st_name comes first in a symbol of either width. */
	name = *(const unaligned_u32 *)(image->data + at);
	return load_string(image, &image->sections.items[symbols->link],
			   image->data[EI_DATA] == ELFDATA2MSB ? be32toh(name) : le32toh(name));
}

static const char *target_name(const struct image *image, const struct section *relocations,
			       const GElf_Rela *rela, struct symtab *symtab)
{
	const struct symbol *resolver;

	/* An IFUNC of this same file is known by the address of its resolver. */
	if (!GELF_R_SYM(rela->r_info)) {
		resolver = symtab_find(symtab, rela->r_addend, NULL);
		return resolver ? resolver->name : "";
	}
	if (relocations->link >= image->sections.len)
		return "";
	return load_name(image, &image->sections.items[relocations->link],
			 GELF_R_SYM(rela->r_info));
}

/* A resolver's name may have a version, and in glibc often ends in _ifunc. */
static void put_stub_name(struct buffer *name, const char *target)
{
	size_t len = strcspn(target, "@"), ending = strlen("_ifunc");

	if (len > ending && !strncmp(target + len - ending, "_ifunc", ending))
		len -= ending;
	buffer_add(name, target, len);
	buffer_puts(name, PLT_SUFFIX);
}

static void name_stubs(struct stubs *stubs, const struct section *relocations,
		       struct symtab *symtab, struct symbol_list *list)
{
	Elf_Data *data = image_data(stubs->image, relocations);
	int count = data && relocations->entry_size ? data->d_size / relocations->entry_size : 0;
	struct buffer name = {};
	GElf_Rela rela;

	/* Backwards, as the many relative relocations come first. */
	while (stubs->named < stubs->by_slot.len && count-- > 0 &&
	       read_relocation(relocations, data, count, &rela)) {
		u64 slot = rela.r_offset, start;
		struct stub *stub = table_find(&stubs->by_slot, &slot);

		if (!stub || stub->named)
			continue;
		stub->named = true;
		stubs->named++;
		name.len = 0;
		put_stub_name(&name, target_name(stubs->image, relocations, &rela, symtab));
		start = image_offset(stubs->image, stub->addr);
		list_add(list, start, start + stub->size, name.items, name.len);
	}
	vec_free(&name);
}

bool section_is_plt(const struct section *section)
{
	return section->flags & SHF_EXECINSTR &&
	       (!strncmp(section->name, ".plt", 4) || !strcmp(section->name, ".iplt"));
}

void plt_add_stubs(struct symbol_list *list, const struct image *image, struct symtab *symtab)
{
	struct stubs stubs = { .image = image };

	vec_for_each(section, &image->sections) {
		const u8 *code = section_is_plt(section) ?
					 image_bytes(image, section->addr, section->size) :
					 NULL;

		if (!code)
			continue;
		if (image->machine == EM_X86_64 || image->machine == EM_386)
			find_x86_stubs(&stubs, section, code);
		else if (image->machine == EM_AARCH64)
			find_arm64_stubs(&stubs, section, code);
	}
	for (size_t i = image->sections.len; i--;) {
		const struct section *section = &image->sections.items[i];

		if ((section->type == SHT_RELA || section->type == SHT_REL) &&
		    section->flags & SHF_ALLOC)
			name_stubs(&stubs, section, symtab, list);
	}
	table_free(&stubs.by_slot);
}

/* Where the function at @start ends: at the next one that .eh_frame_hdr's table lists. */
static u64 function_end(const struct image *image, const struct section *text, u64 start)
{
	const struct section *header = image_section(image, ".eh_frame_hdr");
	const u8 *table = header ? image_bytes(image, header->addr, header->size) : NULL;
	u64 end = text->addr + text->size;

	for (u64 at = 12; table && at + 8 <= header->size; at += 8) {
		u64 addr = header->addr + (s32)word_at(table + at);

		if (addr > start)
			end = min(end, addr);
	}
	return end;
}

void vdso_add_bodies(struct symbol_list *list, const struct image *image, struct symtab *symtab)
{
	const struct section *text = image_section(image, ".text");

	if (!text || image->machine != EM_X86_64 || !image_bytes(image, text->addr, text->size))
		return;
	for (u64 addr = text->addr; addr + 16 <= text->addr + text->size; addr += 16) {
		const struct symbol *entry = symtab_find(symtab, addr, NULL);
		const u8 *code = image_bytes(image, addr, 16);
		u64 jump = code ? skip_endbr(code) : 0, body;

		if (!entry || !code || code[jump] != X86_JMP ||
		    entry->end - entry->start != jump + X86_JMP_SIZE)
			continue;
		body = addr + jump + X86_JMP_SIZE + (s32)word_at(code + jump + 1);
		list_add(list, image_offset(image, body),
			 image_offset(image, function_end(image, text, body)), entry->name,
			 strlen(entry->name));
	}
}
