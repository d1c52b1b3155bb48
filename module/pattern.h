/* SPDX-License-Identifier: GPL-2.0 */
/* Globs by which a session takes in events that appear later. */
#ifndef _PROFRING_PATTERN_H
#define _PROFRING_PATTERN_H

#include "registry.h"
#include "session.h"

/* With the session's lock held. */
int profring_pattern_add(struct profring_session *session,
			 const struct profring_add_pattern *request);
int profring_pattern_get_event(struct profring_session *session,
			       struct profring_get_event *request);

/* With the registry's lock held. */
void profring_patterns_start(struct profring_session *session);
void profring_patterns_stop(struct profring_session *session);
void profring_patterns_offer(struct profring_entry *entry);

void profring_patterns_free(struct profring_session *session);

#endif /* _PROFRING_PATTERN_H */
