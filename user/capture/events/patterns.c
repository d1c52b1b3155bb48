// SPDX-License-Identifier: GPL-2.0
#include "capture/events/patterns.h"

#include <fnmatch.h>

#include "base/reader.h"
#include "capture/events/host-pids.h"
#include "capture/events/kernel-names.h"
#include "capture/events/return-ip.h"
#include "decode/module/dense.h"

static int compile_for(struct planned *event, const char *text, struct error *err)
{
	const struct event_desc *desc = &event->desc;
	bool translates = desc->source == SOURCE_TRACEPOINT && in_pid_namespace();
	struct buffer translated = {};
	struct event_format *format;
	int ret;

	if (!desc->format.len) {
		error_format(err, EUSAGE, "--filter: %s has no fields", desc->name);
		return -ENOENT;
	}
	format = event_desc_format(desc);
	if (!format)
		return error_set(err, EINVAL, "--filter: cannot understand the format of %s",
				 desc->name);
	event->filter.in_kernel = true;
	ret = translates ? filter_with_host_pids(text, format, &translated, err) : 0;
	text = translates ? buffer_text(&translated) : text;
	/* The session has to see the calls that are rejected, so the kernel gets no filter for them. */
	event->filter.loose = event->call_entries || event->call_returns;
	if (!ret && !event->filter.loose)
		ret = field_filter_compile(&event->filter, text, format, kernel_find_addresses,
					   err);
	return_ip_redirect_filter(format, &event->filter.text);
	if (!ret && event->filter.loose)
		ret = field_filter_compile(&event->exact, text, format, kernel_find_addresses, err);
	else
		format_free(format);
	vec_free(&translated);
	return ret;
}

int planned_set_filter(struct planned *event, const char *text, struct error *err)
{
	struct planned trial = { .desc = event->desc,
				 .call_entries = event->call_entries,
				 .call_returns = event->call_returns };
	int ret = text ? compile_for(&trial, text, err) : 0;

	planned_free_filter(ret ? &trial : event);
	if (!ret) {
		event->filter = trial.filter;
		event->exact = trial.exact;
	}
	return ret;
}

void event_plan_note(struct event_plan *plan, const char *glob, enum rule_kind kind,
		     const char *filter)
{
	size_t kept = 0;

	/* The new rule replaces its like, so that toggling takes no memory. */
	vec_for_each(rule, &plan->rules) {
		if ((rule->kind == RULE_FILTER) != (kind == RULE_FILTER) ||
		    strcmp(rule->glob, glob) != 0) {
			plan->rules.items[kept++] = *rule;
		} else {
			free(rule->glob);
			free(rule->filter);
		}
	}
	plan->rules.len = kept;
	vec_push(&plan->rules, { xstrdup(glob), filter ? xstrdup(filter) : NULL, kind });
}

/* Whether an earlier form of the event called @name had a filter. */
static bool was_filtered(const struct event_plan *plan, const char *name)
{
	vec_for_each(event, &plan->events) {
		if (event->filter.tests.len && !strcmp(event->desc.name, name))
			return true;
	}
	return false;
}

/* An event of a glob need not have the filter's fields. Any other failure is worth a warning. */
static void filter_late(struct event_plan *plan, const char *glob, const char *text)
{
	struct planned *event = vec_last(&plan->events);
	struct error err;
	int ret = planned_set_filter(event, text, &err);

	if (ret && (ret != -ENOENT || !is_glob(glob) || was_filtered(plan, event->desc.name)))
		warnings_add(plan->warnings, "%s is not filtered: %s", event->desc.name, err.text);
}

bool event_plan_add_late(struct event_plan *plan, u32 pattern,
			 const struct profring_next_event *described, const struct buffer *format)
{
	const struct event_pattern *taken_by = &plan->patterns.items[pattern];
	struct planned event = {
		.desc = { .name = xstrndup(described->name, sizeof(described->name)),
			  .source = SOURCE_PRODUCER,
			  .producer = described->type },
		.attr = taken_by->attr,
		.leader = plan->events.len,
	};
	const char *glob = taken_by->glob, *filter = taken_by->filter;
	bool on = true;

	producer_attr(&event.attr, described->type, described->flags);
	event.desc.type = event.attr.type;
	event.desc.config = event.attr.config;
	buffer_add(&event.desc.format, format->items, format->len);
	vec_push(&plan->events, event);
	vec_for_each(rule, &plan->rules) {
		if (fnmatch(rule->glob, event.desc.name, 0))
			continue;
		if (rule->kind != RULE_FILTER) {
			on = rule->kind == RULE_ON;
		} else {
			glob = rule->glob;
			filter = rule->filter;
		}
	}
	filter_late(plan, glob, filter);
	return on;
}

/* A driver that was loaded during the session may have brought tracepoints of @glob's system. */
static void warn_late_tracepoints(const struct event_plan *plan, const char *glob)
{
	struct event_descs late = {};
	struct error err;

	if (strcspn(glob, "*?[") < strcspn(glob, ":"))
		return;
	vec_for_each(event, &plan->events) {
		if (event->desc.source == SOURCE_TRACEPOINT && !fnmatch(glob, event->desc.name, 0))
			return;
	}
	if (!lookup_tracepoints(&late, glob, false, &err) && late.len)
		warnings_add(
			plan->warnings,
			"the tracepoints of '%s', such as %s, were not recorded: a session has only those that exist at its start; load the driver first, or keep them in the black box",
			glob, late.items->name);
	event_descs_free(&late);
}

void event_plan_warn_unmet(const struct event_plan *plan)
{
	vec_for_each(pattern, &plan->patterns) {
		bool matched = false, filtered = !pattern->filter || plan->rules.len;

		vec_for_each(event, &plan->events) {
			if (event->placeholder || fnmatch(pattern->glob, event->desc.name, 0))
				continue;
			matched = true;
			filtered |= !!event->filter.tests.len;
		}
		if (!matched)
			warnings_add(
				plan->warnings,
				"no event matched '%s' during the session; tracepoints are matched only at its start",
				pattern->glob);
		else if (!filtered && is_glob(pattern->glob))
			warnings_add(
				plan->warnings,
				"no event of '%s' had the fields of '%s', so none was filtered",
				pattern->glob, pattern->filter);
		warn_late_tracepoints(plan, pattern->glob);
	}
}

/* The glob that matched the tracepoint "SYSTEM:@event", or any tracepoint for NULL; else NULL. */
static const char *glob_of_tracepoint(const struct event_plan *plan, const char *event,
				      const char **name)
{
	vec_for_each(planned, &plan->events) {
		const char *colon = strchr(planned->desc.name, ':');

		if (planned->desc.source != SOURCE_TRACEPOINT || !colon ||
		    (event && strcmp(colon + 1, event) != 0))
			continue;
		vec_for_each(pattern, &plan->patterns) {
			*name = planned->desc.name;
			if (is_glob(pattern->glob) && !fnmatch(pattern->glob, *name, 0))
				return pattern->glob;
		}
	}
	return NULL;
}

/* A module that defines the tracepoint NAME has a function __traceiter_NAME. */
void event_plan_warn_pinned(const struct event_plan *plan)
{
	static const char prefix[] = " __traceiter_";
	struct buffer line = {}, last = {};
	struct reader symbols = { .fd = -1 };
	undo_if_no_memory(undo_open, &symbols.fd);
	const char *name;

	if (!plan->producers || !glob_of_tracepoint(plan, NULL, &name) ||
	    reader_open(&symbols, "/proc/kallsyms"))
		return;
	while (reader_line(&symbols, &line)) {
		char *event = strstr(line.items, prefix);
		char *module = event ? strstr(event, "\t[") : NULL;
		const char *glob;

		if (!module)
			continue;
		*module = 0;
		module += 2;
		module[strcspn(module, "]")] = 0;
		glob = glob_of_tracepoint(plan, event + strlen(prefix), &name);
		if (!glob || !strcmp(module, buffer_text(&last)))
			continue;
		warnings_add(
			plan->warnings,
			"'%s' also matches tracepoints of the module %s, such as %s, which pin it: 'rmmod %s' fails during the session; to reload it, name only its profring events",
			glob, module, name, module);
		last.len = 0;
		buffer_puts(&last, module);
	}
	reader_close(&symbols);
	vec_free(&line);
	vec_free(&last);
}
