// SPDX-License-Identifier: GPL-2.0
#include "resolve/objects/jit-code.h"

#include <unistd.h>

#include "resolve/objects/locate.h"

#define MAX_MAP_SIZE (1L << 30)

/* The lines that one look at the map found. It never changes, so readers need no lock. */
struct jit_chunk {
	struct jit_chunk *older;
	/* How many lines come before its own, where the next chunk starts, and the map's size. */
	u64 first;
	struct jit_position next;
	off_t size;
	struct symbol_list list;
	struct jit_history history;
};

/* In a pipe or a session, samples arrive while the process runs. */
static bool is_live(const struct object_state *state)
{
	return !state->set->recording->modified.tv_sec;
}

static void add_chunk(struct object_state *origin, int fd, off_t size)
{
	struct jit_chunk *chunk = xcalloc(1, sizeof(*chunk));

	chunk->older = origin->chunks;
	if (chunk->older)
		chunk->next = chunk->older->next;
	chunk->first = chunk->next.lines;
	chunk->size = size;
	jit_map_read(fd, &chunk->next, size, &chunk->list);
	list_finish(&chunk->list);
	if (origin->first_generation || is_live(origin))
		jit_history_build(&chunk->history, &chunk->list);
	__atomic_store_n(&origin->chunks, chunk, __ATOMIC_RELEASE);
}

void jit_code_load(struct object_state *origin)
{
	u32 pid = origin->object.desc.pid;
	struct stat info;
	char *path;
	int fd;

	if (is_from_elsewhere(origin->set)) {
		object_problem(
			origin,
			"it was recorded on another machine: copy that one's /tmp/perf-%u.map to DIR/tmp, and give --symfs DIR",
			pid);
		return;
	}
	fd = open_jit_map(origin->set, pid, &info, &path);
	if (fd < 0) {
		object_problem(
			origin,
			"there is no JIT map in %s: have the runtime write one (node --perf-basic-prof, java -XX:+DumpPerfMapAtExit, python -X perf)",
			path);
	} else {
		info.st_size = min(info.st_size, MAX_MAP_SIZE);
		if (!origin->chunks || info.st_size > origin->chunks->size)
			add_chunk(origin, fd, info.st_size);
		close(fd);
	}
	free(path);
}

void jit_code_free(struct jit_chunk *newest)
{
	while (newest) {
		struct jit_chunk *chunk = newest;

		newest = chunk->older;
		list_free(&chunk->list);
		vec_free(&chunk->history.lines);
		free(chunk);
	}
}

static bool is_among(const struct jit_chunk *chunk, const struct symbol *symbol, u64 known)
{
	return chunk->first + (symbol - chunk->list.symbols.items) < known;
}

/* As jit_history_find(), over every chunk. */
static const struct symbol *search(const struct jit_chunk *chunk, u64 addr, u64 known,
				   struct range *around)
{
	const struct symbol *later = NULL;

	for (*around = (struct range){ 0, U64_MAX }; chunk; chunk = chunk->older) {
		struct range piece;
		const struct symbol *symbol = list_find(&chunk->list, addr, &piece);

		if (symbol && !is_among(chunk, symbol, known)) {
			piece = (struct range){ addr, addr + 1 };
			later = symbol = jit_history_find(&chunk->history, &chunk->list, addr,
							  known - min(known, chunk->first));
		}
		range_narrow(around, &piece);
		if (symbol && is_among(chunk, symbol, known))
			return symbol;
	}
	return later;
}

const struct symbol *jit_code_find(const struct object_state *state, u64 addr, struct range *around)
{
	struct object_state *origin = state->origin;
	u64 generation = state->object.desc.inode;
	/* With no generations at all, this wraps around to every line. */
	u64 known = generation ?: origin->first_generation - 1;
	const struct jit_chunk *newest;
	const struct symbol *symbol;

	object_need(origin, PART_LIST);
	newest = __atomic_load_n(&origin->chunks, __ATOMIC_ACQUIRE);
	symbol = search(newest, addr, known, around);
	if ((symbol && generation <= newest->next.lines) || !is_live(origin))
		return symbol;
	pthread_mutex_lock(&origin->lock);
	jit_code_load(origin);
	newest = origin->chunks;
	pthread_mutex_unlock(&origin->lock);
	return search(newest, addr, known, around);
}
