/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of names/ share, behind objects.h. */
#ifndef PROFRING_RESOLVE_OBJECTS_STATE_H
#define PROFRING_RESOLVE_OBJECTS_STATE_H

#include "base/strings.h"
#include "resolve/objects/jit.h"
#include "resolve/elf/symtab.h"

/* What tells one object from another, short of the text of its path. */
struct identity {
	u64 path_hash, inode, anchor, size;
	u32 major, minor, pid;
	u16 kind;
	u8 build_id[BUILD_ID_MAX + 6];
};

struct identity identity_of(const struct object_desc *desc);

/* Each is loaded once, when it is first needed. */
enum part {
	PART_EMBEDDED,
	PART_BINARY,
	PART_DEBUG,
	PART_SYMTAB,
	PART_LIST,
	PART_SOURCE,
	PART_FRAMES,
};

struct noted_address {
	u64 key;
};

struct object_state {
	struct object object;
	struct objects *set;
	/* Recursive, as parts need each other. Guards loading, and all use of libelf and libdw. */
	pthread_mutex_t lock;
	/* A bit for each part. What a part has loaded is read with no lock. */
	unsigned int loaded;

	const struct embedded_object *embedded;
	/* Any may be NULL. @debug is a separate file. */
	struct image *binary, *debug, *mini_debug;
	struct symtab *symtab;
	/* The kernel and its modules: an address in the object, less its link-time address. */
	u64 shift;
	/* A file's stubs, or a module's part of kallsyms. */
	struct symbol_list list;
	/* JIT code: the object of generation 0, which reads the map for all, and its first heir. */
	struct object_state *origin;
	u64 first_generation;
	struct jit_chunk *chunks;
	struct source *source;
	struct frame_tables *frames;

	/* Why there is no binary or no list. */
	char *problem;
	/* Another file is at the recorded path. */
	bool replaced;
	char *advice;
	TABLE(struct noted_address) noted;
};

struct object_key {
	struct identity identity;
	/* Pooled. */
	const char *path, *name;
};

struct object_entry {
	struct object_key key;
	struct object_state *state;
};

struct shared_object {
	struct {
		struct identity identity;
		/* What else it depends on in a recording: see object_scope(). */
		u64 scope;
	} key;
	struct object_state *state;
};

struct pin {
	struct identity key;
	/* Until the object takes them over. */
	struct image *binary, *debug;
	struct build_id build_id;
	bool held;
	/* JIT code in other namespaces: the process's own /tmp and pid. Else the pid is 0. */
	int tmp;
	u32 inner_pid;
};

struct objects {
	const struct recording *recording;
	const struct names_options *options;
	struct warnings *warnings;
	/* The objects that this set owns. */
	TABLE(struct object_entry) entries;
	/* The set that the others share with, which may be this one. */
	struct objects *first;
	/* Objects that this set uses and an earlier one owns. */
	TABLE(struct object_entry) borrowed;
	struct strings strings;
	/* Names are being saved for later, which is no time to wait for a server. */
	bool keeping;
	struct watches *watches;
	u64 last_look;

	/* Guards the rest. It is taken within an object's lock, never around one. */
	pthread_mutex_t lock;
	TABLE(struct pin) pins;
	struct embedded *embedded;
	/* In the first set: the objects that any may use. */
	TABLE(struct shared_object) shared;

	/* Set once, atomically. It may be borrowed, and then its owner has the kallsyms. */
	struct object_state *kernel_object;
	struct kernel *kernel;
};

static inline struct object_state *state_of(struct object *object)
{
	return container_of(object, struct object_state, object);
}

void object_load(struct object_state *state, enum part part);

static inline void object_need(struct object_state *state, enum part part)
{
	if (unlikely(!(__atomic_load_n(&state->loaded, __ATOMIC_ACQUIRE) & 1U << part)))
		object_load(state, part);
}

/* False when the object has no binary, or that has nothing at @addr. */
bool object_link_address(struct object_state *state, u64 addr, u64 *link);

/* The first problem is the one that stays. Needs the object's lock. */
void object_problem(struct object_state *state, const char *format, ...) __printf(2, 3);

#endif
