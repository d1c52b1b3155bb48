// SPDX-License-Identifier: GPL-2.0
/* The chain that the kernel makes by following frame pointers: what it adds, lacks and ends in. */
#include "resolve/unwind/walk.h"

#define ANSWER_BITS 16

static const struct cached_rule *rule_at(struct unwinder *unwinder, const struct machine *machine,
					 struct object *object, u64 addr)
{
	struct cached_rule wanted = { .key = { object, addr } };

	return table_find(&unwinder->rules, &wanted.key) ?:
		       rule_add(unwinder, machine, object, addr, true);
}

/*
 * The place in @recorded of the walk's caller, or 0. The copy shows where the kernel found each
 * word, and the one wanted is from the walk's own return slot. After a change of stacks there is no
 * such slot, and it is the first from outside the frames that have been unwound.
 */
static size_t find_caller(const struct walk *walk, u64 fp, struct fp_chain recorded)
{
	u64 unwound = walk->registers[walk->machine->sp] - walk->bottom;

	for (size_t i = 1; i < recorded.len; i++) {
		u64 slot = fp + walk->machine->word;

		if (walk->return_slot ? slot == walk->return_slot : slot - walk->bottom >= unwound)
			return i;
		if (!walk_load(walk, fp, &fp))
			break;
	}
	return 0;
}

/* Adds the callers that @recorded has beyond the walk, and clears the cut if they reach the root. */
void join_fp_chain(const struct walk *walk, u64 first_fp, struct fp_chain recorded,
		   struct unwound *out)
{
	for (size_t i = find_caller(walk, first_fp, recorded); i && i < recorded.len; i++) {
		u64 ip = walk_strip(walk, recorded.words[i]) - 1;
		const struct map *map = maps_find(walk->maps, ip);
		const struct cached_rule *rule;

		if (!map || !map->executable)
			return;
		if (out->len == out->limit) {
			out->cut = CUT_MAX_STACK;
			return;
		}
		out->ips[out->len++] = ip;
		rule = rule_at(walk->unwinder, walk->machine, map->object, ip + map->shift);
		/* The next word would be from further up than this function's caller. */
		if (!rule->nr_steps || !rule_keeps_fp(walk->unwinder, walk->machine, rule) ||
		    i + 1 == recorded.len) {
			if (unwind_chain_end(walk->unwinder, map, ip + 1) == END_ROOT)
				out->cut = CUT_NONE;
			return;
		}
	}
}

u64 unwind_link_register(struct unwinder *unwinder, const struct maps *maps,
			 const struct sample *sample, struct fp_chain recorded)
{
	const struct cached_rule *rule;
	const struct map *map;
	struct walk walk;
	u64 link;

	if (!recorded.len || !walk_start(&walk, unwinder, maps, sample) || !walk.machine->link)
		return 0;
	link = walk_strip(&walk, walk.registers[walk.machine->link]);
	walk.registers[FRAME_RETURN] = recorded.words[0];
	map = maps_find(maps, recorded.words[0]);
	/* A rule may lag a few instructions behind the prologue that it describes. */
	if (!map || (recorded.len > 1 && recorded.words[1] == link))
		return 0;
	rule = walk_rule(&walk, map);
	return rule->nr_steps && !unwinder->steps.items[rule->first_step].load ? link : 0;
}

/* Moves @walk out of a function that has set up no frame, and else sets @out->joined if it has one. */
static bool leave_frameless(struct walk *walk, const struct map *map, u64 first_fp,
			    struct hidden_callers *out)
{
	const struct cached_rule *rule;
	bool left;

	out->joined = walk->registers[walk->machine->fp] == first_fp;
	if (map->object->desc.kind == OBJECT_JIT)
		return false;
	rule = walk_rule(walk, map);
	/* Go's rules do not tell where the frame is set up, but the place of the return address does. */
	if (rule->switches ||
	    (rule_keeps_fp(walk->unwinder, walk->machine, rule) && !object_is_go(map->object)))
		return false;
	if (rule->guessed)
		left = walk_guessed_rule(walk, map);
	else
		left = !rule->signal && walk_step(walk, rule) == STEP_TAKEN;
	out->joined = walk->return_slot == first_fp + walk->machine->word;
	return left && !out->joined;
}

void unwind_stack_top(struct unwinder *unwinder, const struct maps *maps,
		      const struct sample *sample, const struct map *map, u64 pc,
		      struct hidden_callers *out)
{
	struct walk walk;
	u64 first_fp;

	out->len = 0;
	out->joined = false;
	if (!map->executable || !walk_start(&walk, unwinder, maps, sample))
		return;
	walk.registers[FRAME_RETURN] = pc;
	first_fp = walk.registers[walk.machine->fp];
	while (out->len < out->limit && leave_frameless(&walk, map, first_fp, out)) {
		if (walk_ip(&walk) - map->start >= map->end - map->start)
			map = maps_find(maps, walk_ip(&walk));
		if (!map || !map->executable)
			return;
		out->words[out->len++] = walk.registers[FRAME_RETURN];
	}
}

const struct offset_cache *unwinder_answers(struct unwinder *unwinder)
{
	if (unlikely(!unwinder->answers.entries))
		unwinder->answers = offset_cache_new(ANSWER_BITS);
	return &unwinder->answers;
}

static inline const struct offset_entry *find_answer(struct unwinder *unwinder, u64 key)
{
	const struct offset_cache *answers = unwinder_answers(unwinder);

	return offset_match(offset_set(answers, key), key) ?:
		       offset_match(offset_other_set(answers, key), key);
}

static const struct offset_entry *keep_answer(struct unwinder *unwinder, u64 key, u32 id, u32 row)
{
	return offset_keep(offset_other_set(&unwinder->answers, key),
			   (struct offset_entry){ .id = id, .row = row }, key, 0, 1);
}

static const struct machine *machine_of(const struct unwinder *unwinder, struct object *object)
{
	const struct machine *wide = unwinder->wide;

	return wide && !wide->link && object_is_32_bit(object) ? unwinder->narrow : wide;
}

static enum chain_end frame_at(struct unwinder *unwinder, struct object *object, u64 addr)
{
	const struct machine *machine = machine_of(unwinder, object);
	const struct cached_rule *rule = machine ? rule_at(unwinder, machine, object, addr) : NULL;

	if (!rule || rule->guessed)
		return END_UNKNOWN;
	if (!rule->nr_steps)
		return END_ROOT;
	return rule_keeps_fp(unwinder, machine, rule) ? END_KEEPS_FP : END_LACKS_FP;
}

static enum chain_end frame_of_function(struct unwinder *unwinder, struct object *object, u64 start,
					u64 end)
{
	enum chain_end first = frame_at(unwinder, object, function_body(start, end, 0));

	for (int guess = 1; first == END_LACKS_FP && guess < NR_BODY_GUESSES; guess++) {
		if (frame_at(unwinder, object, function_body(start, end, guess)) == END_KEEPS_FP)
			return END_KEEPS_FP;
	}
	return first;
}

static __noinline const struct offset_entry *judge_callee(struct unwinder *unwinder, u64 key,
							  struct object *object, u64 returns_to)
{
	const struct symbol *callee = NULL;
	s32 distance;

	if (object_direct_call(object, returns_to, &distance))
		callee = object_symbol(object, returns_to + distance);
	if (!callee || callee->start != returns_to + distance ||
	    frame_of_function(unwinder, object, callee->start, callee->end) != END_KEEPS_FP)
		return keep_answer(unwinder, key, 0, 0);
	return keep_answer(unwinder, key, distance, callee->end - callee->start);
}

/* Go keeps a frame pointer, but not in a leaf with no variables, nor at any function's two ends. */
static enum chain_end frame_at_instruction(struct unwinder *unwinder, struct object *object,
					   u64 addr)
{
	const struct machine *machine = machine_of(unwinder, object);
	enum chain_end end = frame_at(unwinder, object, addr);
	const struct cached_rule *rule;

	if (end != END_KEEPS_FP || machine->link)
		return end;
	rule = rule_at(unwinder, machine, object, addr);
	return rule->cfa.base == machine->sp && rule->cfa.offset == machine->word ? END_LACKS_FP :
										    end;
}

static bool has_no_frame(struct unwinder *unwinder, const struct map *map, u64 pc)
{
	u64 key = offset_key(map, ASK_FRAME, pc);

	return (find_answer(unwinder, key) ?:
					     keep_answer(unwinder, key,
							 frame_at_instruction(unwinder, map->object, pc + map->shift),
							 0))
		       ->id == END_LACKS_FP;
}

u64 unwind_hidden_caller(struct unwinder *unwinder, const struct map *map, u64 pc,
			 const struct map *outer, u64 returns_to)
{
	u64 key = offset_key(outer, ASK_CALLEE, returns_to);
	const struct offset_entry *callee =
		find_answer(unwinder, key) ?:
			judge_callee(unwinder, key, outer->object, returns_to + outer->shift);
	u64 start = returns_to + (s32)callee->id;

	/* Which of its calls it is in cannot be told, so its first byte stands for them all. */
	return is_beyond_callee(callee, pc, returns_to) && has_no_frame(unwinder, map, pc) ?
		       start + 1 :
		       0;
}

static enum chain_end judge(struct unwinder *unwinder, struct object *object, u64 start, u64 end)
{
	enum startup startup = object_startup(object, function_body(start, end, 0));

	if (startup >= STARTUP_CODE)
		return END_ROOT;
	return startup == STARTUP_UNKNOWN ? END_UNKNOWN :
					    frame_of_function(unwinder, object, start, end);
}

static __noinline const struct offset_entry *judge_function(struct unwinder *unwinder,
							    const struct map *map, u64 ip)
{
	u64 key = offset_key(map, ASK_END, ip), addr = ip + map->shift, start, end;
	struct offset_entry *set = offset_other_set(&unwinder->answers, key);
	struct known_end sought = { .key.object = map->object }, *known;

	object_function(map->object, addr, &start, &end);
	sought.key.addr = start;
	known = table_add(&unwinder->ends, &sought.key);
	if (!known->end)
		known->end = judge(unwinder, map->object, start, end);
	return offset_keep(set, (struct offset_entry){ .id = known->end }, key, addr - start,
			   end - addr);
}

enum chain_end unwind_chain_end(struct unwinder *unwinder, const struct map *map, u64 ip)
{
	u64 key = offset_key(map, ASK_END, ip - 1);

	if (!map->executable)
		return END_UNMAPPED;
	if (map->object->desc.kind == OBJECT_JIT)
		return END_JIT;
	return (find_answer(unwinder, key) ?: judge_function(unwinder, map, ip - 1))->id;
}
