// SPDX-License-Identifier: GPL-2.0
/* Patterns, by which a running session takes in events before their producer can write to them. */
#include <linux/glob.h>
#include <linux/slab.h>

#include "pattern.h"

struct pattern {
	struct list_head in_session;
	int index;
	u64 flags;
	struct perf_event_attr attr;
	char glob[PROFRING_NAME_SIZE];
};

static LIST_HEAD(listening);

int profring_pattern_add(struct profring_session *session,
			 const struct profring_add_pattern *request)
{
	struct pattern *pattern;
	int err;

	if (session->state != PROFRING_NEW)
		return -EBADFD;
	if (!memchr(request->glob, 0, sizeof(request->glob)))
		return -EINVAL;
	if (session->nr_patterns == PROFRING_MAX_PATTERNS)
		return -ENOSPC;
	pattern = kzalloc(sizeof(*pattern), GFP_KERNEL_ACCOUNT);
	if (!pattern)
		return -ENOMEM;
	err = profring_source_attr(&pattern->attr, request->attr, request->flags, true);
	if (err) {
		kfree(pattern);
		return err;
	}
	pattern->index = session->nr_patterns++;
	pattern->flags = request->flags;
	memcpy(pattern->glob, request->glob, sizeof(pattern->glob));
	list_add_tail(&pattern->in_session, &session->patterns);
	return 0;
}

int profring_pattern_get_event(struct profring_session *session, struct profring_get_event *request)
{
	const struct profring_source *source = profring_session_source(session, request->id);

	if (request->reserved)
		return -EINVAL;
	if (!source)
		return xchg(&session->missed, 0) ?: -ENOENT;
	if (!source->entry)
		return -EINVAL;
	WRITE_ONCE(session->described, max(session->described, source->index + 1));
	request->pattern = source->pattern;
	return profring_entry_describe(source->entry, &request->event);
}

static int take_in(struct profring_session *session, const struct pattern *pattern,
		   struct profring_entry *entry)
{
	const struct profring_source *replaced = xa_load(&session->by_type, entry->replaces);
	struct profring_source *source;
	int err;

	source = profring_source_create(session, entry, &pattern->attr, pattern->flags);
	if (IS_ERR(source))
		return PTR_ERR(source);
	source->pattern = pattern->index;
	source->off = replaced && replaced->off;
	err = profring_source_connect(source) ?: profring_source_insert(source);
	if (err) {
		profring_source_destroy(source);
		return err;
	}
	profring_source_start(source);
	WRITE_ONCE(session->announced, session->nr_sources);
	wake_up_all(&session->readers);
	return 0;
}

static void offer_to(struct profring_session *session, struct profring_entry *entry)
{
	const struct pattern *pattern;

	if (entry->tracepoint || xa_load(&session->by_type, entry->type))
		return;
	list_for_each_entry(pattern, &session->patterns, in_session) {
		int err;

		if (!glob_match(pattern->glob, entry->name))
			continue;
		err = take_in(session, pattern, entry);
		if (err) {
			WRITE_ONCE(session->missed, err);
			pr_warn_ratelimited("profring: a session misses %s: %s\n", entry->name,
					    profring_why_not(err));
		}
		return;
	}
}

void profring_patterns_start(struct profring_session *session)
{
	struct profring_entry *entry;

	if (!session->nr_patterns)
		return;
	list_add_tail(&session->listening, &listening);
	for (entry = profring_entry_from(0); entry; entry = profring_entry_from(entry->type + 1))
		offer_to(session, entry);
}

void profring_patterns_stop(struct profring_session *session)
{
	list_del_init(&session->listening);
}

void profring_patterns_offer(struct profring_entry *entry)
{
	struct profring_session *session;

	list_for_each_entry(session, &listening, listening)
		offer_to(session, entry);
}

void profring_patterns_free(struct profring_session *session)
{
	struct pattern *pattern, *next;

	list_for_each_entry_safe(pattern, next, &session->patterns, in_session)
		kfree(pattern);
}
