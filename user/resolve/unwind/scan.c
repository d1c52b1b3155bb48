// SPDX-License-Identifier: GPL-2.0
/*
 * Getting out of a frame that has no rule. A stack is littered with the return addresses of calls
 * that are over, so a word counts only if the call before it may be of this very function, and the
 * frame that it would belong to unwinds in its turn.
 */
#include "resolve/elf/demangle.h"
#include "resolve/elf/prologue.h"
#include "resolve/unwind/walk.h"

#define MAX_SCANNED_WORDS 1024
/* How many of the words beneath a return address may be registers that the callee has pushed. */
#define MAX_PUSHED 6
/* Generated code that is no longer than this only passes a call on, and may well have no frame. */
#define MAX_TRAMPOLINE 32
/* How far past its start an address is taken to be in a function that has no symbol. */
#define MAX_NAMELESS (32 << 10)
#define EPILOGUE_SIZE 24

/* Whether the frame above a candidate bears it out. */
enum confirmation {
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

static enum confirmation look_ahead(const struct walk *caller, const struct map *map)
{
	const struct cached_rule rule = *walk_rule(caller, map);
	const struct map *next_map;
	struct walk next = *caller;
	enum step step = walk_step(&next, &rule);
	enum evidence evidence = NO_CALL;

	if (!rule.nr_steps)
		return rule.guessed ? UNTESTED : CONFIRMED;
	next_map = step == STEP_TAKEN ? code_at(&next) : NULL;
	if (next_map)
		evidence = rule.signal || walk_rule(&next, next_map)->signal ?
				   THE_CALL :
				   weigh(caller, map, &next, next_map);
	if (evidence >= (rule.guessed ? THE_CALL : SOME_CALL))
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

/* Whether a word of the stack below @end may be a return address. */
static bool has_return_below(const struct walk *walk, u64 end)
{
	u64 slot = walk->registers[walk->machine->sp], word;

	if (end - slot > MAX_SCANNED_WORDS * walk->machine->word)
		return true;
	for (; slot < end && walk_load(walk, slot, &word); slot += walk->machine->word) {
		const struct map *map = maps_find(walk->maps, word - 1);
		struct call_site site;

		if (map && map->executable &&
		    (!object_call_before(map->object, word + map->shift, &site) || site.kind))
			return true;
	}
	return slot < end;
}

/* Steps by a guessed @rule, if the code bears that out. Else leaves @caller in any state. */
static bool try_rule(const struct walk *walk, const struct map *map, struct cached_rule rule,
		     struct walk *caller)
{
	const struct map *caller_map;
	enum evidence evidence;

	*caller = *walk;
	caller_map = walk_step(caller, &rule) == STEP_TAKEN ? code_at(caller) : NULL;
	if (!caller_map)
		return false;
	if (walk->machine->link && rule.cfa.base == walk->machine->fp)
		settle_sp(caller, caller_map);
	evidence = weigh(walk, map, caller, caller_map);
	if (evidence >= SOME_CALL)
		return true;
	/* A tail call or a signal explains a lack of evidence, but so does a frame that is skipped. */
	if (!rule.supposed)
		return look_ahead(caller, caller_map) == CONFIRMED;
	/* Where calls push their return address, a skipped frame leaves that on the stack. */
	return evidence == OTHER_CALL && !walk->machine->link &&
	       !has_return_below(walk, caller->return_slot);
}

/* The callee may have pushed its caller's frame pointer, and used the register for other things. */
static enum confirmation look_ahead_with_pushed(struct walk *caller, const struct map *map)
{
	const struct machine *machine = caller->machine;
	enum confirmation confirmation = look_ahead(caller, map);
	struct walk tried = *caller;

	if (confirmation == CONFIRMED || walk_rule(caller, map)->cfa.base != machine->fp)
		return confirmation;
	for (u64 i = 2; i < 2 + MAX_PUSHED; i++) {
		if (walk_load(caller, caller->registers[machine->sp] - i * machine->word,
			      &tried.registers[machine->fp]) &&
		    look_ahead(&tried, map) == CONFIRMED) {
			*caller = tried;
			return CONFIRMED;
		}
	}
	return confirmation;
}

/*
 * A direct call shows where a function with no symbol would begin, and so which prologue it has
 * run. True if that frame ends just where @caller's begins, whose frame pointer is then restored.
 */
static bool frame_fits(const struct walk *walk, const struct map *map, u64 start,
		       struct walk *caller)
{
	u64 pc = walk->registers[FRAME_RETURN] + map->shift, cfa;
	struct symbol function = { start, pc + EPILOGUE_SIZE, NULL };
	struct symbol_code code;
	struct frame_rule rule;

	if (pc - start >= MAX_NAMELESS || !symbol_code(map->object, &function, &code) ||
	    !prologue_rule(code.machine, code.bytes, code.size, pc - start, &rule))
		return false;
	cfa = walk->registers[rule.cfa.base] + rule.cfa.offset;
	if (cfa != caller->registers[walk->machine->sp])
		return false;
	if (rule.nr_steps > 1)
		walk_load(walk, cfa + rule.steps[1].offset, &caller->registers[walk->machine->fp]);
	return true;
}

enum word_verdict {
	REJECTED,
	/* The word may be the return address, but nothing shows that it is. */
	PLAUSIBLE,
	ACCEPTED,
};

/* Tries @word as the return address, with the caller's stack pointer at @sp. */
static enum word_verdict try_word(struct walk *walk, const struct map *map, u64 word, u64 sp,
				  enum evidence least)
{
	struct walk caller = *walk;
	const struct map *caller_map;
	enum evidence evidence;
	enum confirmation confirmation;
	struct call_site site;

	caller.registers[FRAME_RETURN] = word;
	caller.registers[walk->machine->sp] = sp;
	caller.returned = true;
	caller_map = code_at(&caller);
	if (!caller_map)
		return REJECTED;
	if (!object_call_before(caller_map->object, word + caller_map->shift, &site))
		return PLAUSIBLE;
	evidence = weigh(walk, map, &caller, caller_map);
	if (evidence == NO_CALL)
		return REJECTED;
	if (evidence == SOME_CALL && site.kind == CALL_DIRECT &&
	    caller_map->object == map->object &&
	    frame_fits(walk, map, word + site.distance + map->shift, &caller))
		evidence = THE_CALL;
	confirmation = look_ahead_with_pushed(&caller, caller_map);
	if (confirmation == REFUTED || (evidence == OTHER_CALL && confirmation != CONFIRMED))
		return REJECTED;
	if (evidence < least || (evidence != THE_CALL && confirmation != CONFIRMED))
		return PLAUSIBLE;
	*walk = caller;
	return ACCEPTED;
}

static u64 scan_end(const struct walk *walk, u64 words)
{
	return walk->registers[walk->machine->sp] + words * walk->machine->word;
}

/* Tries the words from the stack pointer up to @end. */
static bool scan(struct walk *walk, const struct map *map, u64 end, enum evidence least)
{
	u64 slot = walk->registers[walk->machine->sp], word;

	for (; slot < end && walk_load(walk, slot, &word); slot += walk->machine->word) {
		enum word_verdict verdict = REJECTED;

		word = walk_strip(walk, word);
		if (maps_find(walk->maps, word - 1))
			verdict = try_word(walk, map, word, slot + walk->machine->word, least);
		if (verdict == ACCEPTED)
			return true;
		/* If that was the true one, what lies beyond is of the callers' callers. */
		if (verdict == PLAUSIBLE)
			least = THE_CALL;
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
	return try_word(walk, map, link, walk->registers[machine->sp], SOME_CALL) == ACCEPTED;
}

/* A frame pointer that the function has left alone is its caller's, so nearer words go first. */
static bool try_frame_pointer(struct walk *walk, const struct map *map)
{
	struct walk caller;

	if (!try_rule(walk, map, walk->unwinder->fp_rules[walk->machine->word == 8], &caller))
		return false;
	if (map->object->desc.kind == OBJECT_JIT ||
	    !scan(walk, map, min(caller.return_slot, scan_end(walk, MAX_SCANNED_WORDS)), THE_CALL))
		*walk = caller;
	return true;
}

bool walk_guessed_rule(struct walk *walk, const struct map *map)
{
	const struct cached_rule rule = *walk_rule(walk, map);
	struct walk caller;

	if (!rule.guessed || rule.supposed || !try_rule(walk, map, rule, &caller))
		return false;
	*walk = caller;
	return true;
}

bool walk_guess(struct walk *walk, const struct map *map)
{
	const struct symbol *symbol = object_symbol(map->object, walk_ip(walk) + map->shift);
	bool generated = map->object->desc.kind == OBJECT_JIT;

	if (walk->machine->link && !walk->returned && try_link_register(walk, map))
		return true;
	if (walk_guessed_rule(walk, map))
		return true;
	if ((generated ? symbol && symbol->end - symbol->start <= MAX_TRAMPOLINE : !symbol) &&
	    scan(walk, map, scan_end(walk, 2), SOME_CALL))
		return true;
	if (try_frame_pointer(walk, map))
		return true;
	/* Beyond a Java frame lie more of them, and the first word that can be checked is far up. */
	return scan(walk, map,
		    scan_end(walk, generated && maps_have_jvm(walk->maps) ? 1 : MAX_SCANNED_WORDS),
		    SOME_CALL);
}
