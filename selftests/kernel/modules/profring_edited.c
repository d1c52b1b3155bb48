// SPDX-License-Identifier: GPL-2.0
/* profring_early.ko after an edit of its event's fields. */
#include <linux/profring.h>

#define EDITED
PROFRING_EVENT(step, "early:step", PROFRING_STRING(why), PROFRING_INT(u32, n));
#define emit_step(n) profring_emit(step, "edited", n)

#include "profring_early.c" /* NOLINT(bugprone-suspicious-include) */
