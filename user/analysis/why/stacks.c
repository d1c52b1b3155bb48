// SPDX-License-Identifier: GPL-2.0
/* Keeps stacks, and works out from each one's frames where its thread was and what the kernel did there. */
#include "analysis/why/stacks.h"

#include "analysis/count/program-code.h"

#define UNKNOWN "[unknown]"
#define DISK "the disk"

/* A function whose name begins with any word of @functions shows @reason. The first match holds. */
struct telltale {
	const char *reason, *functions;
};

static const struct telltale of_waits[] = {
	{ DISK,
	  "io_schedule blk_io_schedule blk_wait_io submit_bio_wait folio_wait_bit wait_on_page_bit "
	  "__wait_on_buffer __iomap_dio_rw jbd2_log_wait_commit xlog_wait balance_dirty_pages "
	  "wait_for_completion_io vfs_fsync do_fsync" },
	{ "a condition variable", "pthread_cond_ __pthread_cond_ ___pthread_cond_" },
	{ "a thread's exit", "pthread_join __pthread_clockjoin" },
	{ "a lock",
	  "futex_wait __futex_wait do_futex futex_lock_pi __mutex_lock mutex_lock rwsem_down rt_mutex "
	  "do_semtimedop __do_semtimedop locks_lock_inode_wait fcntl_setlk percpu_rwsem_wait" },
	{ "a sleep", "do_nanosleep hrtimer_nanosleep msleep" },
	{ "a pipe", "pipe_read pipe_write anon_pipe_" },
	{ "a socket",
	  "sk_wait_data sk_stream_wait unix_stream_ inet_csk_accept __skb_wait_for_more sock_alloc_send" },
	{ "a poll", "ep_poll do_epoll_wait do_sys_poll do_select core_sys_select" },
	{ "a child", "do_wait kernel_wait4" },
	{ "a stop signal", "do_signal_stop" },
	{ "a debugger", "ptrace_stop" },
	{ "a frozen cgroup", "do_freezer_trap __refrigerator" },
	{ "a page fault", "handle_mm_fault" },
	{},
};

static const struct telltale of_work[] = {
	{ "interrupts",
	  "asm_sysvec_ asm_common_interrupt common_interrupt el0_interrupt el1_interrupt" },
	{ "page faults",
	  "asm_exc_page_fault exc_page_fault do_user_addr_fault do_page_fault do_mem_abort "
	  "handle_mm_fault __handle_mm_fault do_anonymous_page" },
	{ REASON_IDLE, "do_idle" },
	{},
};

static const char syscall_prefixes[] = "__x64_sys_ __arm64_sys_ __do_sys_ __se_sys_ __ia32_sys_";
/* Every wait has these innermost, so they tell nothing. */
static const char scheduler[] =
	"perf_ __perf_ __schedule schedule preempt_schedule __cond_resched finish_task_switch context_switch __switch_to io_schedule";

/* The length of the first of the blank-separated @prefixes that @name begins with, or 0. */
static size_t prefix_among(const char *name, const char *prefixes)
{
	for (size_t len; (len = strcspn(prefixes, " ")); prefixes += len + !!prefixes[len]) {
		if (*name == *prefixes && !strncmp(name, prefixes, len))
			return len;
	}
	return 0;
}

static bool has_frame(const struct frames *frames, const char *prefixes)
{
	vec_for_each(frame, frames) {
		if (prefix_among(frame->name, prefixes))
			return true;
	}
	return false;
}

static const char *find_reason(struct stacks *stacks, const struct kept_stack *stack,
			       const struct frames *frames)
{
	if (stack->state == STATE_RUNNABLE)
		return NULL;
	for (const struct telltale *sign = stack->state == STATE_BLOCKED ? of_waits : of_work;
	     sign->reason; sign++) {
		if (has_frame(frames, sign->functions))
			return strings_add(&stacks->strings, sign->reason);
	}
	vec_for_each(frame, frames) {
		size_t len = prefix_among(frame->name, syscall_prefixes);

		if (len)
			return strings_addf(&stacks->strings, "%s()", frame->name + len);
	}
	return NULL;
}

/* The innermost named frame of the program's own code, or else of user code, or else outside the scheduler. */
static size_t telling_frame(const struct frames *frames, const struct thread_view *view)
{
	size_t best = 0;
	int best_rank = -1;

	vec_for_each(frame, frames) {
		bool user = frame->object && maps_find(view->user, frame->ip);
		const struct site site = { .dso = frame_dso(frame),
					   .sym = frame->name,
					   .object = frame->object,
					   .level = user ? '.' : 'k' };
		int rank = user ? 2 + frame->named + 2 * is_program_code(&site) :
				  !prefix_among(frame->name, scheduler);

		if (rank == 5)
			return frame - frames->items;
		if (rank > best_rank) {
			best = frame - frames->items;
			best_rank = rank;
		}
	}
	return best;
}

static void *keep(struct stacks *stacks, const void *data, size_t size)
{
	return size ? memcpy(arena_alloc(&stacks->arena, size), data, size) : NULL;
}

static u32 add_place(struct stacks *stacks, const char *comm, const struct frames *frames,
		     size_t first, const char *reason)
{
	struct strings *pool = &stacks->strings;
	const char *key[] = {
		comm,
		strings_add(pool, frames->len ? frame_dso(&frames->items[first]) : UNKNOWN),
		strings_add(pool, frames->len ? frames->items[first].name : UNKNOWN),
		reason,
	};
	const struct known_function *function = table_add(&stacks->functions, &key);
	u32 index = table_index(&stacks->functions, function);
	struct known_place *known;
	size_t size;
	u64 hash;

	stacks->names.len = 0;
	for (size_t i = first; i < frames->len; i++) {
		if (i == first || frames->items[i].named)
			vec_push(&stacks->names, strings_add(pool, frames->items[i].name));
	}
	size = stacks->names.len * sizeof(*stacks->names.items);
	hash = hash_mix(hash_bytes(stacks->names.items, size), index);
	known = table_add(&stacks->places, &hash);
	if (!known->place) {
		known->place = arena_alloc(&stacks->arena, sizeof(*known->place));
		*known->place = (struct place){ key[0],
						key[1],
						key[2],
						key[3],
						keep(stacks, stacks->names.items, size),
						stacks->names.len,
						index };
	}
	return table_index(&stacks->places, known) + 1;
}

struct sample stack_sample(const struct kept_stack *stack)
{
	return (struct sample){ .event = stack->event,
				.ip = stack->ip,
				.time = stack->time,
				.pid = stack->pid,
				.tid = stack->tid,
				.cpu = NO_ID,
				.cpumode = stack->cpumode,
				.chain = stack->chain,
				.chain_len = stack->chain_len };
}

static const char *comm_of(struct stacks *stacks, const struct thread_view *view, u32 tid)
{
	return view->comm ? strings_add(&stacks->strings, view->comm) :
			    strings_addf(&stacks->strings, ":%d", (int)tid);
}

static void use_symbolizer(struct stacks *stacks, u32 input)
{
	if (stacks->symbolizer && stacks->named_input == input)
		return;
	if (stacks->symbolizer)
		symbolizer_free(stacks->symbolizer);
	stacks->symbolizer = symbolizer_new(stacks->profile->scans.items[input].recording, 0, 0);
	stacks->named_input = input;
}

const char *stacks_function_of(struct stacks *stacks, const struct sample *sample)
{
	struct thread_view view;
	struct frame frame;

	use_symbolizer(stacks, stacks->input);
	spaces_view(stacks->profile->scans.items[stacks->input].spaces, sample->pid, sample->tid,
		    sample->time, &view);
	symbolize_sample(stacks->symbolizer, &view, sample, &frame);
	return strings_add(&stacks->strings, frame.name);
}

bool stack_is_within(struct stacks *stacks, u32 index, const char *function)
{
	u32 known = stack_named(stacks, index)->place;
	const struct place *place = stacks->places.items[known - 1].place;

	for (size_t i = 0; i < place->depth; i++) {
		if (place->stack[i] == function)
			return true;
	}
	return false;
}

void stack_name(struct stacks *stacks, struct kept_stack *stack)
{
	const struct scan *scan = &stacks->profile->scans.items[stack->input];
	struct sample sample = stack_sample(stack);
	const struct frames *frames;
	struct thread_view view;
	const char *reason;
	struct frame own;
	struct frames alone = { .items = &own, .len = 1 };

	use_symbolizer(stacks, stack->input);
	spaces_view(scan->spaces, stack->pid, stack->tid, stack->time, &view);
	symbolize_sample(stacks->symbolizer, &view, &sample, &own);
	frames = symbolize_chain(stacks->symbolizer, &view, &sample);
	frames = frames->len ? frames : &alone;
	reason = find_reason(stacks, stack, frames);
	stack->on_disk = reason && !strcmp(reason, DISK);
	stack->sending = stack->state == STATE_RUNNING &&
			 has_frame(frames, "tcp_sendmsg udp_sendmsg udpv6_sendmsg tcp_close") &&
			 !has_frame(frames, of_work->functions);
	stack->place = add_place(stacks, comm_of(stacks, &view, stack->tid), frames,
				 telling_frame(frames, &view), reason);
}

/* Samples that hold a copy of the user's stack differ in that alone, so they are unwound first. */
static void unwind(struct stacks *stacks, struct sample *sample)
{
	struct thread_view view;
	struct chain chain;

	spaces_view(stacks->profile->scans.items[stacks->input].spaces, sample->pid, sample->tid,
		    sample->time, &view);
	resolver_chain(&stacks->resolver, &view, sample, &chain);
	stacks->unwound.len = 0;
	chain_store(&chain, UINT16_MAX, &stacks->unwound);
	/* The stored chain begins with its length. */
	sample->chain = (const unaligned_u64 *)stacks->unwound.items + 1;
	sample->chain_len = sample->chain[-1];
}

u32 stacks_add(struct stacks *stacks, const struct sample *sample, enum thread_state state)
{
	struct kept_stack *stack;
	struct sample unwound;
	size_t size;
	u64 key;

	if (unlikely(sample->user_stack || sample->branches)) {
		unwound = *sample;
		unwind(stacks, &unwound);
		sample = &unwound;
	}
	size = sample->chain_len * sizeof(u64);
	key = hash_mix(hash_mix(hash_bytes(sample->chain, size), sample->ip),
		       (u64)sample->tid << 32 | stacks->input << 2 | state);
	stack = table_add(&stacks->kept, &key);
	if (unlikely(!stack->event))
		*stack = (struct kept_stack){
			.key = key,
			.event = sample->event,
			.time = sample->time,
			.ip = sample->ip,
			.chain = keep(stacks, sample->chain, size),
			.input = stacks->input,
			.pid = sample->pid,
			.tid = sample->tid,
			.chain_len = sample->chain_len,
			.cpumode = sample->cpumode,
			.state = state,
		};
	return table_index(&stacks->kept, stack);
}

u32 stacks_add_thread(struct stacks *stacks, u32 pid, u32 tid, u64 time, u64 *until)
{
	struct kept_stack *stack;
	struct thread_view view;
	const char *comm;
	u64 key;

	spaces_view(stacks->profile->scans.items[stacks->input].spaces, pid, tid, time, &view);
	*until = view.until;
	comm = comm_of(stacks, &view, tid);
	key = (uintptr_t)comm;
	stack = table_add(&stacks->kept, &key);
	if (!stack->place)
		*stack = (struct kept_stack){
			.key = key,
			.time = time,
			.input = stacks->input,
			.pid = pid,
			.tid = tid,
			.cpumode = PERF_RECORD_MISC_USER,
			.place = add_place(stacks, comm, &(struct frames){}, 0, NULL),
		};
	return table_index(&stacks->kept, stack);
}

void stacks_begin_input(struct stacks *stacks, u32 input)
{
	resolver_release(&stacks->resolver);
	stacks->resolver.recording = stacks->profile->scans.items[input].recording;
	stacks->input = input;
}

void stacks_free(struct stacks *stacks)
{
	if (stacks->symbolizer)
		symbolizer_free(stacks->symbolizer);
	resolver_release(&stacks->resolver);
	table_free(&stacks->kept);
	table_free(&stacks->functions);
	table_free(&stacks->places);
	vec_free(&stacks->names);
	vec_free(&stacks->unwound);
	strings_free(&stacks->strings);
	arena_free(&stacks->arena);
}
