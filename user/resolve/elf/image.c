// SPDX-License-Identifier: GPL-2.0
#include "resolve/elf/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_MINI_DEBUG_SIZE (256UL << 20)

int open_regular(int dir, const char *path, struct stat *info)
{
	int fd;

	if (fstatat(dir, path, info, 0))
		return -errno;
	/* The files of /proc are regular and empty, and some of them block too. */
	if (!S_ISREG(info->st_mode) || !info->st_size)
		return -ENOEXEC;
	fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return -errno;
	if (!fstat(fd, info) && S_ISREG(info->st_mode))
		return fd;
	close(fd);
	return -ENOEXEC;
}

static void read_segments(struct image *image)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->elf, i, &header); i++) {
		struct segment segment = { header.p_offset, header.p_vaddr, header.p_filesz,
					   header.p_memsz };

		if (header.p_type == PT_LOAD)
			vec_push(&image->segments, segment);
	}
}

static void read_sections(struct image *image)
{
	size_t names = 0;
	GElf_Shdr header;
	Elf_Scn *scn;

	elf_getshdrstrndx(image->elf, &names);
	while ((scn = elf_getscn(image->elf, image->sections.len)) && gelf_getshdr(scn, &header)) {
		struct section section = {
			.name = elf_strptr(image->elf, names, header.sh_name) ?: "",
			.scn = scn,
			.addr = header.sh_addr,
			.offset = header.sh_offset,
			.size = header.sh_size,
			.flags = header.sh_flags,
			.entry_size = header.sh_entsize,
			.type = header.sh_type,
			.link = header.sh_link,
		};

		vec_push(&image->sections, section);
	}
}

/* As the kernel does it: the code that outlasts init, in section order. The rest goes elsewhere. */
static void lay_out_module(struct image *image)
{
	u64 next = 0;

	vec_for_each(section, &image->sections) {
		GElf_Shdr header;

		if (!(section->flags & SHF_ALLOC) || !(section->flags & SHF_EXECINSTR) ||
		    !strncmp(section->name, ".init", 5) || !gelf_getshdr(section->scn, &header)) {
			section->flags &= ~(u64)SHF_ALLOC;
			continue;
		}
		section->addr = ALIGN(next, header.sh_addralign ?: 1);
		next = section->addr + section->size;
		if (section->type != SHT_NOBITS) {
			struct segment code = { section->offset, section->addr, section->size,
						section->size };

			vec_push(&image->segments, code);
		}
	}
}

static u64 fingerprint(const struct image *image)
{
	return hash_bytes(image->data, min(image->size, 4096));
}

static struct image *image_new(Elf *elf, void *owned)
{
	struct image *image = xcalloc(1, sizeof(*image));
	GElf_Ehdr header;
	const void *id;
	ssize_t id_size;

	image->elf = elf;
	if (owned)
		vec_push(&image->owned, owned);
	if (!gelf_getehdr(elf, &header) ||
	    !(image->data = (const u8 *)elf_rawfile(elf, &image->size))) {
		image_close(image);
		errno = ENOEXEC;
		return NULL;
	}
	image->machine = header.e_machine;
	image->type = header.e_type;
	image->wide = header.e_ident[EI_CLASS] == ELFCLASS64;
	image->fingerprint = fingerprint(image);
	read_segments(image);
	read_sections(image);
	if (image->type == ET_REL)
		lay_out_module(image);
	id_size = dwelf_elf_gnu_build_id(elf, &id);
	if (id_size > 0) {
		image->build_id.size = min(id_size, BUILD_ID_MAX);
		memcpy(image->build_id.bytes, id, image->build_id.size);
	}
	return image;
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static void need_libelf(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_libelf);
}

struct image *image_open(const char *path)
{
	struct image *image;
	struct stat info;
	bool packed = strstr(path, ".ko.");
	int fd = open_regular(AT_FDCWD, path, &info);
	Elf *elf;

	if (fd < 0) {
		errno = -fd;
		return NULL;
	}
	need_libelf();
	/* Only modules come packed. Any other file that is no ELF could be a large archive. */
	elf = packed ? dwelf_elf_begin(fd) : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	image = image_new(elf, NULL);
	if (image) {
		/* libelf reads what it can't map into the heap, where no block starts a page. */
		image->mapped = !packed && !((uintptr_t)image->data % getpagesize());
		elf_cntl(elf, ELF_C_FDDONE);
		image->path = xstrdup(path);
		image->file = info;
	}
	close(fd);
	return image;
}

struct image *image_from_memory(void *data, size_t size)
{
	need_libelf();
	return image_new(elf_memory(data, size), data);
}

struct image *image_mini_debug(const struct image *image)
{
	const struct section *section = image_section(image, ".gnu_debugdata");
	Elf_Data *packed = section ? elf_rawdata(section->scn, NULL) : NULL;
	lzma_stream stream = LZMA_STREAM_INIT;
	struct buffer out = {};
	lzma_ret result;

	if (!packed)
		return NULL;
	result = lzma_stream_decoder(&stream, MAX_MINI_DEBUG_SIZE, 0);
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (result == LZMA_OK && out.len < MAX_MINI_DEBUG_SIZE) {
		vec_reserve(&out, 1 << 16);
		stream.next_out = (u8 *)out.items + out.len;
		stream.avail_out = out.room - out.len;
		result = lzma_code(&stream, LZMA_FINISH);
		out.len = stream.total_out;
	}
	lzma_end(&stream);
	if (result == LZMA_STREAM_END)
		return image_from_memory(out.items, out.len);
	vec_free(&out);
	return NULL;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	vec_free(&image->segments);
	vec_free(&image->sections);
	vec_for_each(memory, &image->owned)
		free(*memory);
	vec_free(&image->owned);
	free(image->path);
	free(image);
}

const struct section *image_section(const struct image *image, const char *name)
{
	vec_for_each(section, &image->sections)
		if (section->type != SHT_NOBITS && section->size && !strcmp(section->name, name))
			return section;
	return NULL;
}

const struct section *image_section_of_type(const struct image *image, u32 type)
{
	vec_for_each(section, &image->sections)
		if (section->type == type && section->size)
			return section;
	return NULL;
}

bool image_address(const struct image *image, u64 offset, u64 *addr)
{
	const struct segment *found = NULL;

	/* The zeroes at a segment's end are not in the file, so another's bytes go before them. */
	vec_for_each(segment, &image->segments) {
		if (offset - segment->offset < segment->memory_size)
			found = segment;
		if (offset - segment->offset < segment->file_size)
			break;
	}
	if (found)
		*addr = offset - found->offset + found->addr;
	return found;
}

u64 image_offset(const struct image *image, u64 addr)
{
	vec_for_each(segment, &image->segments)
		if (addr - segment->addr < segment->memory_size)
			return addr - segment->addr + segment->offset;
	return addr;
}

const u8 *image_bytes(const struct image *image, u64 addr, u64 size)
{
	vec_for_each(segment, &image->segments) {
		u64 skip = addr - segment->addr, offset = segment->offset + skip;

		if (skip < segment->file_size && size <= segment->file_size - skip &&
		    offset <= image->size && size <= image->size - offset)
			return image->data + offset;
	}
	return NULL;
}

bool image_unchanged(const struct image *image)
{
	size_t last_page = (image->size - 1) & ~((size_t)getpagesize() - 1);

	if (!image->mapped)
		return true;
	if (madvise((void *)(image->data + last_page), 1, MADV_POPULATE_READ) && errno == EFAULT)
		return false;
	return fingerprint(image) == image->fingerprint;
}

void image_release_pages(const struct image *image)
{
	if (image->mapped)
		madvise((void *)image->data, image->size, MADV_DONTNEED);
}
