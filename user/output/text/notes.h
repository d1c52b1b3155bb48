/* SPDX-License-Identifier: GPL-2.0 */
/* What makes a report's figures partial or doubtful, in the words that every view uses. */
#ifndef PROFRING_OUTPUT_TEXT_NOTES_H
#define PROFRING_OUTPUT_TEXT_NOTES_H

#include "output/text/view.h"

/* Fills in the view's warnings and remarks. */
void notes_add(struct view *view);

u64 unnamed_total(const struct report *report);
const char *unnamed_advice(const struct unnamed *unnamed);

#endif
