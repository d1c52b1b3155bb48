/* SPDX-License-Identifier: GPL-2.0 */
/* What profring-record has been asked to do. */
#ifndef PROFRING_TOOLS_RECORD_FLAGS_H
#define PROFRING_TOOLS_RECORD_FLAGS_H

#include "capture/recorder/recorder.h"

struct record_args {
	struct session_options live;
	struct recorder_options recorder;
	/* A finished recording to add symbols to, in place of making one; or NULL. */
	const char *embed_into;
	bool quiet;
};

/* As cli_parse(). The caller frees @args->live, after a failure too. */
int record_args_parse(struct record_args *args, int argc, char **argv, struct error *err);

#endif
