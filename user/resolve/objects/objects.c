// SPDX-License-Identifier: GPL-2.0
/* The set of objects: telling them apart, sharing them between inputs, and freeing them. */
#include <sys/mman.h>

#include "resolve/objects/embed.h"
#include "resolve/objects/jit-code.h"
#include "resolve/objects/kernel.h"
#include "resolve/objects/locate.h"
#include "resolve/elf/dwarf.h"

struct identity identity_of(const struct object_desc *desc)
{
	struct identity identity = {
		.path_hash = hash_bytes(desc->path, strlen(desc->path)),
		.inode = desc->inode,
		.anchor = desc->anchor,
		.size = desc->size,
		.major = desc->major,
		.minor = desc->minor,
		.pid = desc->pid,
		.kind = desc->kind,
	};

	memcpy(identity.build_id, desc->build_id.bytes, min(desc->build_id.size, BUILD_ID_MAX));
	return identity;
}

struct objects *objects_new(const struct recording *recording, const struct names_options *options,
			    struct warnings *warnings)
{
	struct objects *objects = xcalloc(1, sizeof(*objects));

	objects->first = objects;
	objects->recording = recording;
	objects->options = options;
	objects->warnings = warnings;
	objects->kernel = kernel_new(objects);
	pthread_mutex_init(&objects->lock, NULL);
	return objects;
}

struct objects *objects_new_sharing(const struct recording *recording, struct objects *first)
{
	struct objects *objects = objects_new(recording, first->options, first->warnings);

	objects->first = first;
	return objects;
}

static void object_free(struct object_state *state)
{
	frames_free(state->frames);
	free(state->go);
	debug_info_free(state->source);
	symtab_free(state->symtab);
	list_free(&state->list);
	image_close(state->mini_debug);
	image_close(state->debug);
	image_close(state->binary);
	table_free(&state->noted);
	free(state->problem);
	free(state->advice);
	pthread_mutex_destroy(&state->lock);
	free(state);
}

static void free_entries(struct objects *set)
{
	table_for_each(entry, &set->entries)
		object_free(entry->state);
	table_free(&set->entries);
	table_free(&set->borrowed);
	table_free(&set->shared);
	kernel_free(set->kernel);
	strings_free(&set->strings);
}

void objects_clear(struct objects *set)
{
	free_entries(set);
	jit_codes_forget(set);
	set->kernel_object = NULL;
	set->kernel = kernel_new(set);
}

void objects_free(struct objects *objects)
{
	if (!objects)
		return;
	free_entries(objects);
	jit_codes_free(objects);
	if (objects->live)
		objects->live->free(objects->live);
	embedded_free(objects->embedded);
	pthread_mutex_destroy(&objects->lock);
	free(objects);
}

bool path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

bool path_is_jitdump(const char *path)
{
	const char *name = basename(path);

	return !strncmp(name, "jit-", 4) &&
	       !strcmp(name + 4 + strspn(name + 4, "0123456789"), ".dump");
}

enum jit_memory mapping_jit_memory(const struct mmap_record *mmap, const char *path)
{
	bool memfd = !strncmp(path, "/memfd:", 7);

	if (path_is_anonymous(path))
		return JIT_MEMORY;
	if (mmap->build_id.size)
		return NOT_JIT_MEMORY;
	if (mmap->flags & MAP_SHARED &&
	    (memfd || !strncmp(path, "/dev/shm/", 9) || strstr(path, " (deleted)")))
		return JIT_MEMORY;
	return memfd ? MAYBE_JIT_MEMORY : NOT_JIT_MEMORY;
}

bool objects_have_file(struct objects *objects, const struct object_desc *desc)
{
	struct image *binary, *debug;

	if (!objects->live || !objects->live->find(objects->live, desc, &binary, &debug))
		return objects_embedded(objects, desc);
	image_close(binary);
	image_close(debug);
	return true;
}

static void init_recursive(pthread_mutex_t *lock)
{
	pthread_mutexattr_t recursive;

	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(lock, &recursive);
	pthread_mutexattr_destroy(&recursive);
}

const struct embedded_object *objects_embedded(struct objects *set, const struct object_desc *desc)
{
	const struct buffer *section = &set->recording->features[FEATURE_PROFRING_SYMBOLS];

	if (!section->len)
		return NULL;
	pthread_mutex_lock(&set->lock);
	set->embedded = set->embedded ?: embedded_parse(section->items, section->len);
	pthread_mutex_unlock(&set->lock);
	return embedded_find(set->embedded, desc);
}

/*
 * Inputs share an object when they would find the same names for it. A build id settles that.
 * Without one it takes the same machine, and a file that is no newer than either recording.
 *
 * Return: a number for those circumstances, or 0 for an object that is this input's alone.
 */
static u64 object_scope(struct objects *set, const struct object_desc *desc)
{
	const struct recording *recording = set->recording;
	const char *host = recording->host.name ?: "", *release = recording->host.release ?: "";

	if (desc->kind == OBJECT_JIT || objects_embedded(set, desc))
		return 0;
	if (desc->build_id.size || desc->size || desc->kind == OBJECT_DATA)
		return 1;
	if (!recording->modified.tv_sec ||
	    (desc->kind == OBJECT_FILE && is_newer_than_recording(set, desc->path)))
		return 0;
	return hash_mix(hash_bytes(host, strlen(host)), hash_bytes(release, strlen(release))) | 2;
}

static struct object_state *new_state(struct objects *set, const struct object_desc *desc,
				      const struct object_key *key)
{
	struct object_state *state = xcalloc(1, sizeof(*state));

	state->object.desc = *desc;
	state->object.desc.path = key->path;
	state->object.desc.name = key->name;
	state->set = set;
	init_recursive(&state->lock);
	table_add(&set->entries, key)->state = state;
	return state;
}

static struct object_state *share_state(struct objects *set, const struct object_desc *desc,
					const struct object_key *key)
{
	struct shared_object sought = { .key = { key->identity, object_scope(set, desc) } };
	struct shared_object *shared;
	struct object_state *state;

	if (!sought.key.scope)
		return new_state(set, desc, key);
	pthread_mutex_lock(&set->first->lock);
	shared = table_add(&set->first->shared, &sought.key);
	state = shared->state;
	if (state && !strcmp(state->object.desc.name, desc->name))
		table_add(&set->borrowed, key)->state = state;
	else
		state = shared->state = new_state(set, desc, key);
	pthread_mutex_unlock(&set->first->lock);
	return state;
}

static struct object_state *add_state(struct objects *set, const struct object_desc *desc)
{
	struct object_key key = { identity_of(desc), strings_add(&set->strings, desc->path),
				  strings_add(&set->strings, desc->name) };
	const struct object_entry *entry = table_find(&set->entries, &key);
	struct object_state *state;

	entry = entry ?: table_find(&set->borrowed, &key);
	if (entry)
		return entry->state;
	state = share_state(set, desc, &key);
	if (desc->kind == OBJECT_KERNEL && !set->kernel_object)
		__atomic_store_n(&set->kernel_object, state, __ATOMIC_RELEASE);
	return state;
}

struct object *objects_add(struct objects *objects, const struct object_desc *desc)
{
	return &add_state(objects, desc)->object;
}
