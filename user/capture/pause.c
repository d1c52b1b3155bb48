// SPDX-License-Identifier: GPL-2.0
#include "capture/pause.h"

#include "capture/state.h"

int pause_open(struct session *session, struct error *err __maybe_unused)
{
	if (session->options->off_cpu)
		session->offcpu =
			offcpu_new(&session->recording, *vec_last(&session->recording.events),
				   session->warnings);
	return 0;
}

void pause_close(struct pause *pause)
{
	vec_free(&pause->line);
}

int pause_start(struct session *session, struct error *err)
{
	int ret = 0;

	vec_for_each(backend, &session->backends)
		ret = ret ?: (*backend)->ops->start(*backend, err);
	return ret;
}

int pause_serve(struct session *session __maybe_unused, struct pollfd *polled __maybe_unused,
		struct error *err __maybe_unused)
{
	return 0;
}
