/* SPDX-License-Identifier: GPL-2.0 */
/* The samples of highest value, each with the command that prints the records around it. */
#ifndef PROFRING_OUTPUT_TEXT_WORST_H
#define PROFRING_OUTPUT_TEXT_WORST_H

#include "output/text/units.h"
#include "output/text/view.h"

void worst_put_text(struct view *view, const struct histogram *histogram);

/* The lines of text for one sample. */
void worst_put_one(struct view *view, const struct histogram *histogram, const struct worst *worst);

/*
 * Appends " NAME=VALUE" for @all fields, or only for those that the rest of a case's text does not
 * tell. The text is still to be escaped. An empty @out gets no first blank.
 */
void worst_put_fields(struct buffer *out, const struct view *view, const struct worst *worst,
		      bool all);

/* Why the sample's value may mislead, or NULL. */
const char *worst_doubt(const struct view *view, const struct histogram *histogram,
			const struct worst *worst);

/* Whether @histogram's worst cases are worth listing. */
bool worst_is_listed(const struct view *view, const struct histogram *histogram);

/* The sample of the thread that ended @wait, or NULL. */
const struct worst *worst_waker(const struct view *view, const struct histogram *histogram,
				const struct worst *wait);

/* Appends the profring-read command that prints the records around @worst. */
void worst_put_command(struct buffer *out, const struct view *view,
		       const struct histogram *histogram, const struct worst *worst);

/* The index of the innermost named function of the program's own code, or the number of frames. */
size_t worst_own_frame(const struct worst *worst);

#endif
