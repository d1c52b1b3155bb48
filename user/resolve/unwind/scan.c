// SPDX-License-Identifier: GPL-2.0
/*
 * Getting out of a frame that has no rule. A stack is littered with the return addresses of calls
 * that are over, so a word counts only if the call before it may be of this very function, and the
 * frame that it would belong to unwinds in its turn.
 */
#include "resolve/elf/demangle.h"
#include "resolve/unwind/walk.h"

#define MAX_SCANNED_WORDS 1024
/* How many of the words beneath a return address may be registers that the callee has pushed. */
#define MAX_PUSHED 6
/* Generated code that is no longer than this only passes a call on, and may well have no frame. */
#define MAX_TRAMPOLINE 32
/* How far past its start an address is taken to be in a function that has no symbol. */
#define MAX_NAMELESS (32 << 10)

/* Whether the frame above a candidate bears it out. */
enum outlook {
	REFUTED,
	UNTESTED,
	CONFIRMED,
};

static bool is_stub_of(const struct symbol *stub, const struct symbol *function)
{
	size_t len = strcspn(stub->name, "@");

	return function && len == strcspn(function->name, "@") &&
	       !strncmp(stub->name, function->name, len);
}

/* Of a direct call of @target, which is in the caller's object. */
static enum evidence weigh_direct(const struct known_call *call, u64 target)
{
	const struct symbol *function = object_symbol(call->key.callee, call->key.pc);
	const struct symbol *called = object_symbol(call->key.caller, target);
	bool same_object = call->key.caller == call->key.callee;
	struct symbol_code code;
	struct frame_rule rule;

	if (called && called == function)
		return THE_CALL;
	if (called && strstr(called->name, PLT_SUFFIX))
		return is_stub_of(called, function) ? THE_CALL :
		       same_object && function	    ? OTHER_CALL :
						      SOME_CALL;
	if (!called) {
		/* A function has rules for all of its code, or for none. */
		bool alike = object_frame_rule(call->key.caller, target, &rule) ==
			     object_frame_rule(call->key.callee, call->key.pc, &rule);

		return !function && same_object && alike && call->key.pc - target < MAX_NAMELESS ?
			       SOME_CALL :
			       OTHER_CALL;
	}
	if (!symbol_code(call->key.caller, called, &code))
		return OTHER_CALL;
	if (same_object && function &&
	    code_jumps_to(code.machine, code.bytes, code.size,
			  (s64)(function->start - called->start)))
		return THE_CALL;
	return code_jumps_indirectly(code.machine, code.bytes, code.size) && code.size < 64 ?
		       SOME_CALL :
		       OTHER_CALL;
}

/* How far the code shows that @caller's program counter is where @callee, in @map, returns to. */
static enum evidence weigh(const struct walk *callee, const struct map *map,
			   const struct walk *caller, const struct map *caller_map)
{
	struct known_call sought = {
		.key = { caller_map->object, map->object,
			 caller->registers[FRAME_RETURN] + caller_map->shift,
			 walk_ip(callee) + map->shift },
	};
	struct known_call *known = table_find(&callee->unwinder->calls, &sought.key);
	struct call_site site;

	if (known)
		return known->evidence;
	known = table_add(&callee->unwinder->calls, &sought.key);
	/* Generated code is not at hand, nor is a file that has been deleted. */
	if (!object_call_before(caller_map->object, sought.key.returns_to, &site) ||
	    site.kind == CALL_INDIRECT)
		known->evidence = SOME_CALL;
	else if (site.kind == CALL_DIRECT)
		known->evidence = weigh_direct(known, sought.key.returns_to + site.distance);
	return known->evidence;
}

static const struct map *code_at(const struct walk *walk)
{
	const struct map *map = maps_find(walk->maps, walk_ip(walk));

	return map && map->executable ? map : NULL;
}

static enum outlook look_ahead(const struct walk *caller, const struct map *map)
{
	const struct cached_rule rule = *walk_rule(caller, map);
	const struct map *next_map;
	struct walk next = *caller;
	enum step step = walk_step(&next, &rule);
	enum evidence evidence = NO_CALL;

	if (!rule.nr_steps)
		return CONFIRMED;
	next_map = step == STEP_TAKEN ? code_at(&next) : NULL;
	if (next_map)
		evidence = rule.signal || walk_rule(&next, next_map)->signal ?
				   THE_CALL :
				   weigh(caller, map, &next, next_map);
	if (evidence >= SOME_CALL)
		return CONFIRMED;
	return rule.guessed || evidence == OTHER_CALL ||
			       (step == STEP_UNREAD && rule.cfa.base == caller->machine->sp) ?
		       UNTESTED :
		       REFUTED;
}

/* A frame pointer does not say where an arm64 frame ends, but the caller's own says where it is. */
static void settle_sp(struct walk *caller, const struct map *map)
{
	const struct machine *machine = caller->machine;
	const struct cached_rule *rule = walk_rule(caller, map);
	const struct frame_step *steps = caller->unwinder->steps.items + rule->first_step;

	for (int i = 1; i < rule->nr_steps && rule->cfa.base == machine->sp; i++)
		if (steps[i].target == machine->fp && steps[i].base == FRAME_CFA)
			caller->registers[machine->sp] =
				caller->registers[machine->fp] - steps[i].offset - rule->cfa.offset;
}

/* The guess is from the function's prologue, or else supposes a frame pointer. */
static bool try_guess(struct walk *walk, const struct map *map)
{
	const struct cached_rule rule = *walk_rule(walk, map);
	const struct map *caller_map;
	struct walk caller = *walk;

	if (!rule.guessed || walk_step(&caller, &rule) != STEP_TAKEN)
		return false;
	caller_map = code_at(&caller);
	if (!caller_map)
		return false;
	if (walk->machine->link && rule.cfa.base == walk->machine->fp)
		settle_sp(&caller, caller_map);
	if (weigh(walk, map, &caller, caller_map) < SOME_CALL &&
	    look_ahead(&caller, caller_map) != CONFIRMED)
		return false;
	*walk = caller;
	return true;
}

/* The callee may have pushed its caller's frame pointer, and used the register for other things. */
static enum outlook look_ahead_with_pushed(struct walk *caller, const struct map *map)
{
	const struct machine *machine = caller->machine;
	enum outlook outlook = look_ahead(caller, map);
	struct walk tried = *caller;

	if (outlook == CONFIRMED || walk_rule(caller, map)->cfa.base != machine->fp)
		return outlook;
	for (u64 i = 2; i < 2 + MAX_PUSHED; i++) {
		if (walk_load(caller, caller->registers[machine->sp] - i * machine->word,
			      &tried.registers[machine->fp]) &&
		    look_ahead(&tried, map) == CONFIRMED) {
			*caller = tried;
			return CONFIRMED;
		}
	}
	return outlook;
}

/* Tries @word as the return address, with the caller's stack pointer at @sp. */
static bool try_word(struct walk *walk, const struct map *map, u64 word, u64 sp)
{
	struct walk caller = *walk;
	const struct map *caller_map;
	enum evidence evidence;
	struct call_site site;

	caller.registers[FRAME_RETURN] = word;
	caller.registers[walk->machine->sp] = sp;
	caller.returned = true;
	caller_map = code_at(&caller);
	evidence = caller_map ? weigh(walk, map, &caller, caller_map) : NO_CALL;
	if (evidence < SOME_CALL || look_ahead_with_pushed(&caller, caller_map) <
					    (evidence == THE_CALL ? UNTESTED : CONFIRMED))
		return false;
	/* Where there is no code to look at, any word would pass for a return address. */
	if (evidence != THE_CALL &&
	    !object_call_before(caller_map->object, word + caller_map->shift, &site))
		return false;
	*walk = caller;
	return true;
}

static bool scan(struct walk *walk, const struct map *map, size_t words)
{
	u64 slot = walk->registers[walk->machine->sp], word;

	for (; words-- && walk_load(walk, slot, &word); slot += walk->machine->word) {
		const struct map *found;

		word = walk_strip(walk, word);
		found = maps_find(walk->maps, word - 1);
		/* This may be the true one, and cannot be checked. What lies beyond is no caller. */
		if (found && found->object->desc.kind == OBJECT_JIT)
			return false;
		if (found && try_word(walk, map, word, slot + walk->machine->word))
			return true;
	}
	return false;
}

static bool try_link_register(struct walk *walk, const struct map *map)
{
	const struct machine *machine = walk->machine;
	u64 link = walk_strip(walk, walk->registers[machine->link]);
	const struct symbol *symbol = object_symbol(map->object, walk_ip(walk) + map->shift);
	u64 saved;

	/* After a call of its own, or once it has a frame record, a function has no use for it. */
	if ((symbol && link + map->shift - symbol->start <= symbol->end - symbol->start) ||
	    (walk_load(walk, walk->registers[machine->fp] + machine->word, &saved) &&
	     walk_strip(walk, saved) == link))
		return false;
	return try_word(walk, map, link, walk->registers[machine->sp]);
}

bool walk_guess(struct walk *walk, const struct map *map)
{
	bool generated = map->object->desc.kind == OBJECT_JIT;
	const struct symbol *symbol = object_symbol(map->object, walk_ip(walk) + map->shift);

	if (walk->machine->link && !walk->returned && try_link_register(walk, map))
		return true;
	/* Code that leaves the frame pointer alone would have its caller skipped by following it. */
	if ((generated ? symbol && symbol->end - symbol->start <= MAX_TRAMPOLINE : !symbol) &&
	    scan(walk, map, 2))
		return true;
	if (try_guess(walk, map))
		return true;
	return !(generated && maps_have_jvm(walk->maps)) && scan(walk, map, MAX_SCANNED_WORDS);
}
