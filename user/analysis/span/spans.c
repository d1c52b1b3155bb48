// SPDX-License-Identifier: GPL-2.0
/* Runs a pairer for each --span, and keeps the layouts of their spans. */
#include "analysis/span/spans.h"

#include "analysis/span/kind-calls.h"

/* Each BEGIN's layout goes with each END's. A driver's fields do not change this often. */
#define MAX_LAYOUTS 16384

void spans_init(struct spans *spans, const struct span_options *options)
{
	const struct words *specs = &options->specs;

	spans->options = options;
	vec_for_each(spec, specs) {
		struct words earlier = { specs->items, spec - specs->items, 0 };

		if (!words_contain(&earlier, *spec))
			vec_push(&spans->pairers, { .spec = *spec,
						    .index = spans->pairers.len,
						    .made = &spans->made });
	}
}

static void reset(struct pairer *pairer)
{
	if (pairer->state && pairer->kind && pairer->kind->free_state)
		pairer->kind->free_state(pairer->state);
	free(pairer->state);
	pairer_unbind(pairer);
	open_spans_free(&pairer->open);
	vec_free(&pairer->losses);
	*pairer = (struct pairer){ .spec = pairer->spec,
				   .index = pairer->index,
				   .made = pairer->made };
}

static void retire_layouts(struct spans *spans)
{
	vec_for_each(layout, &spans->layouts)
		vec_push(&spans->old_layouts, *layout);
	vec_free(&spans->layouts);
}

void spans_free(struct spans *spans)
{
	vec_for_each(pairer, &spans->pairers)
		reset(pairer);
	vec_free(&spans->pairers);
	retire_layouts(spans);
	vec_for_each(layout, &spans->old_layouts)
		span_layout_free(*layout);
	vec_free(&spans->old_layouts);
	for (size_t i = 0; i < spans->made.room; i++)
		vec_free(&spans->made.items[i].payload);
	vec_free(&spans->made);
}

/* "BEGIN..END", or the kind's name. Two flags of the same events are told apart by their specs. */
static char *name_of(const struct spans *spans, const struct pairer *pairer)
{
	char *name = pairer->by_name ?
			     xstrdup(pairer->spec) :
			     xasprintf("%s..%s", pairer->first[SPAN_BEGIN]->side.event->name,
				       pairer->first[SPAN_END]->side.event->name);

	vec_for_each(layout, &spans->layouts) {
		if (!strcmp((*layout)->event.name, name)) {
			free(name);
			return xstrdup(pairer->spec);
		}
	}
	return name;
}

static void add_layout(struct spans *spans, struct pairer *pairer, const char *name,
		       const struct paired_event *begin, const struct paired_event *end)
{
	u64 key[SPAN_SIDES] = { begin->shape, end ? end->shape : 0 };
	struct layout_slot *slot = table_add(&pairer->layouts, &key);
	const struct field *end_keys[MAX_SPAN_KEYS + 1] = {};

	if (slot->layout)
		return;
	for (u32 i = 0, len = 0; end && i < pairer->nr_keys; i++) {
		if (begin->keys[SPAN_BEGIN][i].field && end->keys[SPAN_END][i].field)
			end_keys[len++] = end->keys[SPAN_END][i].field;
	}
	slot->layout = span_layout_new(name, &begin->side, end ? &end->side : NULL, end_keys,
				       pairs_call_trees(pairer));
	slot->layout->pairer = pairer->index;
	/* With numbers that differ, the layouts count as those of one reloaded event. */
	slot->layout->event.attr.config = slot->layout->event.index = spans->layouts.len;
	vec_push(&spans->layouts, slot->layout);
}

struct shaped_event {
	u64 key;
	const struct paired_event *event;
};

static int add_layouts(struct spans *spans, struct pairer *pairer, struct error *err)
{
	TABLE(struct shaped_event) shapes[SPAN_SIDES] = {};
	char *name = name_of(spans, pairer);

	vec_for_each(event, &pairer->events) {
		for (int side = 0; *event && side < SPAN_SIDES; side++) {
			if ((*event)->is[side])
				table_add(&shapes[side], &(*event)->shape)->event = *event;
		}
	}
	table_for_each(begin, &shapes[SPAN_BEGIN]) {
		table_for_each(end, &shapes[SPAN_END]) {
			if (begin->event->group == end->event->group &&
			    spans->layouts.len <= MAX_LAYOUTS)
				add_layout(spans, pairer, name, begin->event, end->event);
		}
		add_layout(spans, pairer, name, begin->event, NULL);
	}
	table_free(&shapes[SPAN_BEGIN]);
	table_free(&shapes[SPAN_END]);
	free(name);
	if (spans->layouts.len > MAX_LAYOUTS)
		return error_set(err, E2BIG, "--span %s: its events have over %d pairs of layouts",
				 pairer->spec, MAX_LAYOUTS);
	return 0;
}

int spans_bind(struct spans *spans, const struct recording *recording,
	       const struct formats *formats, bool continues, struct error *err)
{
	retire_layouts(spans);
	spans->made.len = spans->nr_taken = spans->finishing = 0;
	spans->finished = false;
	vec_for_each(pairer, &spans->pairers) {
		if (!continues)
			reset(pairer);
		pairer->counts = (struct span_counts){};
		pairer->open.abandoned = 0;
		if (pairer_bind(pairer, recording, formats, err) || add_layouts(spans, pairer, err))
			return -err->code;
	}
	return 0;
}

static int latest_first(const void *left, const void *right)
{
	const struct time_interval *a = left, *b = right;

	return compare(b->from, a->from);
}

int spans_read_losses(struct spans *spans, struct input *input, struct error *err)
{
	struct losses losses = {};
	int ret = input_read_losses(input, &losses, err);

	vec_for_each(pairer, &spans->pairers) {
		vec_for_each(window, &losses.windows) {
			if (window->event == NO_ID || pairer->events.items[window->event])
				vec_push(&pairer->losses,
					 { window->from, min(window->to, U64_MAX - 1) });
		}
		vec_sort(&pairer->losses, latest_first);
	}
	losses_free(&losses);
	return ret;
}

void spans_add_loss(struct spans *spans, const struct lost_record *lost)
{
	vec_for_each(pairer, &spans->pairers) {
		u32 index = lost->event->index;

		if (!lost->filtered &&
		    (!lost->exact || (index < pairer->events.len && pairer->events.items[index])))
			pairer->losses_end = max(pairer->losses_end, lost->last_time + 1);
	}
}

bool spans_take(const struct spans *spans, const struct event *event)
{
	vec_for_each(pairer, &spans->pairers) {
		if (pairer->events.items[event->index])
			return true;
	}
	return false;
}

u64 spans_oldest(const struct spans *spans)
{
	u64 oldest = U64_MAX;

	vec_for_each(pairer, &spans->pairers) {
		if (pairer->open.oldest)
			oldest = min(oldest, pairer->open.oldest->time);
	}
	return oldest;
}

void spans_note_exits(struct spans *spans, const struct spaces *spaces)
{
	vec_for_each(pairer, &spans->pairers)
		pairer_note_exits(pairer, spaces);
}

void spans_finish(struct spans *spans, u64 time)
{
	spans->last = (struct sample){ .time = time };
	spans->finished = true;
}

bool spans_make_open(struct spans *spans)
{
	spans->made.len = spans->nr_taken = 0;
	while (!spans->made.len && spans->finishing < spans->pairers.len) {
		struct pairer *pairer = &spans->pairers.items[spans->finishing];
		struct open_span *begin = pairer->open.oldest;

		open_spans_release(&pairer->open);
		if (!begin)
			spans->finishing++;
		/* From each record to the next, the last is always left, and is no worst case. */
		else if (pairer->first[SPAN_BEGIN]->is[SPAN_END] && !spans->options->open)
			pairer_drop(pairer, begin, &pairer->counts.unended);
		else if (pairer->kind && pairer->kind->is_open &&
			 !pairer->kind->is_open(pairer, begin))
			pairer_drop(pairer, begin, &pairer->counts.cancelled);
		else
			pairer_end(pairer, begin, NULL, &spans->last);
	}
	return spans->made.len;
}

struct span_counts spans_counts(const struct spans *spans, u32 index)
{
	const struct pairer *pairer = &spans->pairers.items[index];
	struct span_counts counts = pairer->counts;

	counts.abandoned = pairer->open.abandoned;
	counts.unended += counts.abandoned;
	vec_for_each(event, &pairer->events) {
		const struct perf_event_attr *attr = *event ? &(*event)->side.event->attr : NULL;

		counts.thinned |= attr && attr->type == PERF_TYPE_TRACEPOINT &&
				  (attr->freq || attr->sample_period > 1);
	}
	counts.kind = pairer->kind ? pairer->kind->name : NULL;
	return counts;
}
