// SPDX-License-Identifier: GPL-2.0
#include "capture/archive/jit-watch.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/archive/archive.h"
#include "capture/archive/pin.h"
#include "resolve/objects/jit-code.h"

/* A file's time is that of the last tick of the kernel's clock. */
#define FILE_TIME_SLACK (20 * NSEC_PER_MSEC)
/* Looking this often keeps apart the functions that most runtimes put at one address in turn. */
#define USUAL_PAUSE (50 * NSEC_PER_MSEC)
/* A function that has come and gone between two looks brings on quicker ones, for a while. */
#define HURRIED_PAUSE NSEC_PER_MSEC
#define HURRY (5 * NSEC_PER_SEC)
/* However many processes there are, quicker looks take no more than a twentieth of the time. */
#define PAUSE_PER_WORK 20

struct look {
	struct pins *pins;
	/* NULL when it is too late to write a mapping. */
	jit_reuse_fn *announce;
	void *context;
	u64 since, now;
};

/* When the file was last written, by the recording's clock. */
static u64 written_at(const struct stat *info)
{
	u64 now = monotonic_now();
	struct timespec wall;
	s64 age;

	clock_gettime(CLOCK_REALTIME, &wall);
	age = (wall.tv_sec - info->st_mtim.tv_sec) * (s64)NSEC_PER_SEC + wall.tv_nsec -
	      info->st_mtim.tv_nsec;
	return now - min((u64)max(age, 0), now);
}

static void announce_function(const struct look *look, u32 pid, const struct jit_function *function,
			      u64 time)
{
	struct mmap_record mmap = {
		.pid = pid,
		.tid = pid,
		.start = function->symbol.start,
		.len = function->symbol.end - function->symbol.start,
		.offset = function->symbol.start,
		.prot = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
		.major = JIT_GENERATION_MAJOR,
		.inode = function->number,
		.path = "//anon",
		.path_len = strlen("//anon"),
	};

	look->announce(look->context, &mmap, time);
}

/* Whether code of another name has replaced @function, which was listed since the last look. */
static bool came_and_went(const struct jit_table *table, const struct jit_function *function)
{
	const struct jit_function *latest =
		jit_table_find(table, function->symbol.start, U64_MAX, NULL);

	return latest && strcmp(latest->symbol.name, function->symbol.name) != 0;
}

static void hurry(const struct look *look, const struct jit_code *code)
{
	look->pins->hurry_until = look->now + HURRY;
	warnings_add(
		code->set->warnings,
		"process %u replaced JIT code sooner than its map was read, so some samples may have the name of another function at the same address: a jitdump has exact times",
		code->pid);
}

/* A child that has mapped nothing runs in what it inherited. */
static bool is_mapped(const struct jit_code *code, const struct jit_pin *pin,
		      const struct jit_function *function)
{
	return code->parent ||
	       (function->symbol.start >= pin->low && function->symbol.end <= pin->high);
}

/*
 * Until a reader meets a generation it lets the last line for an address win, as it must in perf's
 * files. So a program's first generation is announced at once: the latest of the @old functions that
 * were listed before this look, or else the first new one.
 */
static void announce_first(const struct look *look, struct jit_code *code,
			   const struct jit_pin *pin, size_t old)
{
	for (size_t i = 0; i < code->table.functions.len && !code->announced; i++) {
		const struct jit_function *function =
			code->table.functions.items[i < old ? old - 1 - i : i];

		code->announced = is_mapped(code, pin, function);
		if (code->announced)
			announce_function(look, code->pid, function, max(look->since, code->since));
	}
}

/*
 * Only the last line's time is known. The others count from the look before, since code is dead
 * for a while before its memory is reused, and runs as soon as it is listed.
 */
static void announce_reuse(const struct look *look, const struct jit_code *code,
			   const struct jit_pin *pin, size_t first, u64 written)
{
	const struct jit_table *table = &code->table;
	u64 since = max(look->since, code->since);

	for (size_t i = first; i < table->functions.len; i++) {
		const struct jit_function *function = table->functions.items[i];
		bool last = i + 1 == table->functions.len;

		if (!is_mapped(code, pin, function))
			continue;
		if (function->reuses)
			announce_function(look, code->pid, function,
					  last ? max(written, since) : since);
		if (came_and_went(table, function))
			hurry(look, code);
	}
}

/* Whether the file as it is now was written by this program, not another with its pid. */
static bool is_its_own(const struct look *look, struct jit_code *code, int fd, u64 written)
{
	if (code->until != U64_MAX)
		return written <= code->until && !jit_code_rewritten(code, fd);
	if (written + FILE_TIME_SLACK < code->since)
		return false;
	/* If an exec is the cause, its record will have come by the next look. */
	code->rewritten = !code->rewritten && look->announce && jit_code_rewritten(code, fd);
	return !code->rewritten;
}

static void read_new(const struct look *look, struct jit_code *code, const struct jit_pin *pin,
		     bool gone)
{
	size_t first = code->table.functions.len;
	struct stat info;
	int fd = jit_code_open(code, &info);

	if (fd < 0)
		return;
	code->table.finds_reuse = true;
	if (is_its_own(look, code, fd, written_at(&info)) &&
	    (info.st_size != code->at.offset || jit_code_rewritten(code, fd))) {
		if (!code->reads_dump && code->until == U64_MAX &&
		    (!code->at.offset || jit_code_rewritten(code, fd))) {
			code->before_restart = code->at.number;
			code->restart_time = written_at(&info) + FILE_TIME_SLACK;
		}
		jit_code_read(code, fd, info.st_size, gone);
	}
	if (look->announce && !code->reads_dump) {
		first = pin->behind ? code->table.functions.len : first;
		announce_first(look, code, pin, first);
		announce_reuse(look, code, pin, first, written_at(&info));
	}
	close(fd);
}

/*
 * A JVM that does not keep the frame pointer often leaves an older one in the register, and then its
 * stacks skip Java frames with nothing to show it. Its options are settled once it has code.
 */
static enum jvm_frames read_jvm_flag(const struct jit_pin *pin)
{
	u8 preserve = true;
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's
	struct iovec ours = { &preserve, 1 }, theirs = { (void *)pin->jvm_flag, 1 };

	if (process_vm_readv((pid_t)pin->key, &ours, 1, &theirs, 1, 0) != 1)
		return JVM_UNKNOWN;
	return preserve ? JVM_KEEPS_FP : JVM_OMITS_FP;
}

static void look_at(const struct look *look, struct jit_code *code)
{
	bool ended = code->until != U64_MAX, gone = ended || process_is_gone(code->pid);
	struct pins *pins = look->pins;
	struct jit_pin *pin, seen = {};

	pthread_mutex_lock(&pins->lock);
	if (!ended) {
		pin = jit_pin_get(pins, code->pid, code->pid);
		seen = *pin;
		pin->behind = false;
		pin->jvm_flag = pin->high ? 0 : pin->jvm_flag;
	}
	pthread_mutex_unlock(&pins->lock);

	pthread_mutex_lock(&code->lock);
	if (seen.jvm_flag && seen.high)
		code->jvm_frames = read_jvm_flag(&seen);
	read_new(look, code, &seen, gone);
	/* A runtime may hold its jitdump back for a while, so the map has the last word only. */
	if (gone || !look->announce)
		jit_code_add_map(code);
	pthread_mutex_unlock(&code->lock);

	/* Whether it has a jitdump is not known until its records have been applied. */
	code->gone = gone && (ended || !code->rewritten) && (code->used || code->looked);
	code->looked = true;
	pthread_mutex_lock(&pins->lock);
	if (code->gone && !ended)
		jit_pin_release(pins, table_add(&pins->jits, &(u64){ code->pid }));
	pthread_mutex_unlock(&pins->lock);
}

static void take_fresh_pins(struct objects *objects, struct pins *pins)
{
	pthread_mutex_lock(&pins->lock);
	vec_for_each(pid, &pins->fresh) {
		const struct jit_pin *pin = table_find(&pins->jits, &(u64){ *pid });

		if (pin && pin->held)
			jit_code_of(objects, *pid)->gone = false;
	}
	pins->fresh.len = 0;
	pthread_mutex_unlock(&pins->lock);
}

u64 objects_watch_jit(struct objects *objects, jit_reuse_fn *announce, void *context)
{
	struct pins *pins = pins_of(objects);
	struct look look = { pins, announce, context, pins->last_look, monotonic_now() };
	bool any = false;

	take_fresh_pins(objects, pins);
	vec_for_each(code, &objects->jit_codes) {
		if (!(*code)->gone)
			look_at(&look, *code);
		any |= !(*code)->gone;
	}
	pthread_mutex_lock(&pins->lock);
	pins->last_look = look.now;
	pthread_mutex_unlock(&pins->lock);
	if (!any)
		return 0;
	if (look.now >= pins->hurry_until)
		return USUAL_PAUSE;
	return min(max(PAUSE_PER_WORK * (monotonic_now() - look.now), HURRIED_PAUSE), USUAL_PAUSE);
}

void jit_watch_catch_up(struct objects *objects)
{
	struct look look = { .pins = pins_of(objects) };

	vec_for_each(each, &objects->jit_codes) {
		struct jit_code *code = *each;

		if (code->gone ? code->dump_path && !code->reads_dump :
				 code->dump_path || !code->at.offset || code->rewritten)
			look_at(&look, code);
	}
}
