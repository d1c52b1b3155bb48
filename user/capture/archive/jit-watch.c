// SPDX-License-Identifier: GPL-2.0
#include "capture/archive/jit-watch.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "resolve/objects/jit.h"
#include "resolve/objects/locate.h"

/* The rings fill while a map is read. */
#define MAX_READ (1L << 20)
#define GRANULE 16
#define MAX_FUNCTION_SIZE (16UL << 20)

/* A bit for each granule that some line has covered. */
struct covered {
	u64 key, bits;
};

struct watch {
	u64 key;
	/* Around the process's anonymous code. Runtimes list bytecode too, which no CPU runs. */
	u64 low, high;
	struct jit_position read;
	TABLE(struct covered) covered;
	/* The lines to come were written before the recording, at times that no longer matter. */
	bool behind;
	bool gone;
};

struct watches {
	TABLE(struct watch) by_pid;
};

struct look {
	jit_reuse_fn *announce;
	void *context;
	u64 since, now;
};

void watch_mapping(struct objects *objects, const struct mmap_record *mmap, bool existing)
{
	u64 pid = mmap->pid;
	struct watch *watch;

	if (!objects->watches)
		objects->watches = xcalloc(1, sizeof(*objects->watches));
	watch = table_add(&objects->watches->by_pid, &pid);
	if (!watch->high || watch->gone)
		*watch = (struct watch){ .key = pid, .low = U64_MAX, .behind = existing };
	watch->low = min(watch->low, mmap->start);
	watch->high = max(watch->high, mmap->start + mmap->len);
}

void watches_free(struct objects *objects)
{
	if (!objects->watches)
		return;
	table_for_each(watch, &objects->watches->by_pid)
		table_free(&watch->covered);
	table_free(&objects->watches->by_pid);
	free(objects->watches);
}

/* Returns whether any of it was covered before. */
static bool cover(struct watch *watch, const struct symbol *symbol)
{
	u64 end = ALIGN(min(symbol->end, symbol->start + MAX_FUNCTION_SIZE), GRANULE) / GRANULE;
	bool reused = false;

	for (u64 at = symbol->start / GRANULE; at < end; at = ALIGN(at + 1, 64)) {
		u64 word = at / 64, mask = U64_MAX >> (64 - min(end - at, 64U)) << at % 64;
		struct covered *covered = table_add(&watch->covered, &word);

		reused |= !!(covered->bits & mask);
		covered->bits |= mask;
	}
	return reused;
}

/* When the file was last written, by the recording's clock. */
static u64 written_at(const struct stat *info, const struct look *look)
{
	struct timespec wall;
	s64 age;

	clock_gettime(CLOCK_REALTIME, &wall);
	age = (wall.tv_sec - info->st_mtim.tv_sec) * (s64)NSEC_PER_SEC + wall.tv_nsec -
	      info->st_mtim.tv_nsec;
	return look->now - min((u64)max(age, 0), look->now - look->since);
}

static void announce_line(const struct watch *watch, const struct symbol *symbol, u64 line,
			  u64 time, const struct look *look)
{
	struct mmap_record mmap = {
		.pid = watch->key,
		.tid = watch->key,
		.start = symbol->start,
		.len = symbol->end - symbol->start,
		.offset = symbol->start,
		.prot = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
		.major = JIT_GENERATION_MAJOR,
		.inode = line,
		.path = "//anon",
		.path_len = strlen("//anon"),
	};

	look->announce(look->context, &mmap, time);
}

/*
 * Only the last line's time is known. The others count from the look before, since code is dead
 * for a while before its memory is reused, and runs as soon as it is listed.
 */
static void read_new_lines(struct watch *watch, int fd, const struct stat *info,
			   const struct look *look)
{
	off_t end = min(info->st_size, watch->read.offset + MAX_READ);
	u64 before = watch->read.lines;
	struct symbol_list list = {};

	jit_map_read(fd, &watch->read, end, &list);
	for (u64 line = before + 1; line <= watch->read.lines; line++) {
		const struct symbol *symbol = &list.symbols.items[line - before - 1];
		bool last = line == watch->read.lines && watch->read.offset == info->st_size;

		if (symbol->start >= watch->low && symbol->end <= watch->high &&
		    cover(watch, symbol) && !watch->behind)
			announce_line(watch, symbol, line,
				      last ? written_at(info, look) : look->since, look);
	}
	watch->behind &= end < info->st_size;
	list_free(&list);
}

static void look_at(struct objects *objects, struct watch *watch, const struct look *look)
{
	bool gone = kill((pid_t)watch->key, 0) && errno == ESRCH;
	struct stat info;
	char *path;
	int fd = open_jit_map(objects, watch->key, &info, &path);

	free(path);
	if (fd < 0) {
		watch->behind = false;
	} else {
		/* What was read before was left by an earlier process of this pid. */
		if (info.st_size < watch->read.offset) {
			watch->read = (struct jit_position){};
			table_free(&watch->covered);
		}
		read_new_lines(watch, fd, &info, look);
		close(fd);
	}
	if (gone) {
		watch->gone = true;
		table_free(&watch->covered);
	}
}

bool objects_watch_jit(struct objects *objects, jit_reuse_fn *announce, void *context)
{
	struct look look = { announce, context, objects->last_look, monotonic_now() };
	bool any = false;

	objects->last_look = look.now;
	if (!objects->watches)
		return false;
	table_for_each(watch, &objects->watches->by_pid) {
		if (!watch->gone)
			look_at(objects, watch, &look);
		any |= !watch->gone;
	}
	return any;
}
