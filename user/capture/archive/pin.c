// SPDX-License-Identifier: GPL-2.0
/*
 * A file is pinned by opening its image, which outlasts its name and its mount, and takes no
 * descriptor. What is held follows what is alive: the pins of dead processes are swept away.
 */
#include "capture/archive/pin.h"

#include <signal.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "capture/archive/archive.h"

#define MIN_SWEEP_LOAD 1024
/* The samples of a process that has exited may be on their way for this long. */
#define GRACE (5 * NSEC_PER_SEC)

/* Of all that describes an object, what a mapping gives as it is. */
static struct identity pin_key(const struct object_desc *desc)
{
	struct object_desc key = { .kind = desc->kind, .path = desc->path };

	if (desc->kind == OBJECT_FILE && desc->build_id.size) {
		key.build_id = desc->build_id;
	} else if (desc->kind == OBJECT_FILE) {
		key.major = desc->major;
		key.minor = desc->minor;
		key.inode = desc->inode;
	}
	return identity_of(&key);
}

bool process_is_gone(u32 pid)
{
	return kill((pid_t)pid, 0) && errno == ESRCH;
}

/* Keeps the files seen since @piece, less those of processes that were dead by @time. */
static void sweep(struct pins *pins, u64 piece, u64 time)
{
	typeof(pins->files) files = pins->files;
	typeof(pins->jits) jits = pins->jits;

	memset(&pins->files, 0, sizeof(pins->files));
	memset(&pins->jits, 0, sizeof(pins->jits));
	table_for_each(pin, &files) {
		if (pin->piece >= piece && (pin->time >= time || !process_is_gone(pin->first_pid) ||
					    !process_is_gone(pin->last_pid))) {
			*table_add(&pins->files, &pin->key) = *pin;
		} else {
			image_close(pin->binary);
			image_close(pin->debug);
		}
	}
	table_for_each(pin, &jits) {
		/* A recorder reads the last of a map before it lets go. */
		if (piece == U64_MAX ||
		    (!pins->last_look && pin->time < time && process_is_gone(pin->key)))
			jit_pin_release(pins, pin);
		if (pin->held)
			*table_add(&pins->jits, &pin->key) = *pin;
	}
	table_free(&files);
	table_free(&jits);
	pins->load = 0;
	pins->max_load = max(pins->files.len + pins->jits.len, MIN_SWEEP_LOAD);
}

void pins_age(struct pins *pins)
{
	pthread_mutex_lock(&pins->lock);
	sweep(pins, pins->piece++, 0);
	pthread_mutex_unlock(&pins->lock);
}

static void pins_free(struct live_files *live)
{
	struct pins *pins = container_of(live, struct pins, live);

	sweep(pins, U64_MAX, 0);
	vec_free(&pins->folders);
	vec_free(&pins->fresh);
	pthread_mutex_destroy(&pins->lock);
	free(pins);
}

static bool pin_find(struct live_files *live, const struct object_desc *desc, struct image **binary,
		     struct image **debug)
{
	struct pins *pins = container_of(live, struct pins, live);
	struct identity key = pin_key(desc);
	const struct file_pin *pin;

	pthread_mutex_lock(&pins->lock);
	pin = table_find(&pins->files, &key);
	*binary = pin ? image_get(pin->binary) : NULL;
	*debug = pin ? image_get(pin->debug) : NULL;
	pthread_mutex_unlock(&pins->lock);
	return *binary;
}

struct pins *pins_of(struct objects *objects)
{
	struct pins *pins;

	pthread_mutex_lock(&objects->lock);
	if (!objects->live) {
		pins = xcalloc(1, sizeof(*pins));
		pins->live = (struct live_files){ pin_find, jit_pin_open, pins_free };
		pins->max_load = MIN_SWEEP_LOAD;
		pins->last_look = objects->recording_live ? monotonic_now() : 0;
		pthread_mutex_init(&pins->lock, NULL);
		objects->live = &pins->live;
	}
	pins = container_of(objects->live, struct pins, live);
	pthread_mutex_unlock(&objects->lock);
	return pins;
}

static struct file_pin *find_file_pin(struct pins *pins, const struct mmap_record *mmap,
				      const char *path)
{
	bool vdso = path[0] == '[';
	struct identity key = pin_key(&(struct object_desc){
		.kind = vdso ? OBJECT_VDSO : OBJECT_FILE,
		.path = vdso ? "[vdso32]" : path,
		.build_id = mmap->build_id,
		.major = mmap->major,
		.minor = mmap->minor,
		.inode = mmap->inode,
	});
	struct file_pin *pin = table_add(&pins->files, &key);

	pins->load += !pin->time;
	pin->first_pid = pin->first_pid ?: mmap->pid;
	pin->last_pid = mmap->pid;
	pin->time = monotonic_now();
	pin->piece = pins->piece;
	return pin;
}

/* Returns NULL for a mapping that has no file to pin. */
static struct file_pin *pin_mapping(struct pins *pins, const struct mmap_record *mmap,
				    const char *path, bool existing)
{
	enum jit_memory jit = mapping_jit_memory(mmap, path);
	struct file_pin *pin = NULL;

	if (!(mmap->prot & PROT_EXEC) || (!jit && path[0] != '/' && !mapping_is_vdso32(mmap, path)))
		return NULL;
	if (pins->load >= pins->max_load)
		sweep(pins, 0, monotonic_now() - min(monotonic_now(), GRACE));
	if (jit != JIT_MEMORY && !path_is_jitdump(path)) {
		pin = find_file_pin(pins, mmap, path);
		/* A process may be gone by now, and the next one to map the file still be there. */
		if (!pin->binary)
			file_pin_open(pin, mmap, path);
		if (pin->binary && pins->last_look && !strcmp(basename(path), "libjvm.so"))
			jit_pin_jvm(pins, mmap, pin->binary);
	}
	if (!pin || (jit && !pin->binary))
		jit_pin_mapping(pins, mmap, path, existing);
	return pin;
}

void objects_pin(struct objects *objects, const struct mmap_record *mmap)
{
	char *path = xstrndup(mmap->path, mmap->path_len);
	struct pins *pins = pins_of(objects);

	pthread_mutex_lock(&pins->lock);
	pin_mapping(pins, mmap, path, false);
	pthread_mutex_unlock(&pins->lock);
	free(path);
}

void objects_pin_existing(struct objects *objects, struct mmap_record *mmap)
{
	char *path = xstrndup(mmap->path, mmap->path_len);
	struct pins *pins = pins_of(objects);
	struct file_pin *pin, by_inode;

	pthread_mutex_lock(&pins->lock);
	pin = pin_mapping(pins, mmap, path, true);
	if (pin && pin->binary && pin->binary->build_id.size && !mmap->build_id.size) {
		/* The object will be known by its id from here on. */
		by_inode = *pin;
		mmap->build_id = pin->binary->build_id;
		pin = find_file_pin(pins, mmap, path);
		if (!pin->binary) {
			pin->binary = image_get(by_inode.binary);
			pin->debug = image_get(by_inode.debug);
		}
	}
	pthread_mutex_unlock(&pins->lock);
	free(path);
}
