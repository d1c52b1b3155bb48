// SPDX-License-Identifier: GPL-2.0
/* What the frames counted themselves: samples with no name, and samples by address. */
#include "analysis/count/merge.h"

struct nameless {
	struct nameless_key {
		const char *dso, *advice;
		size_t histogram;
	} key;
	u64 samples;
};

struct nameless_object {
	struct {
		struct object *object;
		size_t histogram;
	} key;
	const char *dso;
	u64 samples;
};

static int by_samples(const void *left, const void *right)
{
	const struct unnamed *a = left, *b = right;

	int order = compare(b->samples, a->samples) ?: strcmp(a->dso, b->dso);

	return order ?:
		       strcmp(a->advice ?: "", b->advice ?: "") ?:
		       compare(a->histogram, b->histogram);
}

void merge_unnamed(struct merge *merge)
{
	TABLE(struct nameless_object) objects = {};
	TABLE(struct nameless) causes = {};

	vec_for_each(result, &merge->results) {
		table_for_each(frame, &result->worker->cache.frames) {
			struct nameless_object sought = { .key.object = frame->key.object },
					       *object;

			if (frame->key.symbol || !frame->self.samples)
				continue;
			sought.key.histogram = *context_key(&result->worker->rows,
							    frame->key.tag >> TAG_CONTEXT_SHIFT);
			object = table_add(&objects, &sought.key);
			object->dso = frame->location.site->site.dso;
			object->samples += frame->self.samples;
		}
	}
	table_for_each(object, &objects) {
		struct nameless_key key = { .dso = object->dso,
					    .histogram = object->key.histogram };

		if (object->key.object)
			key.advice = strings_add(&merge->dictionary->strings,
						 object_advice(object->key.object));
		table_add(&causes, &key)->samples += object->samples;
		merge->report->histograms.items[key.histogram].unnamed += object->samples;
	}
	table_for_each(cause, &causes)
		vec_push(&merge->report->unnamed,
			 (struct unnamed){ cause->key.dso, cause->key.advice, cause->samples,
					   cause->key.histogram });
	vec_sort(&merge->report->unnamed, by_samples);
	table_free(&objects);
	table_free(&causes);
}

static int by_address(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	return compare(a->site, b->site) ?: compare(a->addr, b->addr);
}

void merge_hits(struct merge *merge)
{
	vec_for_each(result, &merge->results) {
		table_for_each(frame, &result->worker->cache.frames) {
			const struct hist_frame *real = frame;
			u32 index;

			if (count_is_zero(frame->self) ||
			    (merge->plan->query->nr_hit_symbols && !frame->key.addr))
				continue;
			while (real->key.outer != NO_INDEX)
				real = &result->worker->cache.frames.items[real->key.outer];
			index = *context_key(&result->worker->rows,
					     frame->key.tag >> TAG_CONTEXT_SHIFT);
			vec_push(&merge->report->histograms.items[index].hits,
				 (struct hit){ real->location.site->index, frame->key.addr,
					       frame->self });
		}
	}
	vec_for_each(histogram, &merge->report->histograms) {
		size_t distinct = 0;

		vec_sort(&histogram->hits, by_address);
		vec_for_each(hit, &histogram->hits) {
			if (distinct && !by_address(hit, &histogram->hits.items[distinct - 1]))
				count_add(&histogram->hits.items[distinct - 1].count, hit->count);
			else
				histogram->hits.items[distinct++] = *hit;
		}
		histogram->hits.len = distinct;
	}
}
