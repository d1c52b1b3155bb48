/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The spans of all the --span flags together, from samples in time order:
 *
 *	spans_bind(), and spans_read_losses() if the recording lost any
 *	for each sample: spans_add(), and then spans_next() until it gives NULL
 *	spans_finish(), and spans_next() again for the spans that never ended
 *
 * To go on in the next piece of a recording, call spans_bind() again in place of spans_finish().
 */
#ifndef PROFRING_ANALYSIS_SPAN_SPANS_H
#define PROFRING_ANALYSIS_SPAN_SPANS_H

#include "analysis/span/pairer.h"
#include "decode/input/batch.h"

struct span_layouts {
	struct span_layout **items;
	size_t len, room;
};

/* Zeroed, it is ready for spans_init(). */
struct spans {
	const struct span_options *options;
	/* One for each --span. */
	VEC(struct pairer) pairers;
	/* Of the recording that was bound last, by their events' indexes. */
	struct span_layouts layouts;
	/* Those of earlier recordings, which reports may still point to. */
	struct span_layouts old_layouts;
	struct made_spans made;
	size_t nr_taken;
	/* After spans_finish(): the first pairer that may still have open spans, and their end. */
	size_t finishing;
	struct sample last;
	bool finished;
};

/* @options outlives @spans. A spec that is repeated counts once. */
void spans_init(struct spans *spans, const struct span_options *options);
void spans_free(struct spans *spans);

/*
 * Fails if a spec is malformed, or names what @recording lacks. If @continues, the open spans
 * stay, since @recording is the next piece. The counts start again in any case.
 */
int spans_bind(struct spans *spans, const struct recording *recording,
	       const struct formats *formats, bool continues, struct error *err);

/* Reads @input for its loss, which flags the spans that overlap it, and rewinds it. */
int spans_read_losses(struct spans *spans, struct input *input, struct error *err);

/* In a live stream, takes the place of spans_read_losses() for each record of loss. */
void spans_add_loss(struct spans *spans, const struct lost_record *lost);

/* Whether any pairer takes the samples of @event. */
bool spans_take(const struct spans *spans, const struct event *event);

/* When the oldest span that is open began; U64_MAX if none is. */
u64 spans_oldest(const struct spans *spans);

static inline void spans_add(struct spans *spans, const struct record *record,
			     const struct sample *sample)
{
	spans->made.len = spans->nr_taken = 0;
	vec_for_each(pairer, &spans->pairers) {
		const struct paired_event *event = pairer->events.items[sample->event->index];

		if (!event)
			continue;
		if (pairer->open.removed)
			open_spans_release(&pairer->open);
		if (unlikely(sample->raw_size < event->side.fixed_size))
			pairer->counts.malformed++;
		else
			(pairer->kind ? pairer->kind->take : pairer_take)(pairer, event, record,
									  sample);
	}
}

/* Call at the end of each piece: an open span grows no older once its thread has exited. */
void spans_note_exits(struct spans *spans, const struct spaces *spaces);

/* Takes the recording to end at @time. */
void spans_finish(struct spans *spans, u64 time);

/* For spans_next(). */
bool spans_make_open(struct spans *spans);

/* The next span, good until the next call here; or NULL. */
static inline const struct span *spans_next(struct spans *spans)
{
	if (spans->nr_taken == spans->made.len && !(spans->finished && spans_make_open(spans)))
		return NULL;
	return &spans->made.items[spans->nr_taken++];
}

/* Of the @pairer-th --span, since the last spans_bind(). */
struct span_counts spans_counts(const struct spans *spans, u32 pairer);

#endif
