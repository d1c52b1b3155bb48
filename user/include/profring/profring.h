/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libprofring: the records of live rings or of a perf.data, in time order. See libprofring(3).
 *
 * Calls return a negative errno when they fail. A structure that the caller allocates begins with
 * its own size, and so can grow: set @size to sizeof, and zero what is not set. A reader is for
 * one thread at a time; different readers are independent. After -ENOMEM a reader may only be
 * closed, and so may a live reader in a child of fork().
 */
#ifndef PROFRING_PROFRING_H
#define PROFRING_PROFRING_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PROFRING_API __attribute__((visibility("default")))

struct profring_reader;

/* Is told, in one line, why a call fails (@error is its result) or of a warning (@error is 0). */
typedef void profring_message_fn(void *context, int error, const char *text);

/**
 * struct profring_file_options - how to read a recording
 * @size: of this structure
 * @message: NULL for silence
 * @context: passed to @message
 * @symfs: look for binaries below this folder
 * @kallsyms: a file with the kernel's symbols
 */
struct profring_file_options {
	size_t size;
	profring_message_fn *message;
	void *context;
	const char *symfs;
	const char *kallsyms;
};

/* Record call chains, by frame pointers. */
#define PROFRING_LIVE_CALL_CHAINS (1U << 0)
/* Sample the whole system, although there is a command. */
#define PROFRING_LIVE_SYSTEM_WIDE (1U << 1)
/* Use only profring.ko, or only perf_event_open. */
#define PROFRING_LIVE_MODULE (1U << 2)
#define PROFRING_LIVE_PERF (1U << 3)
/* profring_next() never waits: it gives -EAGAIN, and profring_fd() says when to call again. */
#define PROFRING_LIVE_NONBLOCK (1U << 4)
/* As --wait-events: @events may name producers' events that do not exist yet. */
#define PROFRING_LIVE_WAIT_EVENTS (1U << 5)
/* As --blackbox: give what the module's black box holds, and end. */
#define PROFRING_LIVE_BLACKBOX (1U << 6)

/**
 * struct profring_live_options - what to read from live rings; zero is each member's default
 * @size: of this structure
 * @message: NULL for silence
 * @context: passed to @message
 * @events: as profring-read's -e; NULL for every producer's events, else cpu-clock
 * @filter: as --filter, for @events
 * @command: an argv to run; the session ends with it
 * @frequency: samples a second
 * @period: events for each sample, in place of @frequency
 * @duration_ns: stop after this long
 * @pid: sample this process; with neither this nor @command, the whole system
 * @pages: of each CPU's ring
 * @timeout_ms: profring_next() gives -EAGAIN after about this long without a record
 * @flags: PROFRING_LIVE_*
 */
struct profring_live_options {
	size_t size;
	profring_message_fn *message;
	void *context;
	const char *events;
	const char *filter;
	char *const *command;
	uint64_t frequency;
	uint64_t period;
	uint64_t duration_ns;
	int32_t pid;
	uint32_t pages;
	uint32_t timeout_ms;
	uint32_t flags;
};

/**
 * struct profring_record - one record; the library's, and later versions may add to its end
 * @type: PERF_RECORD_*
 * @cpu: or -1, as are @pid and @tid, where the record does not say
 * @pid: the process
 * @tid: the thread
 * @time: in nanoseconds
 * @type_name: "SAMPLE", "LOST" and so on
 * @event: the name of the event that a sample or a loss is of, else NULL
 * @comm: the thread's name at @time
 * @ip: a sample's address
 * @period: how many events a sample stands for
 * @raw: a sample's payload, perhaps with zero padding, or NULL
 * @raw_size: its size
 * @lost: how many records a PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES stands for
 * @first_time: of the first of those
 * @last_time: of the last of those
 * @bytes: the whole record, from its perf_event_header on, at any alignment
 * @event_index: of @event, for profring_get_event(); else -1
 * @nr_branches: how many branches profring_get_branch() has for this sample
 * @addr: a sample's data address, or 0
 * @weight: a sample's weight, such as a load's latency in cycles, or 0
 * @data_src: a sample's union perf_mem_data_src, or 0
 * @context: where a producer wrote the sample: "task", "softirq", "irq" or "nmi"; else NULL
 */
struct profring_record {
	uint32_t type;
	int32_t cpu;
	int32_t pid;
	int32_t tid;
	uint64_t time;
	const char *type_name;
	const char *event;
	const char *comm;
	uint64_t ip;
	uint64_t period;
	const void *raw;
	size_t raw_size;
	uint64_t lost;
	uint64_t first_time;
	uint64_t last_time;
	const void *bytes;
	int32_t event_index;
	uint32_t nr_branches;
	uint64_t addr;
	uint64_t weight;
	uint64_t data_src;
	const char *context;
};

/**
 * struct profring_event_desc - one event of a recording or a session; good until the next record
 * @size: of this structure; the caller sets it
 * @name: as struct profring_record has it
 * @attr: as it was recorded
 * @attr_size: how many bytes of @attr can be read, whatever @attr->size says
 */
struct profring_event_desc {
	size_t size;
	const char *name;
	const struct perf_event_attr *attr;
	size_t attr_size;
};

/**
 * struct profring_branch - one entry of a sample's branch stack
 * @size: of this structure; the caller sets it
 * @from: the address of the branch instruction
 * @to: its target
 * @cycles: since the branch before, or 0 if the processor does not say
 * @mispredicted: 1 if the processor says so
 * @predicted: likewise; both are 0 if it does not say
 */
struct profring_branch {
	size_t size;
	uint64_t from;
	uint64_t to;
	uint32_t cycles;
	uint8_t mispredicted;
	uint8_t predicted;
};

enum profring_field_kind {
	PROFRING_FIELD_UNSIGNED,
	PROFRING_FIELD_SIGNED,
	PROFRING_FIELD_BOOL,
	PROFRING_FIELD_ENUM,
	PROFRING_FIELD_STRING,
	PROFRING_FIELD_BYTES,
	PROFRING_FIELD_ARRAY,
};

/**
 * struct profring_field - a field of the present record; good until the next
 * @size: of this structure; the caller sets it
 * @name: the field's
 * @text: the value as profring-read prints it, but neither quoted nor escaped
 * @value: of an integer, a bool or an enum; cast a signed one to int64_t
 * @items: an array's values, each as @value would be
 * @data: the field's bytes in the payload; a string's without its NUL
 * @count: how many @items an array has, else how many bytes @data has
 * @kind: an enum profring_field_kind
 * @is_signed: whether @value and @items are
 */
struct profring_field {
	size_t size;
	const char *name;
	const char *text;
	uint64_t value;
	const uint64_t *items;
	const void *data;
	size_t count;
	uint32_t kind;
	uint32_t is_signed;
};

/**
 * struct profring_symbol - what is at an address; the strings last as long as the reader
 * @size: of this structure; the caller sets it
 * @name: the function, demangled, or NULL
 * @object: the binary as a report names it, such as "libc.so.6", or NULL
 * @path: the binary as it was recorded, or NULL
 * @address: as sampled
 * @offset: of @address from the start of the function
 * @file: the source file, or NULL
 * @line: the line in @file, or 0; a caller's frame has the line of the call
 * @inlined: 1 if this function was inlined into that of the next frame
 */
struct profring_symbol {
	size_t size;
	const char *name;
	const char *object;
	const char *path;
	uint64_t address;
	uint64_t offset;
	const char *file;
	uint32_t line;
	uint32_t inlined;
};

/**
 * profring_open_file() - open a recording, or "-" for standard input
 * @path: the recording
 * @options: NULL for the defaults; not needed after the call
 * @reader: gets the reader, or NULL
 *
 * Return: 0, -E2BIG if @options has members that this version does not know, or another error.
 */
PROFRING_API int profring_open_file(const char *path, const struct profring_file_options *options,
				    struct profring_reader **reader);

/**
 * profring_open_live() - start a session, and its command
 * @options: NULL for the defaults; not needed after the call
 * @reader: gets the reader, or NULL
 *
 * Return: as profring_open_file().
 */
PROFRING_API int profring_open_live(const struct profring_live_options *options,
				    struct profring_reader **reader);

/**
 * profring_next() - wait for the next record
 * @reader: the reader
 * @record: gets the record, which is good until the next call
 *
 * Return: 1, 0 at the end, -EAGAIN after a time-out, or another error.
 */
PROFRING_API int profring_next(struct profring_reader *reader,
			       const struct profring_record **record);

/**
 * profring_fd() - a descriptor for poll(), select() or epoll
 * @reader: the reader, opened with PROFRING_LIVE_NONBLOCK if it is live
 *
 * The descriptor is readable whenever profring_next() has work to do, and that call may still give
 * -EAGAIN. A file's is always readable. Do not read or close it.
 *
 * Return: the descriptor, or a negative errno.
 */
PROFRING_API int profring_fd(struct profring_reader *reader);

/**
 * profring_enable() - turn events of a live session on or off
 * @reader: the reader
 * @events: a name or a glob; it holds for events that appear later too
 * @on: 0 for off
 *
 * An event that is off loses nothing. Records that it wrote before are still given.
 *
 * Return: 0, -ENOENT if no event matches, or another error.
 */
PROFRING_API int profring_enable(struct profring_reader *reader, const char *events, int on);

/**
 * profring_set_filter() - replace the filter of those events of a live session that have its fields
 * @reader: the reader
 * @events: as for profring_enable()
 * @filter: as --filter, or NULL for none
 *
 * Return: 0; -ENOENT if no event matches; -EINVAL if @filter is wrong, or no event has its fields,
 * and then nothing has changed; or -EOPNOTSUPP without profring.ko.
 */
PROFRING_API int profring_set_filter(struct profring_reader *reader, const char *events,
				     const char *filter);

/**
 * profring_get_event() - list the events
 * @reader: the reader
 * @index: from 0
 * @event: gets the event
 *
 * A pipe or a live session can gain events as it is read. An event keeps its index.
 *
 * Return: 0, or -ENOENT past the last event.
 */
PROFRING_API int profring_get_event(struct profring_reader *reader, size_t index,
				    struct profring_event_desc *event);

/**
 * profring_is_complete() - whether a recording is whole
 * @reader: the reader
 *
 * Some faults show only at the end, so the answer is final once profring_next() has given 0.
 *
 * Return: 0 if the file is cut, corrupt or was never finished; else 1.
 */
PROFRING_API int profring_is_complete(struct profring_reader *reader);

/**
 * profring_stop() - end a session; profring_next() still gives what the rings hold
 * @reader: the reader
 *
 * Safe in a signal handler and from another thread. It does nothing to a file's reader.
 */
PROFRING_API void profring_stop(struct profring_reader *reader);

/**
 * profring_close() - free a reader, after ending its command with SIGTERM
 * @reader: the reader, or NULL
 */
PROFRING_API void profring_close(struct profring_reader *reader);

/**
 * profring_get_field() - read a field of the present record by its name
 * @reader: the reader
 * @name: the field's
 * @field: gets the field
 *
 * Return: 0, -ENOENT if there is no such field, or -EBADMSG if the payload is too short for it.
 */
PROFRING_API int profring_get_field(struct profring_reader *reader, const char *name,
				    struct profring_field *field);

/**
 * profring_get_field_at() - read the present record's fields in turn, less the common_* ones
 * @reader: the reader
 * @index: from 0
 * @field: gets the field
 *
 * Return: as profring_get_field().
 */
PROFRING_API int profring_get_field_at(struct profring_reader *reader, size_t index,
				       struct profring_field *field);

/**
 * profring_resolve() - name an address, as the present record's thread saw it at that time
 * @reader: the reader
 * @address: in the thread's process or in the kernel
 * @symbol: gets what is known
 *
 * Return: 0, or -ENOENT if the address is in no known function.
 */
PROFRING_API int profring_resolve(struct profring_reader *reader, uint64_t address,
				  struct profring_symbol *symbol);

/**
 * profring_frame() - name a frame of the present record's call chain, which is unwound if need be
 * @reader: the reader
 * @index: from 0, the innermost
 * @symbol: gets what is known
 *
 * Return: 0, or -ENOENT past the outermost frame.
 */
PROFRING_API int profring_frame(struct profring_reader *reader, size_t index,
				struct profring_symbol *symbol);

/**
 * profring_truncation() - why the present record's call chain does not reach its root
 * @reader: the reader
 * @cause: gets the cause as a report's JSON names it, such as "stack-copy", or NULL
 *
 * Return: 1 if the chain is truncated, else 0.
 */
PROFRING_API int profring_truncation(struct profring_reader *reader, const char **cause);

/**
 * profring_get_branch() - read the present record's branch stack
 * @reader: the reader
 * @index: from 0, the latest branch
 * @branch: gets the branch
 *
 * Return: 0, or -ENOENT past the oldest branch.
 */
PROFRING_API int profring_get_branch(struct profring_reader *reader, size_t index,
				     struct profring_branch *branch);

#ifdef __cplusplus
}
#endif

#endif
