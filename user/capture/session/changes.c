// SPDX-License-Identifier: GPL-2.0
/* Changing a running session: turning events on and off, and replacing filters. */
#include "capture/session/state.h"

#include <fnmatch.h>

#include "capture/events/patterns.h"

/* Events that have appeared are taken in first, so that a change does not reach their past records. */
static int begin_change(struct session *session, struct error *err)
{
	struct backend *backend = session->backends.items[0];

	if (session->options->blackbox || session->rounds.phase != PHASE_RUNNING)
		return error_set(err, EBADFD, "only a running session's events can be changed");
	if (backend->ops->find_events)
		backend->ops->find_events(backend);
	return 0;
}

int session_enable(struct session *session, bool on, struct error *err)
{
	standby_exclude(&session->standby);
	int ret = begin_change(session, err);

	event_plan_note(&session->plan, "*", on ? RULE_ON : RULE_OFF, NULL);
	vec_for_each(backend, &session->backends)
		ret = ret ?: (*backend)->ops->enable(*backend, ALL_EVENTS, on, err);
	return ret;
}

static bool matches(const struct planned *event, const char *pattern)
{
	return !event->placeholder &&
	       (!strcmp(pattern, planned_name(event)) || !fnmatch(pattern, planned_name(event), 0));
}

/* Under wait_events, the events that a pattern means may be still to come. */
static int check_matched(const struct session *session, const char *pattern, bool matched,
			 struct error *err)
{
	if (matched || session->options->wait_events)
		return 0;
	return error_set(err, ENOENT, "the session has no event that matches '%s'", pattern);
}

int session_enable_events(struct session *session, const char *pattern, bool on, struct error *err)
{
	struct backend *backend = session->backends.items[0];
	standby_exclude(&session->standby);
	int ret = begin_change(session, err);
	bool matched = false;

	for (u32 i = 0; !ret && i < session->plan.events.len; i++) {
		if (!matches(&session->plan.events.items[i], pattern))
			continue;
		matched = true;
		ret = backend->ops->enable(backend, i, on, err);
	}
	ret = ret ?: check_matched(session, pattern, matched, err);
	if (!ret)
		event_plan_note(&session->plan, pattern, on ? RULE_ON : RULE_OFF, NULL);
	return ret;
}

/* Fails if @text is wrong for any event of @pattern, or if none of them has its fields. */
static int check_filter(const struct session *session, const char *pattern, const char *text,
			struct error *err)
{
	bool matched = false, fits = false;

	vec_for_each(event, &session->plan.events) {
		struct planned trial = { .desc = event->desc };
		int ret;

		if (!matches(event, pattern))
			continue;
		ret = planned_set_filter(&trial, text, err);
		planned_free_filter(&trial);
		if (ret && ret != -ENOENT)
			return ret;
		matched = true;
		fits |= !ret;
	}
	if (matched)
		return fits ? 0 : -EUSAGE;
	return check_matched(session, pattern, false, err) ?:
		       text				   ? field_filter_check(text, err) :
							     0;
}

int session_set_filter(struct session *session, const char *pattern, const char *text,
		       struct error *err)
{
	struct backend *backend = session->backends.items[0];
	standby_exclude(&session->standby);
	int ret = begin_change(session, err) ?: check_filter(session, pattern, text, err);

	for (u32 i = 0; !ret && i < session->plan.events.len; i++) {
		struct planned *event = &session->plan.events.items[i];

		if (matches(event, pattern) && event->desc.format.len &&
		    !planned_set_filter(event, text, err))
			ret = backend->ops->set_filter(backend, i, err);
	}
	if (!ret)
		event_plan_note(&session->plan, pattern, RULE_FILTER, text);
	return ret;
}
