// SPDX-License-Identifier: GPL-2.0
/*
 * Pairs a function's entry with the exit in the same frame, whatever the thread. A call that is
 * left by longjmp() or an exception stays open, and spoils no other pair.
 *
 * Where several events record one call, the one with the most fields makes its span.
 */
#include "analysis/span/kind-calls.h"

#include "decode/trace/probe-fields.h"

/* Frames that are further apart than this are on different stacks. */
#define USER_STACK_SIZE (8 << 20)
#define KERNEL_STACK_SIZE (16 << 10)

/* In open_span.note, beside the depth: a tail call, whose exit also ends a call below it. */
#define NOTE_TAIL_CALL (1ULL << 32)
/* The function has no result, though another that shares its exit may. */
#define NOTE_NO_RESULT (1ULL << 33)
#define NOTE_MARKED (1ULL << 34)
#define NOTE_GOROUTINE (1ULL << 35)

struct call {
	u64 key, ip, position, caller, function;
	u32 group, nr_fields;
	/* The bits of PROBE_TAIL. */
	u8 tail;
	bool kernel, new_call;
};

/*
 * Two events on one instruction come in either order. So an exit waits while a tail call that the
 * other event is about to end is still under way.
 */
struct held_exit {
	u64 key;
	u32 event;
	/* Of its pointers, only @sample.raw is sound, which is a copy. */
	struct sample sample;
};

/* An entry that makes no span, as another event has the call at @depth. Its exit is ignored. */
struct duplicate {
	u64 key, position;
	size_t depth;
};

/* The calls that are under way in a thread or a goroutine, the outermost first. */
struct call_stack {
	u64 key[2];
	VEC(struct call) calls;
	VEC(struct duplicate) duplicates;
	VEC(struct held_exit) held;
};

/* The calls of one function that goroutines of one process have under way. */
struct go_function {
	u64 key[2];
	u64 calls, last_goroutine;
	/* They are, or have been, of more than one goroutine. */
	bool shared;
};

struct calls {
	/* By the events' indexes. */
	VEC(struct call_fields) events;
	TABLE(struct call_stack) stacks;
	TABLE(struct go_function) go_functions;
	/* Of the call of the last entry. */
	u32 last_depth;
	u64 last_key;
};

static bool has_frame(const struct pairer *pairer, const struct event *event)
{
	struct frame_fields fields;

	return event && frame_fields_find(&fields, formats_find(pairer->formats, event));
}

static int choose(struct pairer *pairer, struct error *err)
{
	vec_for_each(event, &pairer->recording->events) {
		char *name = xasprintf("%s%s", (*event)->name, PROBE_RETURN_SUFFIX);
		const struct event *end = pairer_find_event(pairer, name);

		free(name);
		if (!has_frame(pairer, *event) || !has_frame(pairer, end) ||
		    pairer->events.items[end->index])
			continue;
		pairer_add_side(pairer, *event, SPAN_BEGIN)->group = end->index;
		pairer_add_side(pairer, end, SPAN_END)->group = end->index;
	}
	if (pairer->first[SPAN_BEGIN])
		return 0;
	return error_set(err, ENOENT,
			 "calls need a recording of -e ucall:PATH:GLOB or -e kcall:[MODULE:]GLOB");
}

/* The entry of one function and the exit of another are an ordinary pair. */
static bool adopt(struct pairer *pairer)
{
	struct frame_fields begin, end;

	return pairer->by_name ||
	       (pairer->nr_keys == 1 &&
		pairer->first[SPAN_BEGIN]->keys[SPAN_BEGIN]->source == KEY_OF_TID &&
		frame_fields_find(&begin, pairer->first[SPAN_BEGIN]->side.format) &&
		frame_fields_find(&end, pairer->first[SPAN_END]->side.format) &&
		frame_fields_pair(&begin, &end));
}

/* The fields are found again for each piece of a recording, as its formats are its own. */
static const struct call_fields *fields_of(struct calls *calls, struct paired_event *event)
{
	const struct event_format *format = event->side.format;
	u32 index = event->side.event->index;
	struct call_fields *fields;

	while (calls->events.len <= index)
		vec_push(&calls->events, {});
	fields = &calls->events.items[index];
	if (event->role)
		return fields;
	event->role = 1;
	*fields = call_fields_of(format);
	return fields;
}

static void stack_key(u64 key[2], const struct sample *sample, u64 goroutine)
{
	/* Every CPU has an idle task of its own, and all of them have the id 0. */
	key[0] = goroutine ? sample->pid : sample->tid ?: ~(u64)sample->cpu;
	key[1] = goroutine;
}

/* A kretprobe reports each function of a chain of tail calls, and a uprobe only their last exit. */
static bool is_tail_call(const struct call *outer, const struct call *call)
{
	bool same = outer->ip == call->ip;
	bool namesake = outer->function == call->function && outer->group == call->group;

	return !call->new_call && outer->position == call->position &&
	       outer->caller == call->caller &&
	       (outer->kernel ? !same && !namesake : probe_may_tail_call(outer->tail, same));
}

/* Whether the start of @call shows that @outer has been left without an exit. */
static bool is_left(const struct call *outer, const struct call *call)
{
	if (outer->kernel != call->kernel)
		return outer->kernel;
	return call->position - outer->position <
		       (call->kernel ? KERNEL_STACK_SIZE : USER_STACK_SIZE) &&
	       !is_tail_call(outer, call);
}

/* Whether @call is the innermost call again, from an event that has not recorded it yet. */
static bool is_duplicate(const struct call_stack *stack, const struct call *call)
{
	const struct call *last = stack->calls.len ? vec_last(&stack->calls) : NULL;

	if (!last || last->ip != call->ip || last->position != call->position ||
	    last->group == call->group)
		return false;
	for (size_t i = stack->duplicates.len;
	     i-- && stack->duplicates.items[i].depth + 1 >= stack->calls.len;) {
		if (stack->duplicates.items[i].key == call->key)
			return false;
	}
	return true;
}

/* Returns whether @call has taken the place of the innermost call, which it duplicates. */
static bool choose_duplicate(struct pairer *pairer, struct call_stack *stack,
			     const struct call *call, u64 *note)
{
	const struct call *last = vec_last(&stack->calls);
	struct open_span *begin = open_spans_top(&pairer->open, last->key);
	bool better = begin && call->nr_fields > last->nr_fields;

	vec_push(&stack->duplicates,
		 { better ? last->key : call->key, call->position, stack->calls.len - 1 });
	if (better) {
		*note = begin->note & NOTE_MARKED;
		open_spans_remove(&pairer->open, begin);
		stack->calls.len--;
	}
	return better;
}

/* Forgets the calls that the start of @call shows to have been left. */
static void drop_left(struct call_stack *stack, const struct call *call)
{
	while (stack->calls.len && is_left(vec_last(&stack->calls), call))
		stack->calls.len--;
	while (stack->duplicates.len && vec_last(&stack->duplicates)->depth >= stack->calls.len)
		stack->duplicates.len--;
}

static struct go_function *go_function_of(struct calls *calls, u64 pid, u64 ip)
{
	u64 key[2] = { pid, ip };

	return table_add(&calls->go_functions, &key);
}

static void enter_goroutine(struct calls *calls, const struct call_stack *stack, u64 ip)
{
	struct go_function *function = go_function_of(calls, stack->key[0], ip);

	function->shared = function->calls++ &&
			   (function->shared || function->last_goroutine != stack->key[1]);
	function->last_goroutine = stack->key[1];
}

static void enter(struct pairer *pairer, struct call_stack *stack, const struct call *call,
		  const struct record *record, u64 time)
{
	struct calls *calls = pairer->state;
	u64 note = 0;

	if (!is_duplicate(stack, call)) {
		drop_left(stack, call);
	} else if (!choose_duplicate(pairer, stack, call, &note)) {
		calls->last_depth = stack->calls.len - 1;
		calls->last_key = vec_last(&stack->calls)->key;
		return;
	}
	calls->last_key = call->key;
	note |= calls->last_depth = stack->calls.len;
	for (size_t i = call->kernel ? 0 : stack->calls.len;
	     i-- && stack->calls.items[i].position == call->position;)
		note |= stack->calls.items[i].key == call->key ? NOTE_TAIL_CALL : 0;
	note |= call->tail & PROBE_RETURNS_NOTHING ? NOTE_NO_RESULT : 0;
	if (stack->key[1]) {
		note |= NOTE_GOROUTINE;
		enter_goroutine(calls, stack, call->ip);
	}
	open_spans_push(&pairer->open, call->key, time, record)->note = note;
	vec_push(&stack->calls, *call);
}

/* Ends the calls of @key. With @may_wait, returns false at one whose tail call is under way. */
static bool leave(struct pairer *pairer, struct call_stack *stack, u64 key,
		  const struct sample *sample, bool may_wait)
{
	struct open_span *begin;
	u64 note = NOTE_TAIL_CALL;

	while (note & NOTE_TAIL_CALL && (begin = open_spans_top(&pairer->open, key))) {
		u32 depth = note = begin->note;

		if (depth < stack->calls.len && stack->calls.items[depth].key == key) {
			const struct call *call = &stack->calls.items[depth];

			if (may_wait && !call->kernel && call < vec_last(&stack->calls) &&
			    call[1].position == call->position)
				return false;
			stack->calls.len = depth;
		}
		pairer_end(pairer, begin, pairer->events.items[sample->event->index], sample);
	}
	return true;
}

/* Returns false if @exit is to wait longer. */
static bool retry_exit(struct pairer *pairer, struct call_stack *stack, struct held_exit *exit,
		       const struct sample *after)
{
	const struct paired_event *event =
		exit->event < pairer->events.len ? pairer->events.items[exit->event] : NULL;

	if (!event || !event->is[SPAN_END] || exit->sample.raw_size < event->side.fixed_size)
		return true;
	exit->sample.event = event->side.event;
	exit->sample.time = after ? after->time : exit->sample.time;
	return leave(pairer, stack, exit->key, &exit->sample, after);
}

/* Tries the held exits again, as of the exit @after; or with NULL ends their calls as they are. */
static void release_exits(struct pairer *pairer, struct call_stack *stack,
			  const struct sample *after)
{
	for (size_t depth = SIZE_MAX; stack->held.len && stack->calls.len != depth;) {
		size_t before = stack->held.len;

		depth = stack->calls.len;
		stack->held.len = 0;
		for (size_t i = 0; i < before; i++) {
			struct held_exit exit = stack->held.items[i];

			if (retry_exit(pairer, stack, &exit, after))
				free((void *)exit.sample.raw);
			else
				stack->held.items[stack->held.len++] = exit;
		}
	}
}

/* Whether the exit @call is of a duplicate, and of no call that tail-called that. */
static bool ends_only_duplicate(struct call_stack *stack, const struct call *call)
{
	bool found = false;

	while (stack->duplicates.len && vec_last(&stack->duplicates)->position < call->position)
		stack->duplicates.len--;
	for (size_t i = stack->duplicates.len;
	     !found && i-- && stack->duplicates.items[i].position == call->position;)
		found = stack->duplicates.items[i].key == call->key;
	for (size_t i = stack->calls.len;
	     found && i-- && stack->calls.items[i].position <= call->position;)
		found = stack->calls.items[i].key != call->key;
	return found;
}

static void take_exit(struct pairer *pairer, struct call_stack *stack, const struct call *call,
		      const struct sample *sample)
{
	if (ends_only_duplicate(stack, call))
		return;
	if (stack->held.len &&
	    (!stack->calls.len || vec_last(&stack->calls)->position != call->position))
		release_exits(pairer, stack, NULL);
	pairer->counts.unbegun += !open_spans_top(&pairer->open, call->key);
	if (!leave(pairer, stack, call->key, sample, true)) {
		vec_push(&stack->held, { call->key, sample->event->index, *sample });
		vec_last(&stack->held)->sample.raw = xmemdup(sample->raw, sample->raw_size);
	}
	release_exits(pairer, stack, sample);
}

static void take(struct pairer *pairer, const struct paired_event *event,
		 const struct record *record, const struct sample *sample)
{
	struct calls *calls = pairer->state;
	const struct call_fields *fields =
		fields_of(calls, pairer->events.items[sample->event->index]);
	struct call_frame frame;
	struct call_stack *stack;
	struct call call;
	u64 key[2];

	/* An inlined call has no frame, and no exit. */
	if (!frame_fields_read(&fields->frame, sample, &frame)) {
		*(event->is[SPAN_BEGIN] ? &pairer->counts.unended : &pairer->counts.unbegun) += 1;
		return;
	}
	call = (struct call){
		.ip = sample->ip,
		.position = frame.position,
		.caller = probe_number(fields->caller, sample),
		.function = probe_number(fields->function, sample),
		.group = event->group,
		.nr_fields = event->side.format->fields.len,
		.kernel = frame.kernel,
		.tail = probe_number(fields->tail, sample),
		.new_call = probe_number(fields->new_call, sample),
	};
	call.key = hash_mix(hash_mix(0, call.position), (u64)call.group << 32 | sample->pid);
	call.key = hash_mix(call.key,
			    call.kernel && pairer->by_name ? call.function : frame.goroutine);
	stack_key(key, sample, frame.goroutine);
	stack = table_add(&calls->stacks, &key);
	if (!event->is[SPAN_BEGIN])
		return take_exit(pairer, stack, &call, sample);
	release_exits(pairer, stack, NULL);
	enter(pairer, stack, &call, record, sample->time);
}

static void complete(struct pairer *pairer, const struct open_span *begin, struct span *span)
{
	static const char *const results[] = { PROBE_RESULT, PROBE_RESULT_32 };

	span_set_depth(span, begin->note);
	span->marked = begin->note & NOTE_MARKED;
	span->on_goroutine = begin->note & NOTE_GOROUTINE;
	if (span->on_goroutine) {
		struct go_function *function =
			go_function_of(pairer->state, span->sample.pid, span->sample.ip);

		span->shares_function = function->shared;
		function->calls--;
	}
	for (size_t i = 0; begin->note & NOTE_NO_RESULT && i < ARRAY_SIZE(results); i++)
		span_set_absent(span, format_field(&span->layout->format, results[i]));
}

static void free_state(void *state)
{
	struct calls *calls = state;

	table_for_each(stack, &calls->stacks) {
		vec_free(&stack->calls);
		vec_free(&stack->duplicates);
		vec_for_each(exit, &stack->held)
			free((void *)exit->sample.raw);
		vec_free(&stack->held);
	}
	table_free(&calls->stacks);
	table_free(&calls->go_functions);
	vec_free(&calls->events);
}

const struct pair_kind call_pairs = {
	.name = SPAN_CALLS,
	.choose = choose,
	.adopt = adopt,
	.take = take,
	.complete = complete,
	.state_size = sizeof(struct calls),
	.free_state = free_state,
};

u32 call_depth_at(const struct pairer *pairer, const struct sample *sample)
{
	const struct calls *calls = pairer->state;
	const struct call_stack *stack;
	u64 key[2];

	if (pairer->events.items[sample->event->index])
		return calls->last_depth;
	stack_key(key, sample, 0);
	stack = table_find(&calls->stacks, &key);
	return stack ? stack->calls.len : 0;
}

bool call_mark(struct pairer *pairer)
{
	struct open_span *begin =
		open_spans_top(&pairer->open, ((struct calls *)pairer->state)->last_key);

	if (!begin || begin->note & NOTE_MARKED)
		return false;
	begin->note |= NOTE_MARKED;
	return true;
}

const char *call_function(const struct event_format *format, const struct sample *sample)
{
	const struct field *field = format ? format_field(format, PROBE_FUNCTION) : NULL;

	return field ? field_label(field, probe_number(field, sample)) : NULL;
}
