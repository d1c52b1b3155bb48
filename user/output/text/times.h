/* SPDX-License-Identifier: GPL-2.0 */
/* Total time: how it divides between states and threads, and how it has changed. */
#ifndef PROFRING_OUTPUT_TEXT_TIMES_H
#define PROFRING_OUTPUT_TEXT_TIMES_H

#include "output/text/units.h"
#include "output/text/view.h"

/* These show view.accounts. */
void accounts_put_text(struct view *view);

/* One of @slowdown's times as a duration, or as a number if it is an event's count. */
struct duration_text slowdown_amount(const struct slowdown *slowdown, double amount);

/* These show view.slowdown. */
void slowdown_put_text(struct view *view);
const char *slowdown_verdict(const struct slowdown *slowdown);
const char *slowdown_state_name(const struct view *view, enum thread_state state);

#endif
