/* SPDX-License-Identifier: GPL-2.0 */
/* WANT_DETAILS: single records, distributions, worst cases and hot source lines. */
#ifndef PROFRING_ANALYSIS_DERIVE_DETAILS_H
#define PROFRING_ANALYSIS_DERIVE_DETAILS_H

#include "analysis/derive/answer.h"

/* Adds them to @answer, whose report has its call trees. Returns 0 or a negative errno. */
int details_ask(struct answer *answer, struct error *err);

#endif
