/* SPDX-License-Identifier: GPL-2.0 */
/* The fields that the recorder gives a probe for its readers' sake, which no view shows. */
#ifndef PROFRING_DECODE_TRACE_PROBE_FIELDS_H
#define PROFRING_DECODE_TRACE_PROBE_FIELDS_H

#include "decode/trace/fields.h"

#define PROBE_PREFIX "__profring_"
/* Bit N is set if the record lacks the Nth of the probe's own fields. */
#define PROBE_ABSENT PROBE_PREFIX "absent"
/*
 * The stack pointer at an entry and at an exit. Eight digits follow, which are the same for probes
 * on the same functions.
 */
#define PROBE_ENTRY_FRAME PROBE_PREFIX "entry_"
#define PROBE_EXIT_FRAME PROBE_PREFIX "exit_"
/* The kernel takes two probes on one address for the same, unless a field tells them apart. */
#define PROBE_SITE PROBE_PREFIX "site"
/* How far the return has raised the stack pointer above the entry's. */
#define PROBE_POPPED PROBE_PREFIX "popped"
/* A goroutine, and the top of its stack, which moves. */
#define PROBE_GOROUTINE PROBE_PREFIX "goroutine"
#define PROBE_STACK PROBE_PREFIX "stack"
/* The return address: at the entry of a ucall, and wherever a call chain would lack it. */
#define PROBE_CALLER PROBE_PREFIX "caller"
/* The instruction begins a prologue, so newer kernels put PROBE_CALLER in the chain themselves. */
#define PROBE_PROLOGUE PROBE_PREFIX "prologue"
/* The return address at a kernel function's entry, and two that tracers may have put in its place. */
#define PROBE_KERNEL_CALLER PROBE_PREFIX "kernel_caller"
#define PROBE_KRETPROBE_TRAMPOLINE PROBE_PREFIX "kretprobe"
#define PROBE_GRAPH_TRAMPOLINE PROBE_PREFIX "graph"
/* A site on a branch stands for one of its ways: as capture/probes/conditions.h, and the register. */
#define PROBE_CONDITION PROBE_PREFIX "condition"
#define PROBE_TESTED PROBE_PREFIX "tested"
/* Of the entry of a ucall: these bits about the function. */
#define PROBE_TAIL PROBE_PREFIX "tail"
#define PROBE_MAKES_TAIL_CALLS 1
#define PROBE_RETURNS_NOTHING 2
#define PROBE_TAIL_CALLS_ITSELF 4
/* Of the same: the frame's last call has been left without a return, so this is not its tail call. */
#define PROBE_NEW_CALL PROBE_PREFIX "new_call"
/* Of a uretprobe: unless it is 0, the key under which the recorder learns how often to repeat it. */
#define PROBE_REPEATS PROBE_PREFIX "repeats"
/* The fields go by a module's types, so the recorder may find them stale. */
#define PROBE_TYPED PROBE_PREFIX "typed"
/*
 * These are for capture/probes/amendments.h. The number of a field's bit follows PROBE_BYTES and
 * PROBE_KEY, and a hash of a field's name follows PROBE_SIZE.
 */
#define PROBE_BYTES PROBE_PREFIX "bytes_"
#define PROBE_KEY PROBE_PREFIX "key_"
#define PROBE_ROOM PROBE_PREFIX "room"
#define PROBE_END PROBE_PREFIX "end"
#define PROBE_SIZE PROBE_PREFIX "size_"

/* The declared type of an integer that is signed only in the records whose PROBE_SIZE is negative. */
#define PROBE_EITHER_SIGN "s64_or_u64"
/* That of an integer which is shown with its bytes in reverse, as it is in network order. */
#define PROBE_REVERSED "network_order"

/* These fields are shown. The last is an enum of the functions of a glob. */
#define PROBE_RESULT "retval"
#define PROBE_RESULT_32 "retval32"
#define PROBE_FUNCTION "function"
/* The exits of a ucall or a kcall have the name of its entries, and then this. */
#define PROBE_RETURN_SUFFIX "%return"

/* Hides those fields of a new @format, and notes in the others how to tell their absence and their sign. */
void probe_fields_mark(struct event_format *format);

/* The bit of PROBE_ABSENT that stands for @field of @format, in a record of this machine. */
u64 probe_absent_mask(const struct event_format *format, const struct field *field);

/* Whether the kernel may leave fields of @format unread. */
bool probe_reads_memory(const struct event_format *format);
/* Whether the kernel's payload lacks the strings of @format, which the recorder adds. */
bool probe_lacks_strings(const struct event_format *format);

/* The name of the field that has the true size of the field @name. The caller frees it. */
char *probe_size_name(const char *name);
/* That field of @format, or NULL unless the kernel leaves @field too wide or too long. */
const struct field *probe_size_field(const struct event_format *format, const struct field *field);

/* The fields that say which call a record is of. Any may be NULL. */
struct frame_fields {
	const struct field *frame, *popped, *goroutine, *stack;
};

/* False if @format, which may be NULL, has no frame. */
bool frame_fields_find(struct frame_fields *fields, const struct event_format *format);

/* Whether @entry and @exit are the two ends of calls of the same functions. */
bool frame_fields_pair(const struct frame_fields *entry, const struct frame_fields *exit);

/* With those that tell a tail call from a new call in the same frame. */
struct call_fields {
	struct frame_fields frame;
	const struct field *function, *caller, *tail, *new_call;
};

/* All are NULL if @format, which may be NULL, has no frame. */
struct call_fields call_fields_of(const struct event_format *format);

/* Whether a call with this PROBE_TAIL may be what has entered its own frame again, by a jump. */
static inline bool probe_may_tail_call(u64 tail, bool same_function)
{
	return tail & (same_function ? PROBE_TAIL_CALLS_ITSELF : PROBE_MAKES_TAIL_CALLS);
}

/* The same at a call's entry and at its exit, and for no other call that is under way. */
struct call_frame {
	/* The goroutine, or 0. */
	u64 goroutine;
	/* It is lower for a deeper call. */
	u64 position;
	bool kernel;
};

/* False if the record has no frame, as at an inlined call. */
bool frame_fields_read(const struct frame_fields *fields, const struct sample *sample,
		       struct call_frame *frame);

/* An integer's value; 0 if @field is NULL or absent. */
u64 probe_number(const struct field *field, const struct sample *sample);

#endif
