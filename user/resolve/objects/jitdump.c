// SPDX-License-Identifier: GPL-2.0
/* Reading a jitdump, as in the kernel's tools/perf/Documentation/jitdump-specification.txt. */
#include <unistd.h>

#include "base/buffer.h"
#include "resolve/elf/texts.h"
#include "resolve/objects/jit-file.h"

#define MAGIC 0x4a695444
#define HEADER_SIZE 40
#define FLAG_ARCH_TIMESTAMP 1
#define PREFIX_SIZE 16
/* Only so much of a record is read. What is left out of a function's is its code. */
#define MAX_RECORD (1L << 20)
#define BLOCK_SIZE (64L << 10)

/* V8 and LLVM add the size of an ELF header to each line's address. V8 marks its header's padding. */
#define LINE_BIAS 0x40
#define V8_PADDING 0xdeadbeef

enum {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
	JIT_CODE_CLOSE,
	JIT_CODE_UNWINDING_INFO,
};

struct jitdump {
	int fd;
	bool swapped, timed, of_v8;
	/* Some line has been seen that lies within the bias. */
	bool unbiased;
	/* A part of the file, from @window_start. */
	struct buffer window;
	off_t window_start;
	/* What has been said of the next function. */
	u64 lines_addr;
	VEC(struct jit_line) lines;
	struct strings files;
	struct buffer frames;
};

/* Overrun if the file does not have all of it. */
static struct cursor bytes_at(struct jitdump *dump, off_t offset, size_t size)
{
	struct buffer *window = &dump->window;
	struct cursor all;

	if (offset < dump->window_start || offset + size > dump->window_start + window->len) {
		size_t wanted = max(size, BLOCK_SIZE);

		window->len = 0;
		vec_reserve(window, wanted);
		window->len = max(pread(dump->fd, window->items, wanted, offset), 0);
		dump->window_start = offset;
	}
	all = (struct cursor){ (const u8 *)window->items, window->len, dump->swapped, false };
	cursor_take(&all, offset - dump->window_start);
	return cursor_part(&all, size);
}

/* Returns the offset of the first record, or 0. */
static off_t read_header(struct jitdump *dump, bool monotonic)
{
	struct cursor header = bytes_at(dump, 0, HEADER_SIZE);
	u32 magic = cursor_u32(&header), size;

	header.swapped = dump->swapped = magic == bswap_32(MAGIC);
	cursor_u32(&header);
	size = cursor_u32(&header);
	cursor_u32(&header);
	dump->of_v8 = cursor_u32(&header) == V8_PADDING;
	/* The pid, and the time of the file's creation. */
	cursor_take(&header, 12);
	dump->timed = monotonic && !(cursor_u64(&header) & FLAG_ARCH_TIMESTAMP);
	return (magic == MAGIC || dump->swapped) && size >= HEADER_SIZE ? size : 0;
}

/* Node.js 20 often writes freed memory for a name, and NULs in that shift the entries after it. */
static bool is_file_name(const char *name)
{
	for (const char *at = name; at && *at; at++)
		if ((u8)*at < ' ' || *at == 0x7f)
			return false;
	return name && *name;
}

/* LLVM has no mark, but it gives a line for the first byte of every function. */
static void remove_bias(struct jitdump *dump)
{
	vec_for_each(line, &dump->lines)
		dump->unbiased |= line->offset < LINE_BIAS;
	if (!dump->of_v8 &&
	    (dump->unbiased || !dump->lines.len || dump->lines.items->offset != LINE_BIAS))
		return;
	vec_for_each(line, &dump->lines)
		line->offset -= LINE_BIAS;
}

static void take_lines(struct jitdump *dump, struct cursor body)
{
	const char *file = "";

	dump->lines.len = 0;
	dump->lines_addr = cursor_u64(&body);
	for (u64 count = cursor_u64(&body); count--;) {
		u32 offset = cursor_u64(&body) - dump->lines_addr;
		u32 line = cursor_u32(&body);
		const char *name;

		cursor_u32(&body);
		name = cursor_text(&body);
		if (!is_file_name(name)) {
			dump->lines.len = 0;
			return;
		}
		if (strcmp(name, "\xff") != 0)
			file = strings_add(&dump->files, name);
		vec_push(&dump->lines, (struct jit_line){ offset, line, file });
	}
	remove_bias(dump);
}

/* The data is an .eh_frame, and then an .eh_frame_hdr. */
static void take_frames(struct jitdump *dump, struct cursor body)
{
	u64 size = cursor_u64(&body), header_size = cursor_u64(&body);
	const void *frames;

	cursor_u64(&body);
	frames = cursor_take(&body, size - header_size);
	dump->frames.len = 0;
	if (frames && !dump->swapped)
		buffer_add(&dump->frames, frames, size - header_size);
}

static struct jit_function take_load(const struct jitdump *dump, struct cursor body)
{
	struct jit_function function = { .frames = (const u8 *)dump->frames.items,
					 .frames_size = dump->frames.len };
	u64 start, size;

	/* The pid, the tid, and the address once more. */
	cursor_take(&body, 16);
	start = cursor_u64(&body);
	size = cursor_u64(&body);
	cursor_u64(&body);
	function.symbol = (struct symbol){ start, start + size, cursor_text(&body) };
	if (dump->lines_addr == start) {
		function.lines = dump->lines.items;
		function.nr_lines = dump->lines.len;
	}
	return function;
}

static struct jit_function take_move(const struct jit_table *table, struct cursor body)
{
	struct jit_function function = {};
	const struct jit_function *old;

	cursor_take(&body, 16);
	old = jit_table_find(table, cursor_u64(&body), U64_MAX, NULL);
	if (old)
		function = *old;
	function.symbol.start = cursor_u64(&body);
	function.symbol.end = function.symbol.start + cursor_u64(&body);
	return function;
}

/* Returns false for a record that only describes the next function. */
static bool take_record(struct jitdump *dump, struct cursor record, u64 *number,
			struct jit_table *table)
{
	u32 type = cursor_u32(&record);
	struct jit_function function = {};
	u64 time;

	cursor_u32(&record);
	time = cursor_u64(&record);
	if (type == JIT_CODE_DEBUG_INFO)
		take_lines(dump, record);
	else if (type == JIT_CODE_UNWINDING_INFO)
		take_frames(dump, record);
	else if (type == JIT_CODE_LOAD)
		function = take_load(dump, record);
	else if (type == JIT_CODE_MOVE)
		function = take_move(table, record);
	if (!function.symbol.name)
		return type != JIT_CODE_DEBUG_INFO && type != JIT_CODE_UNWINDING_INFO;
	function.number = ++*number;
	function.time = dump->timed ? time : 0;
	jit_table_add(table, &function);
	dump->lines.len = dump->frames.len = 0;
	return true;
}

bool jitdump_read(int fd, off_t end, bool monotonic, struct jit_position *at,
		  struct jit_table *table)
{
	struct jitdump dump = { .fd = fd };
	off_t first = read_header(&dump, monotonic);

	for (off_t offset = max(at->offset, first); first;) {
		struct cursor record = bytes_at(&dump, offset, PREFIX_SIZE);
		u32 size;

		cursor_u32(&record);
		size = cursor_u32(&record);
		if (size < PREFIX_SIZE || offset + size > end)
			break;
		record = bytes_at(&dump, offset, min(size, MAX_RECORD));
		offset += size;
		if (take_record(&dump, record, &at->number, table))
			at->offset = offset;
	}
	vec_free(&dump.window);
	vec_free(&dump.lines);
	vec_free(&dump.frames);
	strings_free(&dump.files);
	return first;
}
