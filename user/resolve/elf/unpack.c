// SPDX-License-Identifier: GPL-2.0
/*
 * Unpacking compressed debug sections.
 *
 * Distributions compress their debug files, and libdw would unpack every section with zlib before
 * it answers anything. For the C library that takes as long as the rest of a report. So only the
 * sections that are needed are unpacked here, faster, and zstd ones too, which older libelf can't.
 */
#include "resolve/elf/unpack.h"

#include <zstd.h>
#ifdef NO_LIBDEFLATE
#include <zlib.h>
#else
#include <libdeflate.h>
#endif

#define COMPRESS_ZSTD 2
/* Deflate can do no better, and no real DWARF comes near. */
#define MAX_RATIO 1032
/* Far more than libdw takes for a unit, and enough for malloc() to grow its heap by. */
#define LIBDW_ROOM (2 << 20)

static bool is_needed(const char *name)
{
	static const char *const unneeded[] = {
		".debug_loc",	  ".debug_mac",	  ".debug_pub",
		".debug_gnu_pub", ".debug_names", ".debug_aranges"
	};

	for (size_t i = 0; i < ARRAY_SIZE(unneeded); i++)
		if (!strncmp(name, unneeded[i], strlen(unneeded[i])))
			return false;
	return true;
}

static bool unpack_zlib(const void *packed, size_t size, void *out, size_t out_size)
{
#ifdef NO_LIBDEFLATE
	uLongf got = out_size;

	return uncompress(out, &got, packed, size) == Z_OK && got == out_size;
#else
	struct libdeflate_decompressor *inflater = or_no_memory(libdeflate_alloc_decompressor());
	bool done = !libdeflate_zlib_decompress(inflater, packed, size, out, out_size, NULL);

	libdeflate_free_decompressor(inflater);
	return done;
#endif
}

static bool unpack(const GElf_Chdr *header, const void *packed, size_t size, void *out)
{
	if (header->ch_type == COMPRESS_ZSTD)
		return ZSTD_decompress(out, header->ch_size, packed, size) == header->ch_size;
	return header->ch_type == ELFCOMPRESS_ZLIB &&
	       unpack_zlib(packed, size, out, header->ch_size);
}

static bool replace_contents(struct image *image, const struct section *section)
{
	Elf_Scn *scn = section->scn;
	size_t skip = gelf_fsize(image->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = image_data(image, section), *raw = or_no_memory(elf_rawdata(scn, NULL));
	GElf_Chdr header;
	void *contents;

	if (!data || !raw || !gelf_getchdr(scn, &header) ||
	    header.ch_size / MAX_RATIO > raw->d_size)
		return false;
	contents = xmalloc(header.ch_size);
	vec_push(&image->owned, contents);
	if (!or_no_memory(
		    unpack(&header, (const u8 *)raw->d_buf + skip, raw->d_size - skip, contents)))
		return false;
	/* Which of the two libdw reads depends on its version. */
	data->d_buf = raw->d_buf = contents;
	data->d_size = raw->d_size = header.ch_size;
	data->d_type = ELF_T_BYTE;
	return true;
}

void image_unpack(struct image *image, const char *prefix)
{
	vec_for_each(section, &image->sections) {
		GElf_Shdr header;

		if (strncmp(section->name, prefix, strlen(prefix)) != 0 ||
		    !gelf_getshdr(section->scn, &header) || !(header.sh_flags & SHF_COMPRESSED))
			continue;
		if (!is_needed(section->name) || !replace_contents(image, section))
			header.sh_type = SHT_NOBITS;
		header.sh_flags &= ~(u64)SHF_COMPRESSED;
		gelf_update_shdr(section->scn, &header);
	}
}

static __attribute__((noreturn)) void libdw_ran_out(void)
{
	out_of_memory();
}

void libdw_make_room(void)
{
	void *volatile room = xmalloc(LIBDW_ROOM);

	free(room);
}

Dwarf *dwarf_checked(Dwarf *dwarf)
{
	if (dwarf)
		dwarf_new_oom_handler(dwarf, libdw_ran_out);
	return dwarf;
}

Dwarf *image_dwarf(struct image *image, const struct section *left)
{
	image_unpack(image, ".debug_");
	vec_for_each(section, &image->sections) {
		const char *name = section->name;
		bool wanted = !strncmp(name, ".zdebug_", 8) || !strcmp(name, ".gnu_debugaltlink") ||
			      (!strncmp(name, ".debug_", 7) && is_needed(name));

		if (wanted && section != left && section->type != SHT_NOBITS &&
		    !image_data(image, section))
			return NULL;
	}
	libdw_make_room();
	return dwarf_checked(or_no_memory(dwarf_begin_elf(image->elf, DWARF_C_READ, NULL)));
}
