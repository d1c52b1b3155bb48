/* SPDX-License-Identifier: GPL-2.0 */
/* Why spans were slow, as members of a JSON object. Each adds nothing where there is no explanation. */
#ifndef PROFRING_OUTPUT_EXPORT_WHY_H
#define PROFRING_OUTPUT_EXPORT_WHY_H

#include "output/text/view.h"

/* "why", "why_main", "why_records" and "why_summary", for an event. */
void why_put_json(struct buffer *out, const struct why *why, const struct histogram *histogram);

/* "running", "runnable", "blocked", "why", "why_main" and "why_records", for a worst case. */
void why_put_worst_json(struct buffer *out, const struct why *why, const struct worst *worst);

#endif
