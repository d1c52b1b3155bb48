/* SPDX-License-Identifier: GPL-2.0 */
/* The perf back end behind the table of operations. */
#ifndef PROFRING_CAPTURE_BACKEND_PERF_OPS_H
#define PROFRING_CAPTURE_BACKEND_PERF_OPS_H

#include "capture/backend/backend.h"
#include "capture/backend/perf.h"

/* Takes over @perf. Stopping, releasing and closing the back end act on its process records too. */
struct backend *perf_backend_new(struct perf *perf);

void perf_list_fds(const struct perf *perf, enum lane lane, struct pollfds *fds);

#endif
