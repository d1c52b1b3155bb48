// SPDX-License-Identifier: GPL-2.0
/* Describes one sample in one line. */
#include "output/text/one-line.h"

#include "decode/perf/waits.h"
#include "output/text/worst.h"

#define FRAMES_SHOWN 3

/* The innermost named function of the program's own code, or else a frame of user code, or else of any. */
static size_t first_telling_frame(const struct worst *kept)
{
	size_t own = worst_own_frame(kept);

	if (own < kept->frames.len)
		return own;
	vec_for_each(frame, &kept->frames)
		if (!(*frame)->kernel)
			return frame - kept->frames.items;
	return 0;
}

void sample_in_one_line(struct buffer *out, const struct view *view,
			const struct histogram *histogram, const struct worst *kept)
{
	const char *doubt = worst_doubt(view, histogram, kept);
	size_t first = first_telling_frame(kept), end = min(kept->frames.len, first + FRAMES_SHOWN);

	out->len = 0;
	if (doubt)
		buffer_printf(out, "(%s)", doubt);
	for (size_t i = first; i < end && (!kept->format || wait_kind(histogram->event)); i++)
		buffer_printf(out, "%s%s",
			      i > first ? " <- " :
			      doubt	? " " :
					  "",
			      kept->frames.items[i]->sym);
	worst_put_fields(out, view, kept, false);
}
