// SPDX-License-Identifier: GPL-2.0
/* A line for each distinct stack, as flame graph tools read them. */
#include "decode/perf/waits.h"
#include "output/export/export.h"
#include "output/text/terminal.h"

/* Stacks that read the same are one, whatever thread or object they came from. */
struct folded_frame {
	struct {
		/* Pooled, and ready to print. */
		const char *name;
		u64 parent;
	} key;
	/* Frame 0 is above all stacks, so 0 also means none. */
	u32 first_child, last_child, next;
	u32 name_len;
	/* In the baseline, then in the report. */
	u64 counts[2];
};

struct folder {
	struct view *view;
	struct strings names;
	TABLE(struct folded_frame) frames;
	struct buffer scratch;
	bool by_samples;
};

static const char *pool_name(struct folder *folder, const char *name)
{
	folder->scratch.len = 0;
	put_folded_name(&folder->scratch, name);
	return strings_add(&folder->names, buffer_text(&folder->scratch));
}

static u32 add_frame(struct folder *folder, u32 parent, const char *name)
{
	typeof(folder->frames.items->key) key = { name, parent };
	u32 known = folder->frames.len;
	struct folded_frame *frame = table_add(&folder->frames, &key),
			    *frames = folder->frames.items;
	u32 index = table_index(&folder->frames, frame);

	if (index == known) {
		frame->name_len = strlen(name);
		if (frames[parent].first_child)
			frames[frames[parent].last_child].next = index;
		else
			frames[parent].first_child = index;
		frames[parent].last_child = index;
	}
	return index;
}

/* A comparison goes by function alone, since a rebuilt program often has another name. */
static void add_stacks(struct folder *folder, const struct report *report,
		       const struct histogram *histogram, bool is_new)
{
	const char **names = xcalloc(report->sites.len + 1, sizeof(*names));
	u32 *frame_of = xcalloc(histogram->nodes.len + 1, sizeof(u32));
	bool comparing = folder->view->diff;

	for (size_t i = 0; i < report->sites.len; i++) {
		const struct site *site = &report->sites.items[i];
		const char *name = comparing ? lasting_name(site, &folder->names) : site->sym;

		name = marked_name(folder->view->report, site, name, &folder->names);
		if (comparing)
			name = marked_name(folder->view->diff->baseline, site, name,
					   &folder->names);
		names[i] = pool_name(folder, name);
	}
	for (size_t i = 0; i < histogram->nodes.len; i++) {
		const struct node *node = &histogram->nodes.items[i];

		if (node->parent != NO_INDEX)
			frame_of[i] = add_frame(folder, frame_of[node->parent], names[node->what]);
		else if (!comparing)
			frame_of[i] = add_frame(
				folder, 0, pool_name(folder, report->tasks.items[node->what].comm));
		folder->frames.items[frame_of[i]].counts[is_new] +=
			folder->by_samples ? node->self.samples : node->self.period;
	}
	free(frame_of);
	free(names);
}

static void put_line(struct view *view, const struct buffer *path, const struct folded_frame *frame)
{
	buffer_add(&view->text, path->items + 1, path->len - 1);
	for (int i = !view->diff; i < 2; i++) {
		buffer_putc(&view->text, ' ');
		buffer_decimal(&view->text, frame->counts[i]);
	}
	buffer_putc(&view->text, '\n');
	view_drain(view);
}

static void put_frames(struct view *view, const struct folded_frame *frames)
{
	struct buffer path = {};

	for (u32 at = frames->first_child; at;) {
		buffer_putc(&path, ';');
		buffer_add(&path, frames[at].key.name, frames[at].name_len);
		if (frames[at].counts[0] || frames[at].counts[1])
			put_line(view, &path, &frames[at]);
		if (frames[at].first_child) {
			at = frames[at].first_child;
			continue;
		}
		for (; at; at = frames[at].key.parent) {
			path.len -= 1 + frames[at].name_len;
			if (frames[at].next)
				break;
		}
		at = frames[at].next;
	}
	vec_free(&path);
}

/* The period of every sample, if all stacks agree on one; else 0. */
static u64 even_period(const struct histogram *histogram)
{
	u64 period = histogram->total.period / histogram->total.samples;

	vec_for_each(node, &histogram->nodes)
		if (node->self.period != period * node->self.samples)
			return 0;
	return period;
}

/* The format has room for one event: the first with samples. */
static const struct histogram *choose_event(struct view *view)
{
	const struct histogram *first = NULL, *other = NULL;

	vec_for_each(each, &view->histograms) {
		if ((*each)->total.samples && first)
			other = other ?: *each;
		else if ((*each)->total.samples)
			first = *each;
	}
	if (other)
		warnings_add(&view->warnings,
			     "showing only %s; choose another event, such as %s, with --event",
			     first->event->name, other->event->name);
	return first;
}

/* Where all samples have one period, their number gives the same shares, and is easier to read. */
static bool counts_samples(const struct view *view, const struct histogram *histogram)
{
	u64 period = even_period(histogram);

	if (view->options->show_period || view->options->show_samples)
		return !view->options->show_period;
	if (view->report->query.value || view->report->query.feed ||
	    wait_kind(histogram->event) != WAIT_NONE)
		return false;
	return period &&
	       (!view->diff || period == even_period(diff_find(view->diff, histogram)->old));
}

int render_folded(struct view *view, struct error *err __maybe_unused)
{
	typeof(((struct folded_frame *)NULL)->key) top = {};
	const struct histogram *histogram = choose_event(view);
	struct folder folder = { .view = view };

	if (!histogram)
		return 0;
	folder.by_samples = counts_samples(view, histogram);
	table_add(&folder.frames, &top);
	add_stacks(&folder, view->report, histogram, true);
	if (view->diff)
		add_stacks(&folder, view->diff->baseline, diff_find(view->diff, histogram)->old,
			   false);
	put_frames(view, folder.frames.items);
	table_free(&folder.frames);
	strings_free(&folder.names);
	vec_free(&folder.scratch);
	return 0;
}
