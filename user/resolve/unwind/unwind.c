// SPDX-License-Identifier: GPL-2.0
#include "resolve/unwind/unwind.h"

#include <byteswap.h>

#include "resolve/elf/demangle.h"

#if defined(__x86_64__)
#define NATIVE_ARCH "x86_64"
#elif defined(__aarch64__)
#define NATIVE_ARCH "aarch64"
#else
#define NATIVE_ARCH ""
#endif

/* Marks a register of perf's that unwinding has no use for. */
#define UNUSED (FRAME_RETURN + 1)

struct machine {
	/* By perf's number, each register's DWARF number. The program counter is FRAME_RETURN. */
	u8 numbers[FRAME_REGISTERS + 1];
	u8 nr_sampled;
	u8 word, sp, fp;
	/* A call leaves its return address in this register, or with 0 on the stack. */
	u8 link;
	/* Of a return address, less any authentication code. */
	u64 address_mask;
};

static const struct machine x86_64 = {
	.numbers = { 0, 3, 2, 1, 4, 5, 6, 7, FRAME_RETURN, [9 ... 15] = UNUSED, 8, 9, 10, 11, 12,
		     13, 14, 15 },
	.nr_sampled = 24,
	.word = 8,
	.sp = 7,
	.fp = 6,
	.address_mask = U64_MAX,
};

static const struct machine x86_32 = {
	.numbers = { 0, 3, 1, 2, 6, 7, 5, 4, FRAME_RETURN },
	.nr_sampled = 9,
	.word = 4,
	.sp = 4,
	.fp = 5,
	.address_mask = U32_MAX,
};

static const struct machine arm64 = {
	.numbers = { 0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 13, 14, 15,	      16,
		     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, FRAME_RETURN },
	.nr_sampled = 33,
	.word = 8,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.address_mask = (1ULL << 48) - 1,
};

/* A frame_rule, with its steps in the unwinder's pool. */
struct cached_rule {
	struct {
		struct object *object;
		u64 addr;
	} key;
	struct frame_step cfa;
	s32 cfa_addend;
	u32 first_step;
	u8 nr_steps;
	bool signal;
	/* The object has no rule here, and this one supposes a frame pointer. */
	bool guessed;
};

struct unwinder {
	const struct recording *recording;
	/* For 32-bit and for 64-bit samples, once the first has come. */
	const struct machine *narrow, *wide;
	TABLE(struct cached_rule) rules;
	VEC(struct frame_step) steps;
};

struct walk {
	const struct machine *machine;
	u64 registers[UNUSED + 1];
	/*
	 * The copy of the stack, the address that it began at, and the last offset of a word in it.
	 */
	const u8 *stack;
	u64 bottom, last;
	bool swapped;
};

struct unwinder *unwinder_new(const struct recording *recording)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->recording = recording;
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	table_free(&unwinder->rules);
	vec_free(&unwinder->steps);
	free(unwinder);
}

static const struct machine *machine_of(struct unwinder *unwinder, const struct sample *sample)
{
	if (unlikely(!unwinder->narrow && !unwinder->wide)) {
		/* An unfinished file does not say, and is most likely read where it was made. */
		const char *arch = unwinder->recording->host.arch ?: NATIVE_ARCH;

		if (!strcmp(arch, "x86_64") || (arch[0] == 'i' && strstr(arch, "86"))) {
			unwinder->narrow = &x86_32;
			unwinder->wide = &x86_64;
		} else if (!strcmp(arch, "aarch64") || !strcmp(arch, "arm64")) {
			unwinder->wide = &arm64;
		}
	}
	return sample->user_abi == PERF_SAMPLE_REGS_ABI_32 ? unwinder->narrow : unwinder->wide;
}

/* False when the sample lacks the program counter. */
static bool start_walk(struct walk *walk, const struct sample *sample)
{
	const struct machine *machine = walk->machine;
	u64 sampled = sample->event->attr.sample_regs_user & ((1ULL << machine->nr_sampled) - 1);
	const unaligned_u64 *value = sample->user_regs;

	for (; sampled; sampled &= sampled - 1)
		walk->registers[machine->numbers[__builtin_ctzll(sampled)]] = *value++;
	walk->bottom = walk->registers[machine->sp];
	if (sample->user_stack_size >= machine->word) {
		walk->stack = sample->user_stack;
		walk->last = sample->user_stack_size - machine->word;
	}
	return walk->registers[FRAME_RETURN];
}

/* Leaves @value alone when it needs a word that was not copied. */
static inline bool follow(const struct walk *walk, const struct frame_step *step, u64 *value)
{
	u64 addr = walk->registers[step->base] + step->offset, at = addr - walk->bottom;

	if (!step->load) {
		*value = addr;
		return true;
	}
	if (at > walk->last || !walk->stack)
		return false;
	if (likely(walk->machine->word == 8)) {
		addr = *(const unaligned_u64 *)(walk->stack + at);
		*value = unlikely(walk->swapped) ? bswap_64(addr) : addr;
	} else {
		addr = *(const unaligned_u32 *)(walk->stack + at);
		*value = unlikely(walk->swapped) ? bswap_32(addr) : addr;
	}
	return true;
}

static bool is_stub(struct object *object, u64 addr)
{
	const struct symbol *symbol =
		object->desc.kind == OBJECT_FILE ? object_symbol(object, addr) : NULL;

	return symbol && strstr(symbol->name, PLT_SUFFIX);
}

/* JIT code keeps a frame pointer. A PLT stub, which some linkers give no rule, has no frame. */
static void guess_rule(const struct machine *machine, struct object *object, u64 addr,
		       struct frame_rule *rule)
{
	int word = machine->word;

	*rule = (struct frame_rule){ .nr_steps = 1 };
	rule->steps[0] = (struct frame_step){ FRAME_RETURN, FRAME_CFA, true, -word };
	if (!is_stub(object, addr)) {
		rule->cfa = (struct frame_step){ FRAME_CFA, machine->fp, false, 2 * word };
		rule->steps[rule->nr_steps++] =
			(struct frame_step){ machine->fp, FRAME_CFA, true, -2 * word };
	} else if (machine->link) {
		rule->cfa = (struct frame_step){ FRAME_CFA, machine->sp, false, 0 };
		rule->steps[0] = (struct frame_step){ FRAME_RETURN, machine->link, false, 0 };
	} else {
		rule->cfa = (struct frame_step){ FRAME_CFA, machine->sp, false, word };
	}
}

static __noinline const struct cached_rule *
add_rule(struct unwinder *unwinder, const struct machine *machine, struct cached_rule cached)
{
	struct frame_rule rule;

	cached.guessed = !object_frame_rule(cached.key.object, cached.key.addr, &rule);
	if (cached.guessed)
		guess_rule(machine, cached.key.object, cached.key.addr, &rule);
	cached.cfa = rule.cfa;
	cached.cfa_addend = rule.cfa_addend;
	cached.signal = rule.signal;
	cached.first_step = unwinder->steps.len;
	vec_reserve(&unwinder->steps, rule.nr_steps);
	for (const struct frame_step *step = rule.steps; step < rule.steps + rule.nr_steps; step++)
		/* That the stack pointer becomes the CFA goes without saying. */
		if (step->target != machine->sp || step->base != FRAME_CFA || step->load ||
		    step->offset)
			vec_push(&unwinder->steps, *step);
	cached.nr_steps = unwinder->steps.len - cached.first_step;
	return memcpy(table_add(&unwinder->rules, &cached.key), &cached, sizeof(cached));
}

/* Moves the registers to the caller's frame. False at the root, or where the copy ends. */
static inline bool step_out(struct walk *walk, const struct cached_rule *rule,
			    const struct frame_step *steps)
{
	const struct machine *machine = walk->machine;
	u64 *registers = walk->registers, values[FRAME_REGISTERS + 1];
	u64 sp = registers[machine->sp], pc = registers[FRAME_RETURN];

	if (!rule->nr_steps || !follow(walk, &rule->cfa, &registers[FRAME_CFA]))
		return false;
	registers[FRAME_CFA] += rule->cfa_addend;
	if (!follow(walk, &steps[0], &values[0]))
		return false;
	/* A slot below the copy is one that an epilogue has popped: the register has its value. */
	for (int i = 1; i < rule->nr_steps; i++) {
		values[i] = registers[steps[i].target];
		follow(walk, &steps[i], &values[i]);
	}
	registers[machine->sp] = registers[FRAME_CFA];
	for (int i = 1; i < rule->nr_steps; i++)
		registers[steps[i].target] = values[i];
	registers[FRAME_RETURN] = values[0] & machine->address_mask;
	/* Only a signal may change stacks. Any other step must get somewhere. */
	return registers[FRAME_RETURN] &&
	       (rule->signal || registers[machine->sp] > sp ||
		(registers[machine->sp] == sp && registers[FRAME_RETURN] != pc));
}

size_t unwind_user(struct unwinder *unwinder, const struct maps *maps, const struct sample *sample,
		   u64 *ips, size_t limit, enum stack_cut *cut)
{
	struct walk walk = { .swapped = unwinder->recording->swapped };
	const struct cached_rule *rule = NULL;
	const struct map *map = NULL;
	size_t count = 0;

	*cut = CUT_NONE;
	walk.machine = sample->user_regs ? machine_of(unwinder, sample) : NULL;
	if (!walk.machine || !start_walk(&walk, sample))
		return 0;
	while (count < limit) {
		/* A return address may already be in the next function, but its call is not. */
		u64 ip = walk.registers[FRAME_RETURN] - (rule && !rule->signal);
		struct cached_rule wanted = {};

		if (!map || ip - map->start >= map->end - map->start)
			map = maps_find(maps, ip);
		if (map || !rule || !rule->guessed)
			ips[count++] = ip;
		if (!map)
			break;
		wanted.key.object = map->object;
		wanted.key.addr = ip + map->shift;
		rule = table_find(&unwinder->rules, &wanted.key);
		if (!rule)
			rule = add_rule(unwinder, walk.machine, wanted);
		if (!step_out(&walk, rule, unwinder->steps.items + rule->first_step))
			break;
	}
	if (!map || rule->guessed)
		*cut = CUT_NO_RULE;
	else if (rule->nr_steps && walk.registers[FRAME_RETURN])
		*cut = count == limit ? CUT_MAX_STACK : CUT_COPY;
	return count;
}
