/* SPDX-License-Identifier: GPL-2.0 */
/* A share as a percentage. */
#ifndef PROFRING_BASE_PERCENT_H
#define PROFRING_BASE_PERCENT_H

#include "base/types.h"

static inline double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

#endif
