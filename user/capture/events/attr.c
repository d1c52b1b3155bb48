// SPDX-License-Identifier: GPL-2.0
#include "capture/events/attr.h"

#include <time.h>

#include "capture/options/system.h"
#include "resolve/unwind/unwind.h"

#define DEFAULT_FREQUENCY 4000
#define DEFAULT_STACK_SIZE 8192
/* A smaller ring would lose samples if each had the top of the stack. */
#define LEAST_PAGES_FOR_STACKS 16
/* The kernel fires a clock's timer no more often than this, whatever period it reports. */
#define LEAST_CLOCK_PERIOD 10000ULL

#if defined(__x86_64__)
/* The general registers, the flags, CS and SS. */
#define USER_REGISTERS 0xff0fffULL
#define LINK_REGISTER 0
#elif defined(__aarch64__)
/* X0 to X30, SP and PC. */
#define USER_REGISTERS ((1ULL << 33) - 1)
/* X30 holds the caller of a function that has no frame of its own. */
#define LINK_REGISTER (1ULL << 30)
#else
#define USER_REGISTERS 0
#define LINK_REGISTER 0
#endif

bool modifiers_take_letters(const char *letters, struct modifiers *modifiers)
{
	if (!*letters || letters[strspn(letters, "ukhpP")])
		return false;
	for (; *letters; letters++) {
		modifiers->user |= *letters == 'u';
		modifiers->kernel |= *letters == 'k';
		modifiers->hypervisor |= *letters == 'h';
		modifiers->precise += *letters == 'p';
		modifiers->precise_max |= *letters == 'P';
	}
	return true;
}

static int take_call_graph(const char *value, struct modifiers *modifiers, struct error *err)
{
	static const char *const modes[] = {
		[CALL_GRAPH_NONE] = "no", [CALL_GRAPH_FP] = "fp", [CALL_GRAPH_DWARF] = "dwarf"
	};

	for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
		if (strcmp(value, modes[mode]) != 0 ||
		    (mode == CALL_GRAPH_DWARF && !USER_REGISTERS))
			continue;
		modifiers->has_call_graph = true;
		modifiers->call_graph = mode;
		return 0;
	}
	return error_set(err, EUSAGE, "the term call-graph takes fp%s or no, not '%s'",
			 USER_REGISTERS ? ", dwarf" : "", value);
}

int modifiers_take_term(const char *name, const char *value, struct modifiers *modifiers,
			struct error *err)
{
	u64 size = 0;
	int ret;

	if (!strcmp(name, "period"))
		return parse_u64(name, value, 1, U64_MAX / 2, &modifiers->period, err) ?: 1;
	if (!strcmp(name, "freq"))
		return parse_u64(name, value, 1, U64_MAX / 2, &modifiers->frequency, err) ?: 1;
	if (!strcmp(name, "call-graph"))
		return take_call_graph(value, modifiers, err) ?: 1;
	if (strcmp(name, "stack-size") != 0)
		return 0;
	ret = parse_u64(name, value, 8, MAX_STACK_SIZE, &size, err);
	modifiers->stack_size = ALIGN(size, 8);
	return ret ?: 1;
}

/* @terms is what follows the first slash. */
static int take_terms(char *terms, struct modifiers *modifiers, struct error *err)
{
	char *rest = strchr(terms, '/'), *term;
	int ret = 1;

	if (!rest || (rest[1] && !modifiers_take_letters(rest + 1 + (rest[1] == ':'), modifiers)))
		return error_set(
			err, EUSAGE,
			"-e takes terms as NAME/TERM=VALUE,.../ and then any modifiers, not '/%s'",
			terms);
	*rest = 0;
	while (ret > 0 && (term = strtok_r(terms, ", ", &terms))) {
		const char *name = strsep(&term, "=");

		ret = modifiers_take_term(name, term ?: "", modifiers, err);
		if (!ret)
			return error_set(
				err, EUSAGE,
				"-e has no term '%s': any event takes period, freq, call-graph and stack-size, --name renames one, and other terms go with a PMU of /sys/bus/event_source/devices, as in cpu/event=0x3c/",
				name);
	}
	return min(ret, 0);
}

int modifiers_take(char *name, struct modifiers *modifiers, struct error *err)
{
	char *slash = strchr(name, '/'), *colon = strrchr(name, ':');
	struct event_descs counter = {};

	if (slash) {
		*slash = 0;
		return take_terms(slash + 1, modifiers, err);
	}
	if (!colon)
		return 0;
	/* "drv:up" is an event of a system, though its name is made of modifiers. */
	*colon = 0;
	if ((!strchr(name, ':') && !lookup_counter(&counter, name)) ||
	    !modifiers_take_letters(colon + 1, modifiers))
		*colon = ':';
	event_descs_free(&counter);
	return 0;
}

static u64 allowed_frequency(u64 asked, struct warnings *warnings)
{
	u64 most = kernel_setting("perf_event_max_sample_rate", 100000);

	if (asked > most && asked != U64_MAX)
		warnings_add(
			warnings,
			"sampling at %llu Hz, not %llu: raise kernel.perf_event_max_sample_rate for more",
			most, asked);
	return min(asked ?: DEFAULT_FREQUENCY, most);
}

static void set_rate(struct planned *event, const struct modifiers *modifiers,
		     const struct session_options *options, struct warnings *warnings)
{
	bool own = modifiers->period || modifiers->frequency;
	u64 period = own ? modifiers->period : options->period;
	u64 frequency = own ? modifiers->frequency : options->frequency;
	struct perf_event_attr *attr = &event->attr;

	if (event->desc.source == SOURCE_TRACEPOINT && !modifiers->frequency)
		period = period ?: 1;
	if (period && period < LEAST_CLOCK_PERIOD && attr_is_clock(attr)) {
		warnings_add(warnings, "sampling %s every %llu ns, the kernel's least, not %llu",
			     event->desc.name, LEAST_CLOCK_PERIOD, period);
		period = LEAST_CLOCK_PERIOD;
	}
	if (period) {
		attr->sample_period = period;
	} else {
		attr->freq = 1;
		attr->sample_freq = allowed_frequency(frequency, warnings);
	}
	/*
	 * Asked for the period, the kernel samples every software event, whatever the attr's. A clock
	 * is the exception, and its period makes up for the ticks that its timer has missed.
	 */
	if (period <= 1 || attr_is_clock(attr))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

/* A function that has set up no frame has its caller in the link register, or else on the stack. */
static void ask_for_hidden_callers(struct perf_event_attr *attr,
				   const struct session_options *options)
{
	if (!LINK_REGISTER && options->pages && options->pages < LEAST_PAGES_FOR_STACKS)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | (LINK_REGISTER ? 0 : PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = LINK_REGISTER ?: STACK_TOP_REGISTERS;
	attr->sample_stack_user = LINK_REGISTER ? 0 : STACK_TOP_SIZE;
}

static void set_call_graph(struct perf_event_attr *attr, const struct modifiers *modifiers,
			   const struct session_options *options)
{
	enum call_graph mode =
		modifiers->has_call_graph ? modifiers->call_graph : options->call_graph;

	if (mode || (options->off_cpu && !modifiers->has_call_graph))
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (USER_REGISTERS && attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		ask_for_hidden_callers(attr, options);
	if (mode != CALL_GRAPH_DWARF)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = USER_REGISTERS;
	attr->sample_stack_user = modifiers->stack_size	      ?:
					  options->stack_size ?:
								DEFAULT_STACK_SIZE;
}

/* The function tracer runs inside the page-fault handler, where user memory must not be read. */
static void leave_out_user_stack(struct planned *event, struct warnings *warnings)
{
	struct perf_event_attr *attr = &event->attr;

	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		warnings_add(
			warnings,
			"%s has only the kernel's part of call chains: the kernel forbids more",
			event->desc.name);
	attr->sample_type &= ~(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = attr->sample_stack_user = 0;
	attr->exclude_callchain_user = 1;
}

/*
 * Newer kernels want the right to sample the kernel for its call chains, though there would be
 * none.
 */
void attr_exclude_kernel(struct perf_event_attr *attr)
{
	attr->exclude_kernel = attr->exclude_callchain_kernel = 1;
}

bool attr_occurs_in_kernel(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* A sample says if it is of a 32-bit program only beside a register. */
void attr_add_user_abi(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = attr->sample_regs_user ?: 1;
}

void attr_make(struct planned *event, const struct modifiers *modifiers,
	       const struct session_options *options, struct warnings *warnings)
{
	bool chosen = modifiers->user || modifiers->kernel || modifiers->hypervisor;
	struct perf_event_attr *attr = &event->attr;

	*attr = (struct perf_event_attr){
		.size = PERF_ATTR_SIZE,
		.type = event->desc.type,
		.config = event->desc.config,
		.sample_period = 1,
		.sample_type = PROFRING_SAMPLE_BASE,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	set_call_graph(attr, modifiers, options);
	if (event->desc.producer || event->desc.source == SOURCE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (event->desc.producer)
		return;
	set_rate(event, modifiers, options, warnings);
	attr->inherit = 1;
	attr->exclude_guest = 1;
	attr->exclude_user = chosen && !modifiers->user;
	if (chosen && !modifiers->kernel)
		attr_exclude_kernel(attr);
	attr->exclude_hv = chosen && !modifiers->hypervisor;
	event->precise_max = modifiers->precise_max && event->desc.source == SOURCE_HARDWARE;
	attr->precise_ip = event->precise_max ? 3 : min(modifiers->precise, 3U);
	if (!strcmp(event->desc.name, FUNCTION_TRACER))
		leave_out_user_stack(event, warnings);
}

int attr_check_options(const struct session_options *options, struct error *err)
{
	if (options->frequency && options->period)
		return error_set(err, EUSAGE, "-F and -c both set the rate: give one of them");
	if (options->call_graph == CALL_GRAPH_DWARF && !USER_REGISTERS)
		return error_set(err, EOPNOTSUPP,
				 "--call-graph dwarf needs x86-64 or arm64: use --call-graph fp");
	return 0;
}
