/* SPDX-License-Identifier: GPL-2.0 */
/* One screen that says where the time went, for a terminal and no flags. */
#ifndef PROFRING_OUTPUT_TEXT_OVERVIEW_H
#define PROFRING_OUTPUT_TEXT_OVERVIEW_H

#include "output/text/view.h"

/* The view's answer has WANT_WAITS. The screen already has the view's text so far. */
void overview_put(struct view *view);

#endif
