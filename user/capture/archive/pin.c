// SPDX-License-Identifier: GPL-2.0
/*
 * A file is pinned by mapping it, which outlasts its name and its mount, and takes no descriptor.
 */
#include "capture/archive/pin.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/reader.h"
#include "resolve/elf/identify.h"
#include "capture/archive/archive.h"
#include "resolve/objects/locate.h"
#include "capture/archive/jit-watch.h"

#define MAX_VDSO_SIZE (1UL << 20)

/* Of all that describes an object, what a mapping gives as it is. */
static struct identity pin_key(const struct object_desc *desc)
{
	struct object_desc key = { .kind = desc->kind, .path = desc->path };

	if (desc->kind == OBJECT_JIT) {
		key.path = "";
		key.pid = desc->pid;
	} else if (desc->kind == OBJECT_FILE && desc->build_id.size) {
		key.build_id = desc->build_id;
	} else if (desc->kind == OBJECT_FILE) {
		key.major = desc->major;
		key.minor = desc->minor;
		key.inode = desc->inode;
	}
	return identity_of(&key);
}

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

static void pin_file(struct pin *pin, const struct mmap_record *mmap, const char *path)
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
	if (pin->binary) {
		pin->build_id = pin->binary->build_id;
		image_release_pages(pin->binary);
	}
	free(root);
}

/* A 64-bit process has the same vdso as we do. */
static void pin_vdso32(struct pin *pin, const struct mmap_record *mmap)
{
	char *path = xasprintf("/proc/%u/mem", mmap->tid);
	size_t size = min(mmap->len, MAX_VDSO_SIZE);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *copy = xmalloc(size);

	if (fd >= 0 && pread(fd, copy, size, (off_t)mmap->start) == (ssize_t)size)
		pin->binary = image_from_memory(copy, size);
	else
		free(copy);
	if (fd >= 0)
		close(fd);
	free(path);
}

/* The pid that the process knows itself by. */
static u32 inner_pid(const struct mmap_record *mmap)
{
	char *path = xasprintf("/proc/%u/status", mmap->tid);
	struct buffer line = {};
	struct reader reader;
	u32 pid = mmap->pid;

	if (!reader_open(&reader, path)) {
		while (reader_line(&reader, &line))
			if (!strncmp(line.items, "NStgid:\t", 8))
				pid = strtoul(strrchr(line.items, '\t'), NULL, 10);
		reader_close(&reader);
	}
	vec_free(&line);
	free(path);
	return pid;
}

/* The map may not be there yet, so it is its folder that is held. */
static void pin_jit(struct pin *pin, const struct mmap_record *mmap)
{
	char *path = xasprintf("/proc/%u/root/tmp", mmap->tid);
	int tmp = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	u32 pid = inner_pid(mmap);
	struct stat theirs, ours;

	free(path);
	if (tmp < 0)
		return;
	if (pid == mmap->pid && !fstat(tmp, &theirs) && !stat("/tmp", &ours) &&
	    theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino) {
		close(tmp);
		return;
	}
	pin->tmp = tmp;
	pin->inner_pid = pid;
}

/* False for a mapping that needs no pin. */
static bool describe(const struct mmap_record *mmap, const char *path, struct object_desc *desc)
{
	*desc = (struct object_desc){
		.kind = OBJECT_FILE,
		.path = path,
		.build_id = mmap->build_id,
		.major = mmap->major,
		.minor = mmap->minor,
		.inode = mmap->inode,
		.pid = mmap->pid,
	};
	if (path_is_anonymous(path)) {
		desc->kind = OBJECT_JIT;
	} else if (!strcmp(path, "[vdso]") && mmap->start <= U32_MAX) {
		desc->kind = OBJECT_VDSO;
		desc->path = "[vdso32]";
	} else if (path[0] != '/') {
		return false;
	}
	return mmap->prot & PROT_EXEC;
}

static struct pin *pin_mapping(struct objects *objects, const struct mmap_record *mmap,
			       bool existing)
{
	char *path = xstrndup(mmap->path, mmap->path_len);
	struct object_desc desc;
	struct pin *pin = NULL;
	struct identity key;
	bool seen;

	if (!describe(mmap, path, &desc))
		goto out;
	if (desc.kind == OBJECT_JIT)
		watch_mapping(objects, mmap, existing);
	key = pin_key(&desc);
	seen = table_find(&objects->pins, &key);
	pin = table_add(&objects->pins, &key);
	/* A process may be gone by now, and the next one to map the file still be there. */
	if (desc.kind == OBJECT_JIT && !seen)
		pin_jit(pin, mmap);
	else if (desc.kind == OBJECT_FILE && !pin->held)
		pin_file(pin, mmap, path);
	else if (desc.kind == OBJECT_VDSO && !pin->held)
		pin_vdso32(pin, mmap);
	pin->held |= !!pin->binary;
out:
	free(path);
	return pin;
}

void objects_pin(struct objects *objects, const struct mmap_record *mmap)
{
	pthread_mutex_lock(&objects->lock);
	pin_mapping(objects, mmap, false);
	pthread_mutex_unlock(&objects->lock);
}

void objects_pin_existing(struct objects *objects, struct mmap_record *mmap)
{
	struct pin *by_inode, *by_id;
	struct object_desc desc;
	struct identity key;
	struct pin moved;
	char *path;

	pthread_mutex_lock(&objects->lock);
	by_inode = pin_mapping(objects, mmap, true);
	if (by_inode && by_inode->build_id.size && !mmap->build_id.size) {
		/* The object will be known by its id from here on. */
		moved = *by_inode;
		by_inode->binary = by_inode->debug = NULL;
		mmap->build_id = moved.build_id;
		path = xstrndup(mmap->path, mmap->path_len);
		describe(mmap, path, &desc);
		moved.key = key = pin_key(&desc);
		free(path);
		by_id = table_add(&objects->pins, &key);
		if (!by_id->held) {
			*by_id = moved;
		} else {
			image_close(moved.binary);
			image_close(moved.debug);
		}
	}
	pthread_mutex_unlock(&objects->lock);
}

bool pin_take(struct object_state *state)
{
	struct identity key = pin_key(&state->object.desc);
	struct objects *set = state->set;
	struct pin *pin;

	pthread_mutex_lock(&set->lock);
	pin = table_find(&set->pins, &key);
	if (pin && pin->binary && image_unchanged(pin->binary)) {
		state->binary = pin->binary;
		state->debug = pin->debug;
		pin->binary = pin->debug = NULL;
	}
	pthread_mutex_unlock(&set->lock);
	return state->binary;
}

bool pin_jit_folder(struct objects *set, int *tmp, u32 *pid)
{
	struct identity key = pin_key(&(struct object_desc){ .kind = OBJECT_JIT, .pid = *pid });
	const struct pin *pin;
	bool found;

	pthread_mutex_lock(&set->lock);
	pin = table_find(&set->pins, &key);
	found = pin && pin->inner_pid;
	if (found) {
		*tmp = pin->tmp;
		*pid = pin->inner_pid;
	}
	pthread_mutex_unlock(&set->lock);
	return found;
}

void pins_free(struct objects *objects)
{
	table_for_each(pin, &objects->pins) {
		image_close(pin->binary);
		image_close(pin->debug);
		if (pin->inner_pid)
			close(pin->tmp);
	}
	table_free(&objects->pins);
}
