// SPDX-License-Identifier: GPL-2.0
/* From the names and globs of -e to the events of a plan. */
#include "capture/session/planner.h"

#include "capture/events/attr.h"
#include "capture/events/hardware.h"
#include "capture/events/holder.h"
#include "capture/events/patterns.h"
#include "capture/events/refusal.h"
#include "capture/events/terms.h"
#include "decode/trace/probe-fields.h"

/* Takes over @desc. A producer's event that is planned already is not added again. */
static struct planned *add_event(struct planner *planner, struct event_desc *desc,
				 const struct modifiers *modifiers)
{
	struct event_plan *plan = planner->plan;

	vec_for_each(event, &plan->events) {
		if (desc->producer && event->desc.producer == desc->producer)
			return event;
	}
	vec_push(&plan->events, { .desc = *desc, .leader = plan->events.len });
	*desc = (struct event_desc){};
	attr_make(vec_last(&plan->events), modifiers, planner->options, planner->warnings);
	plan->producers |= !!vec_last(&plan->events)->desc.producer;
	plan->counters |= !vec_last(&plan->events)->desc.producer;
	return vec_last(&plan->events);
}

/* Whether @name, which is no counter, could be that of a producer's event. */
static bool may_be_producer(const struct planner *planner, const char *name)
{
	return planner->options->backend != BACKEND_PERF && !is_probe(name) && strchr(name, ':') &&
	       strlen(name) < PROFRING_NAME_SIZE;
}

static void add_pattern(struct planner *planner, const char *glob, const char *filter)
{
	struct planned model = { .desc = { .source = SOURCE_PRODUCER, .producer = 1 } };

	attr_make(&model, &(struct modifiers){}, planner->options, planner->warnings);
	vec_push(&planner->plan->patterns,
		 { xstrdup(glob), filter ? xstrdup(filter) : NULL, model.attr });
	planner->plan->producers |= planner->options->wait_events;
}

/* Returns 1 if @event took @filter, 0 if it need not, or a negative errno. */
static int apply_filter(struct planner *planner, struct planned *event, bool one_of_many,
			const char *filter)
{
	int ret;

	if (!filter || !event->desc.format.len)
		return 0;
	ret = planned_set_filter(event, filter, planner->err);
	if (event->filter.needs_abi)
		attr_add_user_abi(&event->attr);
	if (ret != -ENOENT || !one_of_many)
		return ret ?: 1;
	planner->misfit = true;
	return 0;
}

/* Like apply_filter(), for the events of a call's @entries and, just after, of its returns. */
static int apply_call_filter(struct planner *planner, struct planned *entries, const char *filter)
{
	struct error err;
	int ret;

	entries[0].call_entries = entries[1].call_returns = true;
	ret = apply_filter(planner, entries, false, filter);
	if (ret == -ENOENT && strstr(filter, PROBE_RESULT))
		return error_set(
			planner->err, EUSAGE,
			"--filter: a call of %s is recorded before its result is known; filter 'profring-report --span calls', or record only the returns",
			entries->desc.name);
	/* The returns need not have the filter's fields. */
	if (ret > 0)
		planned_set_filter(entries + 1, filter, &err);
	return ret;
}

static int find_events(struct planner *planner, const char *name, struct event_descs *descs)
{
	struct buffer hints = {};
	struct error why;
	int ret = 0;

	planner->probed |= is_probe(name);
	if (is_probe(name))
		return probes_add(planner->probes, name, &planner->fields, descs, planner->err);
	if (lookup_counter(descs, name))
		return 0;
	if (strchr(name, ':')) {
		size_t producers;

		if (planner->options->backend == BACKEND_PERF)
			buffer_puts(&hints, "producers' events need --backend module; ");
		else if (lookup_producers(descs, name, &why))
			buffer_printf(&hints, "for producers' events, %s; ", why.text);
		producers = descs->len;
		if (lookup_tracepoints(descs, name, true, &why)) {
			buffer_printf(&hints, "for tracepoints, %s; ", why.text);
			/* Some were found, but could not be read. */
			if (descs->len > producers)
				ret = error_set(planner->err, why.code, "%s", why.text);
			else if (producers && is_glob(name))
				warnings_add(planner->warnings,
					     "any tracepoints of '%s' are left out: %s", name,
					     why.text);
		}
	}
	if (may_be_producer(planner, name))
		buffer_puts(&hints,
			    "--wait-events waits for a producer's event that does not exist yet; ");
	if (!descs->len && !(may_be_producer(planner, name) && planner->options->wait_events))
		ret = error_set(planner->err, ENOENT,
				"unknown event '%s': %s'profring-read --list' names the events",
				name, buffer_text(&hints));
	vec_free(&hints);
	return ret;
}

/* Returns 1 for an event that is left out of a glob's, 0, or an error for one that was named. */
static int leave_out(struct planner *planner, const struct event_desc *desc, bool one_of_many)
{
	const char *why = why_silent(desc);

	if (why && !one_of_many)
		return error_set(planner->err, EOPNOTSUPP, "%s would record nothing: %s",
				 desc->name, why);
	if (!why && one_of_many && !strcmp(desc->name, FUNCTION_TRACER))
		why = "it traces every call in the kernel, so it has to be named";
	if (why)
		warnings_add(planner->warnings, "%s is left out: %s", desc->name, why);
	return !!why;
}

/* Adds a breakpoint or a PMU's event. Returns 1, 0 if @typed is neither, or a negative errno. */
static int add_spelled(struct planner *planner, const char *typed, const char *group_letters)
{
	struct event_desc desc = { .source = SOURCE_HARDWARE };
	struct modifiers modifiers = {};
	struct perf_event_attr *attr;
	struct event_terms terms;
	int ret = event_terms_parse(typed, &terms, planner->err);

	if (ret <= 0)
		return ret;
	modifiers = terms.modifiers;
	modifiers_take_letters(group_letters, &modifiers);
	if (*terms.letters && !modifiers_take_letters(terms.letters, &modifiers))
		return error_set(planner->err, EUSAGE, "%s: '%s' is no modifier", typed,
				 terms.letters);
	if (terms.type == PERF_TYPE_BREAKPOINT && !planner->options->frequency)
		modifiers.period = planner->options->period ?: 1;
	desc.name = xstrdup(*terms.name ? terms.name : typed);
	desc.type = terms.type;
	desc.config = terms.config[0];
	attr = &add_event(planner, &desc, &modifiers)->attr;
	attr->config1 = terms.config[1];
	attr->config2 = terms.config[2];
	attr->bp_type = terms.bp_type;
	planner->plan->needs_perf = "breakpoints and PMUs' own events";
	return 1;
}

/* A return needs its own entry, and one record may stand for many of a chain of tail calls. */
static bool needs_every_record(const struct planner *planner, const char *name,
			       const struct event_descs *descs)
{
	if (!is_probe(name) ||
	    (!is_call_probe(name) && !event_desc_offset(descs->items, PROBE_REPEATS)))
		return false;
	if (planner->options->period > 1)
		warnings_add(planner->warnings, "-c does not apply to %s, as %s", name,
			     is_call_probe(name) ? "a return needs its own entry" :
						   "one return may end several tail calls");
	return true;
}

/*
 * Adds the events of one name or glob. Returns how many of them took @filter, or a negative errno.
 */
static int add_named(struct planner *planner, const char *typed, const char *group_letters,
		     const char *filter)
{
	struct modifiers modifiers = {};
	struct event_descs descs = {};
	int ret = is_probe(typed) ? 0 : add_spelled(planner, typed, group_letters), filtered = 0;
	bool wanted;
	char *name;

	if (ret)
		return min(ret, 0);
	name = xstrdup(typed);
	modifiers_take_letters(group_letters, &modifiers);
	ret = is_probe(name) ? 0 : modifiers_take(name, &modifiers, planner->err);
	ret = ret ?: find_events(planner, name, &descs);
	if (!ret && needs_every_record(planner, name, &descs))
		modifiers.period = 1;
	wanted = may_be_producer(planner, name) &&
		 (!descs.len || is_glob(name) || descs.items->producer);
	for (size_t i = 0; ret >= 0 && i < descs.len; i++) {
		struct event_desc *desc = &descs.items[i];
		struct planned *event;

		ret = leave_out(planner, desc, descs.len > 1);
		if (ret)
			continue;
		/*
		 * A counter is shown as it was typed. The others' names must match their formats.
		 */
		if (desc->source == SOURCE_HARDWARE || desc->source == SOURCE_SOFTWARE) {
			replace_text(&desc->name,
				     xasprintf("%s%s%s", typed,
					       *group_letters && !strchr(typed, ':') ? ":" : "",
					       group_letters));
		}
		event = add_event(planner, desc, &modifiers);
		event->optional = descs.len > 1 && !is_probe(name);
		if (!is_call_probe(name) || descs.len != 2)
			ret = apply_filter(planner, event, is_glob(name) || descs.len > 1, filter);
		else if (i)
			ret = apply_call_filter(planner, event - 1, filter);
		filtered += ret;
	}
	if (ret >= 0 && wanted) {
		add_pattern(planner, name, filter);
		/* Events that are still to come may have the filter's fields. */
		if (filter && planner->options->wait_events && (!descs.len || is_glob(name)))
			ret = field_filter_check(filter, planner->err) ?: ++filtered;
	}
	event_descs_free(&descs);
	free(name);
	return ret < 0 ? ret : filtered;
}

static int add_group(struct planner *planner, char *group, const char *filter);

/* Like add_named(), for a list. @letters are those of the group that it is, or NULL. */
static int add_list(struct planner *planner, const char *list, const char *letters,
		    const char *filter)
{
	struct words words = {};
	int ret = 0, filtered = 0;

	words_split(&words, list);
	event_terms_rejoin(&words);
	if (!words.len)
		ret = error_set(planner->err, EUSAGE, "-e takes the names of events, not '%s'",
				list);
	for (size_t i = 0; ret >= 0 && i < words.len; i++) {
		if (words.items[i][0] == '{' && !letters)
			ret = add_group(planner, words.items[i], filter);
		else
			ret = add_named(planner, words.items[i], letters ?: "", filter);
		filtered += ret;
	}
	words_free(&words);
	return ret < 0 ? ret : filtered;
}

static int add_group(struct planner *planner, char *group, const char *filter)
{
	size_t first = planner->plan->events.len;
	char *end = strrchr(group, '}');
	struct modifiers checked = {};
	int ret;

	if (!end || (end[1] && (end[1] != ':' || !modifiers_take_letters(end + 2, &checked))))
		return error_set(planner->err, EUSAGE,
				 "-e takes a group as {a,b}, or with :u or :k after it, not '%s'",
				 group);
	*end = 0;
	ret = add_list(planner, group + 1, end[1] ? end + 2 : "", filter);
	for (size_t i = first; i < planner->plan->events.len; i++) {
		planner->plan->events.items[i].leader = first;
		planner->plan->events.items[i].optional = false;
	}
	planner->plan->needs_perf = "event groups";
	return ret;
}

/* Renames the events from @first on, which are one, or the entries and the exits of a call. */
static int rename_events(struct planner *planner, size_t first, const struct event_request *request)
{
	struct planned *events = planner->plan->events.items;
	size_t count = planner->plan->events.len - first;
	const char *name = request->name;

	if (!*name || strpbrk(name, ",*?[ \t\n"))
		return error_set(
			planner->err, EUSAGE,
			"--name takes a name without blanks, commas or wildcards, not '%s'", name);
	if (count != 1 && (count != 2 || !strstr(events[first + 1].desc.name, PROBE_RETURN_SUFFIX)))
		return error_set(planner->err, EUSAGE,
				 "--name %s is for one event, and '%s' adds %zu", name,
				 request->list, count);
	for (size_t i = 0; i < first; i++) {
		if (!strcmp(planned_name(&events[i]), name))
			return error_set(planner->err, EUSAGE, "--name: two events are called %s",
					 name);
	}
	for (size_t i = 0; i < count; i++)
		events[first + i].alias = xasprintf("%s%s", name, i ? PROBE_RETURN_SUFFIX : "");
	return 0;
}

static int add_request(struct planner *planner, const struct event_request *request)
{
	size_t first = planner->plan->events.len;
	int ret;

	planner->misfit = planner->probed = false;
	planner->fields = request->fields;
	ret = add_list(planner, request->list, NULL, request->filter);
	if (ret >= 0 && request->fields.len && !planner->probed)
		return error_set(planner->err, EUSAGE, "--field is for probes, and '%s' is none",
				 request->list);
	if (ret >= 0 && request->name && rename_events(planner, first, request))
		return -EUSAGE;
	if (!ret && planner->misfit)
		return -EUSAGE;
	if (!ret && request->filter)
		return error_set(
			planner->err, EUSAGE,
			"--filter needs an event with fields, and '%s' has none: put it after a tracepoint or a typed event",
			request->list);
	return min(ret, 0);
}

static void add_every_producer(struct planner *planner)
{
	struct event_descs descs = {};
	struct error why;

	if (lookup_producers(&descs, "*", &why) && why.code != ENODEV)
		warnings_add(planner->warnings, "producers' events are left out: %s", why.text);
	if (planner->options->wait_events || descs.len > 1 ||
	    (descs.len && strcmp(descs.items->name, MARKER_EVENT) != 0)) {
		vec_for_each(desc, &descs)
			add_event(planner, desc, &(struct modifiers){});
		add_pattern(planner, "*", NULL);
	}
	event_descs_free(&descs);
}

static void add_placeholder(struct event_plan *plan)
{
	struct planned dummy = {
		.desc = { .name = xstrdup("dummy"), .source = SOURCE_SOFTWARE },
		.attr = plan->patterns.items->attr,
		.placeholder = true,
		.id = PROFRING_ID_BASE - 1,
	};

	dummy.attr.type = PERF_TYPE_SOFTWARE;
	dummy.attr.config = PERF_COUNT_SW_DUMMY;
	vec_push(&plan->events, dummy);
}

static int add_default(struct planner *planner)
{
	const struct session_options *options = planner->options;
	struct event_descs cycles = {};
	bool use_cycles;

	if ((options->default_to_producers || options->wait_events) &&
	    options->backend != BACKEND_PERF)
		add_every_producer(planner);
	if (planner->plan->patterns.len)
		return 0;
	lookup_counter(&cycles, "cycles");
	/* Blocked time is in nanoseconds, so the time beside it should be too. */
	use_cycles =
		!options->default_to_producers && !options->off_cpu && counter_exists(cycles.items);
	event_descs_free(&cycles);
	return add_named(planner, use_cycles ? "cycles" : "cpu-clock", "", NULL);
}

/*
 * As perf does, samples only user space where nothing else was asked for and nothing else is
 * allowed.
 */
static int fit_to_permission(struct event_plan *plan, bool off_cpu, struct error *err)
{
	int ret = sampling_allowed(&plan->user_only, err);

	if (ret || !plan->user_only)
		return ret;
	if (off_cpu)
		return refuse_kernel("--off-cpu", err);
	vec_for_each(event, &plan->events) {
		char *name = event->desc.name;

		if (event->desc.producer || event->placeholder || event->attr.exclude_kernel)
			continue;
		if (event->attr.exclude_hv || event->attr.exclude_user ||
		    event->desc.source == SOURCE_TRACEPOINT)
			return refuse_kernel(name, err);
		if (plan->events.len > 1 && attr_occurs_in_kernel(&event->attr))
			warnings_add(
				plan->warnings,
				"%s will have no samples, as it occurs only in the kernel, which this user may not sample: run as root, or run 'sudo sysctl kernel.perf_event_paranoid=1'",
				name);
		attr_exclude_kernel(&event->attr);
		event->attr.exclude_hv = 1;
		event->desc.name = xasprintf("%s%su", name, strpbrk(name, ":/") ? "" : ":");
		free(name);
	}
	return 0;
}

int event_plan_make(struct event_plan *plan, struct probes *probes,
		    const struct session_options *options, struct warnings *warnings,
		    struct error *err)
{
	struct planner planner = { plan, probes, options, warnings, .err = err };
	int ret = attr_check_options(options, err);

	plan->warnings = warnings;
	if (!ret && !options->events.len)
		ret = add_default(&planner);
	for (size_t i = 0; !ret && i < options->events.len; i++)
		ret = add_request(&planner, &options->events.items[i]);
	if (!ret && !plan->events.len && plan->producers)
		add_placeholder(plan);
	if (!ret && !plan->events.len)
		ret = error_set(err, ENOENT, "none of the events that -e matches can be recorded");
	ret = ret ?: planner_apply_options(&planner);
	if (!ret && plan->events.len > PROFRING_MAX_EVENTS)
		ret = error_set(err, E2BIG, "over %d events: choose fewer", PROFRING_MAX_EVENTS);
	if (!ret && plan->counters)
		ret = fit_to_permission(plan, options->off_cpu, err);
	for (size_t i = 0; !ret && i < plan->events.len; i++) {
		struct planned *event = &plan->events.items[i];

		if (event->desc.source == SOURCE_HARDWARE &&
		    event->attr.type != PERF_TYPE_BREAKPOINT)
			hardware_fit(event, warnings);
	}
	vec_for_each(event, &plan->events)
		event->desc.direct &= options->backend != BACKEND_PERF && !plan->needs_perf;
	if (!ret)
		plan->holder = holder_start(plan);
	return ret ?: probes_prepare(probes, err);
}

int planner_add(struct planner *planner, const char *name)
{
	return add_named(planner, name, "", NULL);
}
