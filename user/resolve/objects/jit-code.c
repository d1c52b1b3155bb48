// SPDX-License-Identifier: GPL-2.0
/* Keeping each program's JIT code: its generations, its parent's, and the file that lists it. */
#include "resolve/objects/jit-code.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/reader.h"
#include "base/search.h"
#include "resolve/objects/embed.h"
#include "resolve/objects/locate.h"

#define MAX_MAP_SIZE (1L << 30)
#define TAIL_SIZE 256
/* A live reader looks this often for functions that have replaced the ones it knows. */
#define REREAD_INTERVAL (20 * NSEC_PER_MSEC)

static struct jit_code *current_code(const struct objects *set, u32 pid)
{
	const struct jit_process *process = table_find(&set->jit_processes, &(u64){ pid });

	return process ? process->code : NULL;
}

static struct jit_code *new_code(struct objects *set, u32 pid)
{
	struct jit_code *code = xcalloc(1, sizeof(*code));

	code->set = set;
	code->pid = pid;
	code->until = U64_MAX;
	code->listed = &code->table;
	pthread_mutex_init(&code->lock, NULL);
	vec_push(&set->jit_codes, code);
	return code;
}

struct jit_code *jit_code_of(struct objects *set, u32 pid)
{
	struct jit_process *process = table_add(&set->jit_processes, &(u64){ pid });

	if (!process->code) {
		process->code = new_code(set, pid);
		process->code->life = process->lives++;
		process->code->since = process->since;
	}
	return process->code;
}

static void free_code(struct jit_code *code)
{
	jit_table_free(&code->table);
	table_free(&code->noted);
	pthread_mutex_destroy(&code->lock);
	free(code->dump_path);
	free(code->problem);
	free(code);
}

void jit_codes_free(struct objects *set)
{
	vec_for_each(code, &set->jit_codes)
		free_code(*code);
	vec_free(&set->jit_codes);
	table_free(&set->jit_maps);
	table_free(&set->jit_processes);
}

void jit_codes_forget(struct objects *set)
{
	size_t kept = 0;

	table_free(&set->jit_processes);
	vec_for_each(code, &set->jit_codes) {
		if ((*code)->parent_code && !(*code)->gone && (*code)->until == U64_MAX)
			(*code)->parent_code->has_heir = true;
	}
	vec_for_each(each, &set->jit_codes) {
		struct jit_code *code = *each;
		u64 pid = code->pid;

		if (code->gone || code->until != U64_MAX) {
			free_code(code);
			continue;
		}
		if (!code->has_heir)
			jit_table_compact(&code->table);
		code->life = code->generation = code->first_generation = 0;
		code->parent = NULL;
		code->parent_code = NULL;
		code->used = code->forked_unseen = code->has_heir = code->announced = false;
		*table_add(&set->jit_processes, &pid) = (struct jit_process){ pid, code, 0, 1 };
		set->jit_codes.items[kept++] = code;
	}
	set->jit_codes.len = kept;
}

void objects_end_program(struct objects *set, u32 pid, u64 time)
{
	struct jit_process *process = table_find(&set->jit_processes, &(u64){ pid });

	/* Code with no objects was made ahead of its mappings, for the program that now begins. */
	if (!process || !process->code || !process->code->used)
		return;
	set->revised |= process->code->loaded && !process->code->embedded;
	process->code->until = process->since = time;
	process->code = NULL;
}

bool objects_revised(const struct objects *set)
{
	return set->revised;
}

static struct object *add_generation(struct jit_code *code, const char *name, u64 generation,
				     bool inherited)
{
	struct object_desc desc = { .kind = OBJECT_JIT,
				    .path = "//anon",
				    .name = name,
				    .inode = generation,
				    .anchor = code->life,
				    .size = inherited,
				    .pid = code->pid };
	struct object *object;
	char own[32];

	snprintf(own, sizeof(own), "[JIT] tid %d", (int)code->pid);
	desc.name = name ?: own;
	object = objects_add(code->set, &desc);
	state_of(object)->jit = code;
	code->used = true;
	return object;
}

/* @mmap is of a process that was forked before the recording, or before this piece of it. */
static void inherit_unseen(struct jit_code *code, const struct mmap_record *mmap)
{
	struct jit_code *parent = jit_code_of(code->set, (u32)mmap->inode);

	/* A recording that makes a process its own ancestor is corrupt. */
	for (const struct jit_code *at = parent; at; at = at->parent_code) {
		if (at == code)
			return;
	}
	code->forked_unseen |= !(mmap->flags & MAP_SHARED);
	if (code->parent)
		return;
	code->parent = add_generation(parent, NULL, 0, true);
	code->parent_code = parent;
}

struct object *objects_add_jit(struct objects *set, const struct mmap_record *mmap,
			       const char *name, u64 time)
{
	u64 generation = mmap->major == JIT_GENERATION_MAJOR ? mmap->inode : 0;
	struct jit_code *code = jit_code_of(set, mmap->pid);
	bool forked = mmap->major == JIT_INHERITED_MAJOR;

	if (forked)
		inherit_unseen(code, mmap);
	/* A runtime may list code a little before it lets that be executed. */
	if (!code->used && !code->since && !code->loaded && time > NSEC_PER_SEC)
		code->since = time - NSEC_PER_SEC;
	set->revised |= code->loaded && generation && !code->first_generation;
	code->generation = generation ?: code->generation;
	code->first_generation = code->first_generation ?: generation;
	/* A child that shares the memory with its parent may list its code in the parent's map. */
	return add_generation(code, name, code->generation,
			      (forked || mmap->flags & MAP_SHARED) && code->parent);
}

struct object *objects_inherit_jit(struct objects *set, u32 parent_pid, u32 pid, u64 time)
{
	struct jit_code *parent = current_code(set, parent_pid), *code;
	struct object *named;
	u64 since = 0, until = U64_MAX;

	if (!parent || !parent->used || parent_pid == pid)
		return NULL;
	named = add_generation(parent, NULL, parent->generation, parent->parent);
	code = jit_code_of(set, pid);
	code->since = time;
	code->parent_code = parent;
	code->parent = jit_generation_at(named, time, &since, &until) ?: named;
	return add_generation(code, named->desc.name, 0, true);
}

struct object *objects_add_jitdump(struct objects *set, u32 pid, const char *path)
{
	struct jit_code *code = jit_code_of(set, pid);

	lock_briefly(&code->lock);
	replace_text(&code->dump_path, xstrdup(path));
	set->revised |= code->loaded;
	code->loaded &= set->recording_live;
	pthread_mutex_unlock(&code->lock);
	return add_generation(code, NULL, 0, code->parent);
}

static int open_listing(struct jit_code *code, bool dump, struct stat *info)
{
	struct objects *set = code->set;
	int fd = set->live ? set->live->open_jit(set->live, code->pid, dump, info) : -ESRCH;
	char *path;

	if (fd != -ESRCH)
		return fd;
	path = dump ? xasprintf("%s%s", root_of(set), code->dump_path) :
		      xasprintf("%s/tmp/perf-%u.map", root_of(set), code->pid);
	fd = strstr(path + strlen(root_of(set)), "/../") ? -ENOENT :
							   open_regular(AT_FDCWD, path, info);
	free(path);
	return fd;
}

int jit_code_open(struct jit_code *code, struct stat *info)
{
	int fd = code->dump_path ? open_listing(code, true, info) : -ENOENT;

	if (fd >= 0 && !code->reads_dump) {
		code->reads_dump = code->table.finds_reuse = true;
		code->at.offset = 0;
	}
	return code->reads_dump ? fd : open_listing(code, false, info);
}

static u64 hash_tail(int fd, off_t end)
{
	size_t size = min(end, TAIL_SIZE);
	char tail[TAIL_SIZE];

	return pread(fd, tail, size, end - (off_t)size) == (ssize_t)size ? hash_bytes(tail, size) :
									   0;
}

bool jit_code_rewritten(const struct jit_code *code, int fd)
{
	return code->at.offset && hash_tail(fd, code->at.offset) != code->tail_hash;
}

static bool is_monotonic(const struct recording *recording)
{
	const struct event *first = recording->events.len ? recording->events.items[0] : NULL;

	return first && first->attr.use_clockid && first->attr.clockid == CLOCK_MONOTONIC;
}

void jit_code_read(struct jit_code *code, int fd, off_t end, bool whole)
{
	if (jit_code_rewritten(code, fd))
		code->at.offset = 0;
	if (code->reads_dump)
		jitdump_read(fd, end, is_monotonic(code->set->recording), &code->at, &code->table);
	else
		jit_map_read(fd, min(end, code->at.offset + MAX_MAP_SIZE), whole, &code->at,
			     &code->table);
	code->tail_hash = hash_tail(fd, code->at.offset);
}

void jit_code_add_map(struct jit_code *code)
{
	struct jit_table map = {};
	struct stat info;
	int fd = code->reads_dump && code->until == U64_MAX ? open_listing(code, false, &info) : -1;

	if (fd < 0)
		return;
	jit_map_read(fd, min(info.st_size, MAX_MAP_SIZE), false, &code->map_at, &map);
	close(fd);
	for (size_t i = map.functions.len; i--;) {
		struct jit_function function = *map.functions.items[i];

		if (jit_table_find(&code->table, function.symbol.start, U64_MAX, NULL) ||
		    jit_table_find(&code->table, function.symbol.end - 1, U64_MAX, NULL))
			continue;
		function.number = ++code->at.number;
		jit_table_add(&code->table, &function);
	}
	jit_table_free(&map);
}

/* In a pipe or a session, samples arrive while the process runs. */
static bool is_live(const struct jit_code *code)
{
	return !code->set->recording->modified.tv_sec;
}

bool jit_is_live(struct object *object)
{
	const struct jit_code *code = state_of(object)->jit;

	return code && is_live(code);
}

/* In seconds since 1970, or 0 if no process has @pid. */
static time_t process_start(u32 pid)
{
	char *path = xasprintf("/proc/%u/stat", pid);
	struct buffer line = {};
	struct timespec uptime;
	struct reader reader = { .fd = -1 };
	undo_if_no_memory(undo_open, &reader.fd);
	const char *field = NULL;
	time_t start = 0;

	if (!reader_open(&reader, path)) {
		field = reader_until(&reader, 0, &line) ? strrchr(line.items, ')') : NULL;
		reader_close(&reader);
	}
	/* The start time is the 20th field after the name. */
	for (int i = 0; field && i < 20; i++)
		field = strchr(field + 1, ' ');
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	if (field)
		start = time(NULL) - uptime.tv_sec + strtol(field, NULL, 10) / sysconf(_SC_CLK_TCK);
	vec_free(&line);
	free(path);
	return start;
}

/* What shows that this machine's file of that pid is not this program's, or NULL. */
static char *doubt_of_file(const struct jit_code *code, const struct stat *info)
{
	const struct objects *set = code->set;
	time_t start;

	if (code->until != U64_MAX)
		return xstrdup(
			"another program has had its pid since, and the JIT map is that one's: record with profring-record, which keeps both");
	if (set->options->symfs || is_live(code))
		return NULL;
	start = process_start(code->pid);
	if (start > set->recording->modified.tv_sec + 2 && info->st_mtim.tv_sec + 2 >= start)
		return xstrdup("its JIT map is from a later process with the same pid");
	return NULL;
}

static char *missing_file(const struct jit_code *code)
{
	const char *root = root_of(code->set);

	if (code->dump_path)
		return xasprintf("its jitdump, %s%s, cannot be read: put it back", root,
				 code->dump_path);
	return xasprintf(
		"there is no JIT map in %s/tmp/perf-%u.map: have the runtime write one (node --perf-basic-prof, python -X perf, DOTNET_PerfMapEnabled=1, java -XX:+DumpPerfMapAtExit or, while a JVM runs, jcmd %u Compiler.perfmap)",
		root, code->pid, code->pid);
}

static bool has_untimed_reuse(const struct jit_table *table)
{
	vec_for_each(function, &table->functions)
		if ((*function)->reuses && !(*function)->time)
			return !table->timed_reuses.len;
	return false;
}

/* The pieces of one recording all name the same map, which is then read for the first alone. */
static void read_finished_map(struct jit_code *code, int fd, const struct stat *info)
{
	struct objects *first = code->set->first;
	struct shared_map sought = { .key = { info->st_dev, info->st_ino, info->st_size } },
			  *shared;

	pthread_mutex_lock(&first->lock);
	shared = table_find(&first->jit_maps, &sought.key);
	code->listed = shared ? shared->table : &code->table;
	pthread_mutex_unlock(&first->lock);
	if (shared)
		return;
	jit_code_read(code, fd, info->st_size, true);
	pthread_mutex_lock(&first->lock);
	table_add(&first->jit_maps, &sought.key)->table = &code->table;
	pthread_mutex_unlock(&first->lock);
}

static void read_file(struct jit_code *code)
{
	struct stat info;
	int fd;

	code->last_read = monotonic_now();
	if (is_from_elsewhere(code->set)) {
		replace_text(
			&code->problem,
			xasprintf(
				"it was recorded on another machine: copy that one's /tmp/perf-%u.map to DIR/tmp, and give --symfs DIR",
				code->pid));
		return;
	}
	fd = jit_code_open(code, &info);
	replace_text(&code->problem, fd < 0 ? missing_file(code) : doubt_of_file(code, &info));
	if (fd >= 0 && !code->problem && !code->reads_dump && !is_live(code)) {
		read_finished_map(code, fd, &info);
	} else if (fd >= 0 && !code->problem) {
		jit_code_read(code, fd, info.st_size, !is_live(code));
		jit_code_add_map(code);
	}
	if (fd >= 0)
		close(fd);
	if (code->reads_dump && !is_live(code) && has_untimed_reuse(&code->table))
		warnings_add(
			code->set->warnings,
			"%s has several functions at one address, and the last gets the samples of all: to tell them apart by time, give perf record -k mono",
			code->dump_path);
}

static void load(struct jit_code *code)
{
	const struct object_desc desc = {
		.kind = OBJECT_JIT, .path = "//anon", .anchor = code->life, .pid = code->pid
	};

	if (code->loaded || code->set->recording_live)
		return;
	code->loaded = true;
	code->embedded = objects_embedded(code->set, &desc);
	if (!code->embedded || !embedded_jit_table(code->embedded))
		code->embedded = NULL;
	if (code->embedded)
		code->jvm_frames = embedded_jvm_frames(code->embedded);
	else
		read_file(code);
}

enum jvm_frames jit_jvm_frames(struct object *object)
{
	struct jit_code *code = state_of(object)->jit;
	enum jvm_frames frames;

	if (!code)
		return JVM_UNKNOWN;
	lock_briefly(&code->lock);
	load(code);
	frames = code->jvm_frames;
	pthread_mutex_unlock(&code->lock);
	return frames;
}

static const struct jit_table *table_of(const struct jit_code *code)
{
	return code->embedded ? embedded_jit_table(code->embedded) : code->listed;
}

/* A map may be written after the recording, by a process that was still running. */
static bool may_have_grown(const struct jit_code *code, bool found)
{
	if (code->set->recording_live)
		return false;
	if (is_live(code))
		return !found || monotonic_now() - code->last_read > REREAD_INTERVAL;
	return !found && !code->last_read && code->embedded &&
	       embedded_jit_was_running(code->embedded);
}

static const struct jit_function *find_own(struct jit_code *code, u64 generation, u64 addr,
					   struct range *around)
{
	/* With no generations at all, this wraps around to every function. */
	u64 known = generation ?: code->first_generation - 1;
	const struct jit_function *function;

	lock_briefly(&code->lock);
	load(code);
	function = jit_table_find(table_of(code), addr, known, around);
	if (may_have_grown(code, function && (code->embedded || generation <= code->at.number))) {
		read_file(code);
		function = jit_table_find(table_of(code), addr, known, around);
	}
	if (!function && code->embedded)
		function = jit_table_find(code->listed, addr, known, NULL);
	pthread_mutex_unlock(&code->lock);
	return function;
}

const struct jit_function *jit_code_find(const struct object_state *state, u64 addr,
					 struct range *around)
{
	const struct jit_function *function, *first;
	bool unsure = false;

	/* A miss leaves @around at one address, which is all that a parent's answer holds for. */
	for (; state && state->jit; state = jit_inherited(state), around = NULL) {
		function = find_own(state->jit, state->object.desc.inode, addr, around);
		/* Of several functions that a parent has had at @addr, the child may have any. */
		first = function && unsure ? find_own(state->jit, 1, addr, NULL) : NULL;
		if (first && strcmp(first->symbol.name, function->symbol.name) != 0)
			return NULL;
		if (function)
			return function;
		unsure |= state->jit->forked_unseen;
	}
	return NULL;
}

struct object *jit_generation_at(struct object *object, u64 time, u64 *since, u64 *until)
{
	struct jit_code *code = state_of(object)->jit;
	const struct jit_function *const *reuses;
	size_t low, count;
	u64 known;

	if (!code->dump_path)
		return NULL;
	lock_briefly(&code->lock);
	load(code);
	reuses = table_of(code)->timed_reuses.items;
	count = table_of(code)->timed_reuses.len;
	low = count_leading(i, count, reuses[i]->time <= time);
	*since = max(*since, low ? reuses[low - 1]->time : 0);
	*until = min(*until, low < count ? reuses[low]->time : U64_MAX);
	known = low < count ? reuses[low]->number - 1 : U64_MAX;
	pthread_mutex_unlock(&code->lock);
	return count ? add_generation(code, NULL, known, code->parent) : NULL;
}

const char *jit_code_advice(struct jit_code *code)
{
	if (code->problem)
		return code->problem;
	if (!table_of(code)->functions.len && !code->listed->functions.len && !code->parent) {
		replace_text(&code->problem, missing_file(code));
		return code->problem;
	}
	return "its JIT map does not list this code: have the runtime write all of it (node --perf-basic-prof, java -XX:+DumpPerfMapAtExit or, while a JVM runs, jcmd PID Compiler.perfmap)";
}
