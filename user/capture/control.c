// SPDX-License-Identifier: GPL-2.0
/* Changing a running session: turning events on and off, and replacing filters. */
#include "capture/state.h"

#include <fnmatch.h>

int session_enable(struct session *session, bool on, struct error *err)
{
	int ret = 0;

	vec_for_each(backend, &session->backends)
		ret = ret ?: (*backend)->ops->enable(*backend, ALL_EVENTS, on, err);
	return ret;
}
