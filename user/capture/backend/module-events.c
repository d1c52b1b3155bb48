// SPDX-License-Identifier: GPL-2.0
/* The events of a session of the module: adding them, finding later ones, and changing them. */
#include "capture/backend/module-state.h"

#include <sys/ioctl.h>

#include "capture/events/patterns.h"
#include "capture/events/refusal.h"

/* Most formats are shorter than this, and take one request. */
#define USUAL_FORMAT_SIZE 4096

/* Fills in @request->event and @format. Returns 0 or a negative errno. */
static int get_event(const struct module *module, struct profring_get_event *request,
		     struct buffer *format)
{
	u64 wanted = USUAL_FORMAT_SIZE;

	do {
		vec_reserve(format, wanted);
		*request = (struct profring_get_event){
			.id = request->id,
			.event = { .format = (uintptr_t)format->items,
				   .format_size = format->room },
		};
		if (ioctl(module->fd, PROFRING_IOC_GET_EVENT, request))
			return -errno;
		wanted = request->event.format_size;
	} while (wanted > format->room);
	format->len = wanted;
	return 0;
}

static void find_site(struct dense_decoder *decoder, u32 number)
{
	struct module *module = container_of(decoder, struct module, decoder);
	struct profring_get_site site = { .site = number };
	struct buffer format = {};

	/* The first request gives the format's length. */
	if (ioctl(module->fd, PROFRING_IOC_GET_SITE, &site))
		return;
	vec_reserve(&format, site.format_size);
	format.len = site.format_size;
	site = (struct profring_get_site){ .site = number,
					   .format = (uintptr_t)format.items,
					   .format_size = format.len };
	if (!ioctl(module->fd, PROFRING_IOC_GET_SITE, &site))
		dense_add_site(decoder, number,
			       &(struct dense_site){ site.ip, site.id - PROFRING_ID_BASE, site.size,
						     buffer_text(&format) });
	vec_free(&format);
}

static void learn_event(struct module *module, const struct planned *event, u32 flags)
{
	u32 type = flags & PROFRING_EVENT_TRACEPOINT ? event->attr.config : event->desc.producer;

	vec_push(&module->decoder.events,
		 { .type = type, .flags = flags, .sample_type = event->attr.sample_type });
	module->expands |= !!type;
}

static int refuse_event(const struct planned *event, int code, struct error *err)
{
	const char *name = event->desc.name;

	if (code == EBUSY)
		return error_set(err, code, "%s has all the readers that it can have: stop another",
				 name);
	if (code == ENOENT && event->desc.producer)
		return error_set(err, code, "%s has gone: load its module again", name);
	if (code == EOPNOTSUPP)
		return error_set(err, code, "the module cannot sample %s: use --backend perf",
				 name);
	if (code == EACCES)
		return error_set(
			err, code,
			"no permission for %s: the module's counters and call chains need CAP_PERFMON; run as root",
			name);
	return error_set(err, code, "the module refuses %s: %m", name);
}

static int add_event(struct module *module, struct planned *event, bool at_exec, struct error *err)
{
	struct perf_event_attr attr = event->attr;
	struct profring_get_event added = {};
	struct profring_add_event request = {
		.attr = (uintptr_t)&attr,
		.filter = (uintptr_t)event->filter.tests.items,
		.nr_tests = event->filter.tests.len,
		.producer = event->desc.producer,
		.flags = event->desc.producer ? PROFRING_ADD_DENSE :
						PROFRING_ADD_THROTTLE | PROFRING_ADD_DIRECT,
	};

	if (event->stand_in) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = event->stand_in;
	}
	attr.enable_on_exec = at_exec && !event->desc.producer;
	if (ioctl(module->fd, PROFRING_IOC_ADD_EVENT, &request))
		return refuse_event(event, errno, err);
	event->id = added.id = request.id;
	/* The module describes a tracepoint only if it has taken the direct path. */
	if (ioctl(module->fd, PROFRING_IOC_GET_EVENT, &added) && event->desc.producer)
		return refuse_event(event, errno, err);
	event->desc.direct = added.event.flags & PROFRING_EVENT_TRACEPOINT;
	learn_event(module, event, added.event.flags);
	return 0;
}

static int add_pattern(struct module *module, const struct event_pattern *pattern,
		       struct error *err)
{
	struct profring_add_pattern request = { .attr = (uintptr_t)&pattern->attr,
						.flags = PROFRING_ADD_DENSE };

	snprintf(request.glob, sizeof(request.glob), "%s", pattern->glob);
	if (!ioctl(module->fd, PROFRING_IOC_ADD_PATTERN, &request))
		return 0;
	if (errno == ENOSPC)
		return error_set(err, E2BIG, "over %d names in -e: use globs",
				 PROFRING_MAX_PATTERNS);
	return refuse_event(&(struct planned){ .desc.name = pattern->glob }, errno, err);
}

int module_add_events(struct module *module, const struct module_request *request,
		      struct error *err)
{
	struct event_plan *plan = module->plan;
	int ret = 0;

	module->decoder.find_site = find_site;
	vec_for_each(event, &plan->events) {
		if (!ret && !event->placeholder)
			ret = add_event(module, event, request->at_exec, err);
	}
	vec_for_each(pattern, &plan->patterns)
		ret = ret ?: add_pattern(module, pattern, err);
	return ret;
}

/* Gives @event the plan's filter too if @flags has PROFRING_SET_FILTER. */
static int set_event(const struct module *module, const struct planned *event, u32 flags,
		     struct error *err)
{
	struct profring_set_event request = { .id = event->id, .flags = flags };

	if (flags & PROFRING_SET_FILTER) {
		request.filter = (uintptr_t)event->filter.tests.items;
		request.nr_tests = event->filter.tests.len;
	}
	if (!event->placeholder && ioctl(module->fd, PROFRING_IOC_SET_EVENT, &request))
		return error_set(err, errno, "the module cannot change %s: %m", event->desc.name);
	return 0;
}

/*
 * A new event starts on and unfiltered, so the decoder drops what it wrote before this. A writer
 * that has passed the old setting may read the clock at any later time, so the decoder goes on
 * until the setting changes again.
 */
static void restrict_event(struct module *module, const struct planned *event, bool on)
{
	static const struct profring_test reject = { .size = 1,
						     .on_true = PROFRING_FILTER_REJECT,
						     .on_false = PROFRING_FILTER_REJECT };
	struct dense_event *decoded = vec_last(&module->decoder.events);
	struct error err;
	int ret;

	if (on && !event->filter.tests.len)
		return;
	if (on)
		vec_append(&decoded->filter.tests, event->filter.tests.items,
			   event->filter.tests.len);
	else
		vec_push(&decoded->filter.tests, reject);
	ret = set_event(module, event, PROFRING_SET_FILTER | (on ? 0 : PROFRING_SET_OFF), &err);
	decoded->restricted_at = ret ? U64_MAX : monotonic_now();
	decoded->filter_until = U64_MAX;
}

/* Before a change to @event, which the decoder's copy of its first setting must not outlast. */
static void end_restriction(struct module *module, const struct planned *event)
{
	struct dense_event *decoded;

	if (event->id - PROFRING_ID_BASE >= module->decoder.events.len)
		return;
	decoded = &module->decoder.events.items[event->id - PROFRING_ID_BASE];
	if (decoded->filter_until == U64_MAX && decoded->restricted_at != U64_MAX)
		decoded->filter_until = monotonic_now();
}

void module_find_events(struct backend *backend)
{
	struct module *module = to_module(backend);
	struct event_plan *plan = module->plan;
	struct profring_get_event found;
	struct buffer format = {};
	int ret = plan->patterns.len ? 0 : -ENOENT;

	while (!ret || ret == -EBUSY || ret == -ENOSPC || ret == -ENOMEM) {
		bool on;

		found.id = PROFRING_ID_BASE + module->decoder.events.len;
		ret = get_event(module, &found, &format);
		if (ret && ret != -ENOENT)
			warnings_add(plan->warnings,
				     "a new event is left out (%s); the kernel's log names it",
				     strerror(-ret));
		if (ret)
			continue;
		on = event_plan_add_late(plan, found.pattern, &found.event, &format);
		vec_last(&plan->events)->id = found.id;
		learn_event(module, vec_last(&plan->events), found.event.flags);
		restrict_event(module, vec_last(&plan->events), on);
	}
	vec_free(&format);
}

int module_attach(struct backend *backend, const struct found_thread *thread,
		  bool at_exec __maybe_unused, struct error *err)
{
	struct module *module = to_module(backend);

	vec_for_each(event, &module->plan->events) {
		struct profring_attach request = { .id = event->id, .tid = thread->tid };
		int code;

		if (event->desc.producer || event->placeholder ||
		    !ioctl(module->fd, PROFRING_IOC_ATTACH, &request))
			continue;
		code = errno;
		if (code != EEXIST && !event_plan_skips(module->plan, event, code))
			return refuse_counter(code, event->desc.name, &event->attr, thread->tid,
					      err);
	}
	return 0;
}

int module_enable(struct backend *backend, u32 event, bool on, struct error *err)
{
	struct module *module = to_module(backend);
	int ret = 0;

	for (size_t i = 0; !ret && i < module->plan->events.len; i++) {
		if (event != ALL_EVENTS && event != i)
			continue;
		if (on)
			end_restriction(module, &module->plan->events.items[i]);
		ret = set_event(module, &module->plan->events.items[i],
				on ? PROFRING_SET_ON : PROFRING_SET_OFF, err);
	}
	return ret;
}

int module_set_filter(struct backend *backend, u32 event, struct error *err)
{
	struct module *module = to_module(backend);

	end_restriction(module, &module->plan->events.items[event]);
	return set_event(module, &module->plan->events.items[event], PROFRING_SET_FILTER, err);
}

void module_detach(struct backend *backend, u32 event)
{
	struct module *module = to_module(backend);

	set_event(module, &module->plan->events.items[event], PROFRING_SET_DETACH,
		  &(struct error){});
}
