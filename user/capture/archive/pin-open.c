// SPDX-License-Identifier: GPL-2.0
/* Getting at a mapped file, which may be deleted or in another mount namespace. */
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/reader.h"
#include "capture/archive/pin.h"
#include "resolve/elf/identify.h"
#include "resolve/elf/loaded.h"
#include "resolve/objects/locate.h"

#define MAX_VDSO_SIZE (1UL << 20)

/* Takes over @path. */
static struct image *open_mapped(const struct mmap_record *mmap, char *path)
{
	struct image *image = image_open(path);

	free(path);
	/* Not the device too: overlayfs and btrfs give stat() another than they give a mapping. */
	if (!image || (mmap->build_id.size ? build_id_equal(&image->build_id, &mmap->build_id) :
					     image->file.st_ino == mmap->inode))
		return image;
	image_close(image);
	return NULL;
}

/* map_files has even deleted files, but only for root, and only while they stay mapped. */
static struct image *open_through_proc(const struct mmap_record *mmap, const char *path)
{
	struct image *image = open_mapped(mmap, xasprintf("/proc/%u/root%s", mmap->tid, path));

	if (!image)
		image = open_mapped(mmap, xasprintf("/proc/%u/exe", mmap->tid));
	if (!image)
		image = open_mapped(mmap, xasprintf("/proc/%u/map_files/%llx-%llx", mmap->tid,
						    mmap->start, mmap->start + mmap->len));
	return image;
}

/* Where @mmap's file has its header: at the start of its last mapping of offset 0 up to there. */
static u64 header_address(const struct mmap_record *mmap, const char *path)
{
	char *maps = xasprintf("/proc/%u/maps", mmap->tid);
	struct buffer line = {};
	u64 start, end, offset, base = 0;
	struct reader reader;
	bool found = false;

	if (!reader_open(&reader, maps)) {
		while (!found && reader_until(&reader, '\n', &line)) {
			const char *name = strchr(line.items, '/');
			char *next;

			start = strtoull(line.items, &next, 16);
			end = strtoull(next + 1, &next, 16);
			offset = strtoull(next + strlen(" r-xp"), NULL, 16);
			if (!name || strncmp(name, path, strlen(path)) != 0)
				continue;
			base = offset ? base : start;
			found = start <= mmap->start && mmap->start < end;
		}
		reader_close(&reader);
	}
	vec_free(&line);
	free(maps);
	return found ? base : 0;
}

static int open_memory(const struct mmap_record *mmap)
{
	char *path = xasprintf("/proc/%u/mem", mmap->tid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	return fd;
}

/* The last resort, for a deleted file: a user may read the memory of their own processes. */
static struct image *copy_from_process(const struct mmap_record *mmap, const char *path)
{
	int memory = open_memory(mmap);
	struct image *image;

	if (memory < 0)
		return NULL;
	image = image_from_process(memory, header_address(mmap, path));
	close(memory);
	if (!image || !mmap->build_id.size || build_id_equal(&image->build_id, &mmap->build_id))
		return image;
	image_close(image);
	return NULL;
}

static void pin_file(struct file_pin *pin, const struct mmap_record *mmap, const char *path)
{
	char *root = xasprintf("/proc/%u/root", mmap->tid);
	struct image *theirs = NULL;

	pin->binary = open_mapped(mmap, xstrdup(path));
	/* Two file systems may well give one path the same inode. */
	if (!pin->binary ||
	    (!mmap->build_id.size && pin->binary->file.st_dev != makedev(mmap->major, mmap->minor)))
		theirs = open_through_proc(mmap, path);
	if (theirs && (!pin->binary || theirs->file.st_dev != pin->binary->file.st_dev)) {
		image_close(pin->binary);
		pin->binary = theirs;
		if (!image_section_of_type(theirs, SHT_SYMTAB))
			pin->debug = locate_debug_under(root, path, theirs);
	} else {
		image_close(theirs);
	}
	if (!pin->binary)
		pin->binary = copy_from_process(mmap, path);
	free(root);
}

/* A 64-bit process has the same vdso as we do. */
static void pin_vdso32(struct file_pin *pin, const struct mmap_record *mmap)
{
	size_t size = min(mmap->len, MAX_VDSO_SIZE);
	void *copy = xmalloc(size);
	int memory = open_memory(mmap);

	if (memory >= 0 && pread(memory, copy, size, (off_t)mmap->start) == (ssize_t)size)
		pin->binary = image_from_memory(copy, size);
	else
		free(copy);
	if (memory >= 0)
		close(memory);
}

void file_pin_open(struct file_pin *pin, const struct mmap_record *mmap, const char *path)
{
	if (pin->key.kind == OBJECT_VDSO)
		pin_vdso32(pin, mmap);
	else
		pin_file(pin, mmap, path);
}
