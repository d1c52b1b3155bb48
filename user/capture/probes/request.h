/* SPDX-License-Identifier: GPL-2.0 */
/* From the text of a probe and of its --field flags to its placements. */
#ifndef PROFRING_CAPTURE_PROBES_REQUEST_H
#define PROFRING_CAPTURE_PROBES_REQUEST_H

#include "capture/options/options.h"
#include "capture/probes/placement.h"

bool request_in_kernel(const struct probe_request *request);

/* Whether the recording has the event of @role. */
bool request_shows(const struct probe_request *request, enum role role);

/*
 * Fills in @request's placements, with each of @fields that can be had. Returns the first failure.
 * The caller frees @request after a failure too.
 */
int request_place(struct probe_request *request, const struct words *fields,
		  const struct session_options *options);

/* Takes a struct probe_request. */
void request_free(void *context);

#endif
