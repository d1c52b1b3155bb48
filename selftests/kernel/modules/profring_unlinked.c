// SPDX-License-Identifier: GPL-2.0
/* profring_probe.ko with PROFRING_MODULE(), so that profring.ko can come and go under a flood. */
#include <linux/profring.h>

PROFRING_MODULE();
#define profring_event_register(event) 0
#define profring_event_unregister(event) ((void)0)

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "flood.c"
#include "hang.c"
#include "hits.c"
#include "messages.c"
#include "probe.c"
/* NOLINTEND(bugprone-suspicious-include) */
