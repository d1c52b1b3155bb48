/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ELF file in memory. It holds no descriptor. Its members may be read from any thread, while
 * calls that reach libelf are for one at a time.
 */
#ifndef PROFRING_RESOLVE_ELF_IMAGE_H
#define PROFRING_RESOLVE_ELF_IMAGE_H

#include <gelf.h>
#include <sys/stat.h>

#include "decode/recording.h"

struct segment {
	u64 offset, addr, file_size, memory_size;
};

struct section {
	const char *name;
	Elf_Scn *scn;
	/* In a kernel module, @addr is from the start of the loaded code. */
	u64 addr, offset, size, flags, entry_size;
	u32 type, link;
};

struct image {
	Elf *elf;
	const u8 *data;
	size_t size;
	/* NULL and zeroes for an image that came from memory. */
	char *path;
	struct stat file;
	struct build_id build_id;
	u16 machine, type;
	bool wide, mapped;
	VEC(struct segment) segments;
	/* By their ELF index. */
	VEC(struct section) sections;
	/* Memory that libelf has been pointed at. */
	VEC(void *) owned;
	/* A hash of the headers at its start. */
	u64 fingerprint;
};

/* Opens nothing but a regular file, since a FIFO would block and a device may act. Or -errno. */
int open_regular(int dir, const char *path, struct stat *info);

/* NULL, with errno set, if it can't be read or is no ELF file. A compressed file is unpacked. */
struct image *image_open(const char *path);

/* Takes over @data, which came from malloc(). */
struct image *image_from_memory(void *data, size_t size);

/* The symbol table that MiniDebugInfo packs into .gnu_debugdata, or NULL. */
struct image *image_mini_debug(const struct image *image);
void image_close(struct image *image);

/* Only sections with contents are found. */
const struct section *image_section(const struct image *image, const char *name);
const struct section *image_section_of_type(const struct image *image, u32 type);

/* The link-time address of what is mapped from @offset. */
bool image_address(const struct image *image, u64 offset, u64 *addr);

/* The other way. An address in no segment stays as it is. */
u64 image_offset(const struct image *image, u64 addr);

/* The @size bytes at a link-time address, or NULL. */
const u8 *image_bytes(const struct image *image, u64 addr, u64 size);

/* False if the file has been written over since it was opened, so that reading may fault. */
bool image_unchanged(const struct image *image);

/* Mapped pages count as our memory: this gives back those that have been read. */
void image_release_pages(const struct image *image);

#endif
