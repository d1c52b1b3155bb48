// SPDX-License-Identifier: GPL-2.0
/* An unwinder's cache of rules, with a guess for each address that has none. */
#include "resolve/elf/demangle.h"
#include "resolve/elf/prologue.h"
#include "resolve/unwind/walk.h"

static void guess_no_frame(const struct machine *machine, struct frame_rule *rule)
{
	int pushed = machine->link ? 0 : machine->word;

	rule->cfa = (struct frame_step){ FRAME_CFA, machine->sp, false, pushed };
	rule_add_step(rule, FRAME_RETURN, machine->link ?: FRAME_CFA, pushed, -pushed);
}

/* Returns false if there is nothing to go by. */
static bool guess_rule(const struct machine *machine, struct object *object, u64 addr,
		       bool returned, struct frame_rule *rule)
{
	const struct symbol *symbol = object_symbol(object, addr);
	struct symbol_code code;

	/* Some runtimes' tables are wrong, so they are checked as a guess is. */
	if (jit_frame_rule(object, machine->elf_machine, addr, rule) && rule->nr_steps)
		return true;
	*rule = (struct frame_rule){};
	if (object->desc.kind == OBJECT_FILE && object_startup(object, addr) == STARTUP_ROOT)
		return true;
	/* Some linkers give a PLT stub no rule. */
	if (symbol && (symbol->start == addr || strstr(symbol->name, PLT_SUFFIX))) {
		guess_no_frame(machine, rule);
		return true;
	}
	return symbol && symbol_code(object, symbol, &code) &&
	       prologue_rule(machine->elf_machine, code.bytes, code.size,
			     addr + returned - symbol->start, rule);
}

static struct frame_step pooled(struct frame_step step, size_t code_start)
{
	if (step.base == FRAME_EXPRESSION)
		step.offset += (s32)code_start;
	return step;
}

static struct cached_rule pool_rule(struct unwinder *unwinder, const struct machine *machine,
				    const struct frame_rule *rule)
{
	struct cached_rule cached = { .cfa = pooled(rule->cfa, unwinder->code.len),
				      .cfa_addend = rule->cfa_addend,
				      .first_step = unwinder->steps.len,
				      .signal = rule->signal,
				      .switches = rule->switches };

	vec_reserve(&unwinder->steps, rule->nr_steps);
	for (const struct frame_step *step = rule->steps; step < rule->steps + rule->nr_steps;
	     step++)
		/* That the stack pointer becomes the CFA goes without saying. */
		if (step->target != machine->sp || step->base != FRAME_CFA || step->load ||
		    step->offset)
			vec_push(&unwinder->steps, pooled(*step, unwinder->code.len));
	buffer_add(&unwinder->code, rule->code, rule->code_size);
	cached.nr_steps = unwinder->steps.len - cached.first_step;
	return cached;
}

static void add_fp_rule(struct unwinder *unwinder, const struct machine *machine)
{
	struct frame_rule rule = { .cfa = { FRAME_CFA, machine->fp, false, 2 * machine->word } };
	struct cached_rule *cached = &unwinder->fp_rules[machine->word == 8];

	rule_add_step(&rule, FRAME_RETURN, FRAME_CFA, true, -machine->word);
	rule_add_step(&rule, machine->fp, FRAME_CFA, true, -2 * machine->word);
	*cached = pool_rule(unwinder, machine, &rule);
	cached->guessed = cached->supposed = true;
}

struct unwinder *unwinder_new(const struct recording *recording)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->recording = recording;
	machines_choose(unwinder);
	if (unwinder->narrow)
		add_fp_rule(unwinder, unwinder->narrow);
	if (unwinder->wide)
		add_fp_rule(unwinder, unwinder->wide);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	table_free(&unwinder->rules);
	table_free(&unwinder->calls);
	table_free(&unwinder->ends);
	vec_free(&unwinder->steps);
	vec_free(&unwinder->code);
	free(unwinder->answers.entries);
	free(unwinder);
}

const struct cached_rule *rule_add(struct unwinder *unwinder, const struct machine *machine,
				   struct object *object, u64 addr, bool returned)
{
	struct cached_rule cached = unwinder->fp_rules[machine->word == 8];
	struct frame_rule rule;
	bool exact = object_frame_rule(object, addr, &rule);

	if (exact || guess_rule(machine, object, addr, returned, &rule)) {
		cached = pool_rule(unwinder, machine, &rule);
		cached.guessed = !exact;
	}
	cached.key.object = object;
	cached.key.addr = addr;
	return memcpy(table_add(&unwinder->rules, &cached.key), &cached, sizeof(cached));
}

bool rule_keeps_fp(const struct unwinder *unwinder, const struct machine *machine,
		   const struct cached_rule *rule)
{
	const struct frame_step *steps = unwinder->steps.items + rule->first_step;

	if (rule->cfa.base == machine->fp)
		return true;
	/* On arm64 the CFA stays with the stack pointer. A realigned x86 frame uses expressions. */
	for (int i = 1; i < rule->nr_steps && !rule->signal; i++)
		if (steps[i].target == machine->fp &&
		    (machine->link || steps[i].base == FRAME_EXPRESSION))
			return true;
	return object_is_go(rule->key.object);
}
