/* SPDX-License-Identifier: GPL-2.0 */
/* What makes a report's figures partial or doubtful, in the words that every view uses. */
#ifndef PROFRING_OUTPUT_TEXT_NOTES_H
#define PROFRING_OUTPUT_TEXT_NOTES_H

#include "output/text/view.h"

/* Fills in the view's warnings and remarks. */
void notes_add(struct view *view);

/* Adds the warnings of @old, the view of a diff's baseline. */
void notes_add_baseline(struct view *view, struct view *old);

/* Completes the view's notes, once its warnings and remarks are all there. */
void notes_order(struct view *view);

/* @samples as a percentage of the event with the index @histogram. */
double unnamed_share(const struct report *report, size_t histogram, u64 samples);
/* The index of the event that has the largest share of samples with no name. */
size_t unnamed_worst_event(const struct report *report);
u64 unnamed_total(const struct report *report);
const char *unnamed_advice(const struct unnamed *unnamed);

#endif
