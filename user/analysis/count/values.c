// SPDX-License-Identifier: GPL-2.0
/* Adding up the values of samples, and keeping the worst and the first samples whole. */
#include "analysis/count/values.h"

#include "base/search.h"

/* Compares all that a kept sample shows, so that ties do not depend on the threads. */
static int earliest_first(const void *left, const void *right, void *plan)
{
	const struct worst *a = left, *b = right;
	const struct sample *x = &a->sample, *y = &b->sample;
	int order = compare(x->time, y->time) ?: compare(a->input, b->input);

	(void)plan;
	order = order ?: compare(x->cpu, y->cpu) ?: compare(x->tid, y->tid);
	order = order ?: compare(x->ip, y->ip) ?: compare(a->value, b->value);
	order = order ?: compare(x->raw_size, y->raw_size);
	return order || !x->raw_size ? order : memcmp(x->raw, y->raw, x->raw_size);
}

static int highest_first(const void *left, const void *right, void *plan)
{
	const struct worst *a = left, *b = right;

	return compare(b->value, a->value) ?: earliest_first(a, b, plan);
}

static void shorten(struct sample_list *list, size_t len)
{
	for (; list->len > len; list->len--) {
		free((void *)vec_last(list)->sample.raw);
		vec_free(&vec_last(list)->frames);
	}
}

void sample_list_free(struct sample_list *list)
{
	shorten(list, 0);
	vec_free(list);
}

static void keep_best(const struct plan *plan, struct sample_list *list, bool by_value)
{
	if (list->len)
		qsort_r(list->items, list->len, sizeof(*list->items),
			by_value ? highest_first : earliest_first, (void *)plan);
	shorten(list, by_value ? plan->query->worst : plan->query->first);
}

static size_t nearest_time(const struct query *query, u64 time)
{
	size_t next = count_leading(i, query->nr_near, query->near[i] < time);

	return next == query->nr_near ||
			       (next && time - query->near[next - 1] <= query->near[next] - time) ?
		       next - 1 :
		       next;
}

/* Cuts @list to the nearest samples of each time. Sets @least, unless it is NULL, for the full. */
static void keep_nearest(const struct plan *plan, struct sample_list *list, u64 *least)
{
	const struct query *query = plan->query;
	u32 *counts = xcalloc(query->nr_near, sizeof(*counts));
	size_t kept = 0;

	if (list->len)
		qsort_r(list->items, list->len, sizeof(*list->items), highest_first, (void *)plan);
	vec_for_each(each, list) {
		size_t at = nearest_time(query, each->sample.time);
		struct worst sample = *each;

		if (counts[at] == query->worst)
			continue;
		if (++counts[at] == query->worst && least)
			least[at] = sample.value;
		*each = list->items[kept];
		list->items[kept++] = sample;
	}
	shorten(list, kept);
	free(counts);
}

static void keep_frames(struct hist_iter *iter, struct worst *kept)
{
	struct worker *worker = iter->worker;
	const struct addr_cache *cache = &worker->cache;

	if (!worker->plan->reads_chains)
		iter_find_chain(iter);
	for (struct chain_cursor at = CHAIN_START; chain_next(&iter->chain, &at);) {
		u32 flags = at.flags | worker->plan->stack_flags;
		u32 frame = iter_find_addr(iter, HIDDEN_CONTEXT, at.cpumode, flags, at.ip)->id;

		for (; frame != NO_INDEX; frame = cache->frames.items[frame].key.outer)
			vec_push(&kept->frames, &cache->frames.items[frame].location.site->site);
	}
	if (iter->chain.cut) {
		u32 frame = cut_frame(&worker->cache, iter->chain.cut);

		vec_push(&kept->frames, &cache->frames.items[frame].node_site->site);
	}
}

static struct worst copy_sample(struct hist_iter *iter, s128 value)
{
	struct worst kept = {
		.value = value,
		.sample = *iter->sample,
		.format = iter_event(iter)->format,
		.task = iter->thread->task,
		.input = iter->worker->job->dictionary->input,
	};
	struct sample *sample = &kept.sample;

	sample->raw = sample->raw ? xmemdup(sample->raw, sample->raw_size) : NULL;
	sample->chain = sample->counters = sample->user_regs = NULL;
	sample->branches = NULL;
	sample->user_stack = NULL;
	sample->chain_len = sample->nr_branches = sample->nr_counters = sample->user_stack_size = 0;
	keep_frames(iter, &kept);
	return kept;
}

static __noinline void keep(struct hist_iter *iter, struct ranking *ranking, s128 value,
			    bool by_value)
{
	const struct plan *plan = iter->worker->plan;
	size_t wanted = by_value ? plan->query->worst : plan->query->first;

	vec_push(&ranking->samples, copy_sample(iter, value));
	if (ranking->samples.len < 2 * wanted)
		return;
	keep_best(plan, &ranking->samples, by_value);
	ranking->full = true;
	ranking->last_value = vec_last(&ranking->samples)->value;
	ranking->last_time = vec_last(&ranking->samples)->sample.time;
}

static inline void offer(struct hist_iter *iter, struct ranking *ranking, s128 value, bool by_value)
{
	int order = by_value ? compare(ranking->last_value, value) : 0;

	if (!ranking->full || (order ?: compare(iter->sample->time, ranking->last_time)) <= 0)
		keep(iter, ranking, value, by_value);
}

/* A sample's value is how near it lies to the nearest of query.near. */
static __noinline void offer_near(struct hist_iter *iter, struct ranking *ranking)
{
	const struct plan *plan = iter->worker->plan;
	const struct query *query = plan->query;
	u64 time = iter->sample->time;
	size_t at = nearest_time(query, time);
	u64 distance = time < query->near[at] ? query->near[at] - time : time - query->near[at];
	u64 value = INT64_MAX - min(distance, INT64_MAX);

	ranking->least = ranking->least ?: xcalloc(query->nr_near, sizeof(*ranking->least));
	if (value < ranking->least[at])
		return;
	vec_push(&ranking->samples, copy_sample(iter, value));
	if (ranking->samples.len >= 2 * query->nr_near * query->worst)
		keep_nearest(plan, &ranking->samples, ranking->least);
}

void values_add(struct hist_iter *iter)
{
	const struct job_event *event = iter_event(iter);
	const struct plan *plan = iter->worker->plan;
	struct event_counts *counts = iter->thread->counts;
	struct entry *entry = iter_entry(iter);
	bool has_value, is_signed;
	u64 value;

	entry->field = event->fields ? event->fields[plan->nr_keys] : NULL;
	has_value = key_word(&plan->value, entry, &value);
	is_signed = has_value && key_is_signed(&plan->value, entry);
	if (has_value && plan->query->value)
		sketch_add(&iter->worker->rows.values.items[iter->row], value, is_signed);
	if (plan->query->nr_near)
		offer_near(iter, &counts->worst);
	else if (has_value && plan->query->worst)
		offer(iter, &counts->worst, widen_value(value, is_signed), true);
	if (event->format && plan->query->first)
		offer(iter, &counts->first, widen_value(value, is_signed), false);
}

void values_rank(struct hist_iter *iter)
{
	struct worker *worker = iter->worker;
	const struct plan *plan = worker->plan;

	if (!plan->query->worst || strcmp(plan->value.name, "duration") != 0 ||
	    iter->thread->hidden || filter_has_site_tests(&plan->filter))
		return;
	if (plan->reads_chains)
		iter_find_chain(iter);
	offer(iter, &worker->by_histogram.items[iter_event(iter)->histogram].worst,
	      iter->sample->period, true);
}

static void move_samples(const struct plan *plan, struct sample_list *to, struct sample_list *from,
			 bool by_value)
{
	if (from->len)
		vec_append(to, from->items, from->len);
	vec_free(from);
	if (plan->query->nr_near)
		keep_nearest(plan, to, NULL);
	else
		keep_best(plan, to, by_value);
}

void values_merge(const struct plan *plan, struct histogram *histogram, struct event_counts *counts)
{
	histogram->value_signed = plan->value.flags & KEY_SIGNED;
	move_samples(plan, &histogram->worst, &counts->worst.samples, true);
	move_samples(plan, &histogram->first, &counts->first.samples, false);
}

void value_free(const struct sketch *value)
{
	if (value)
		sketch_free((struct sketch *)value);
	free((void *)value);
}
