// SPDX-License-Identifier: GPL-2.0
/* The tests of a question's filters, on samples, threads and functions. */
#include <fnmatch.h>

#include "analysis/filter/filter-history.h"
#include "decode/perf/event-names.h"
#include "base/search.h"
#include "decode/perf/waits.h"
#include "resolve/resolver.h"

static int parse_ids(const char *what, const char *list, struct id_list *ids, struct error *err)
{
	struct words words = {};
	int ret = 0;
	u64 id;

	words_split(&words, list ?: "");
	for (size_t i = 0; !ret && i < words.len; i++) {
		ret = parse_u64(what, words.items[i], 0, U32_MAX, &id, err);
		vec_push(ids, id);
	}
	words_free(&words);
	return ret;
}

/* A comma between the slashes of "cpu/event=1,umask=2/" separates nothing. */
static void split_events(struct words *events, const char *list)
{
	struct words parts = {};
	bool open = false;

	words_split(&parts, list);
	vec_for_each(part, &parts) {
		char *before = open ? events->items[--events->len] : NULL;

		vec_push(events, before ? xasprintf("%s,%s", before, *part) : xstrdup(*part));
		free(before);
		/* The path of "uprobe:/bin/sh:main" follows a colon, and opens no list of terms. */
		if (open || (*part)[strcspn(*part, ":/")] == '/') {
			for (const char *at = *part; *at; at++)
				open ^= *at == '/';
		}
	}
	words_free(&parts);
}

bool filter_options_given(const struct filter_options *options)
{
	return options->events || options->fields || options->cpus || options->time ||
	       options->comms || options->pids || options->tids || options->dsos ||
	       options->symbols || options->symbol_part;
}

int filter_init(struct filter *filter, const struct filter_options *options, struct error *err)
{
	filter->options = *options;
	filter->history = xcalloc(1, sizeof(*filter->history));
	filter->history->first_time = U64_MAX;
	split_events(&filter->events, options->events ?: "");
	words_split(&filter->comms, options->comms ?: "");
	words_split(&filter->dsos, options->dsos ?: "");
	words_split(&filter->symbols, options->symbols ?: "");
	if (options->cpus) {
		filter->cpus = xcalloc(1, sizeof(*filter->cpus));
		if (parse_cpus("-C", options->cpus, filter->cpus, err))
			return -err->code;
	}
	if (parse_ids("--pid", options->pids, &filter->pids, err) ||
	    parse_ids("--tid", options->tids, &filter->tids, err))
		return -err->code;
	return time_filter_init(&filter->time, options->time, options->zoom.from, options->zoom.to,
				err);
}

static void unbind(struct filter *filter)
{
	vec_for_each(event, &filter->by_event)
		field_filter_free(&event->fields);
	vec_free(&filter->by_event);
}

void filter_free(struct filter *filter)
{
	unbind(filter);
	free(filter->cpus);
	words_free(&filter->events);
	words_free(&filter->comms);
	words_free(&filter->dsos);
	words_free(&filter->symbols);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	time_filter_free(&filter->time);
	for (size_t i = 0; filter->history && i < NR_TESTS; i++)
		strings_free(&filter->history->values[i]);
	free(filter->history);
}

static bool names_event(const char *typed, const char *name)
{
	return event_answers_to(name, typed) || !fnmatch(typed, name, 0);
}

static bool allows_event(const struct filter *filter, const char *name)
{
	if (filter->events.len)
		strings_add(&filter->history->values[TEST_EVENT], name);
	vec_for_each(typed, &filter->events) {
		if (names_event(*typed, name))
			return true;
	}
	return !filter->events.len;
}

static int bind_fields(struct filter *filter, struct event_filter *event,
		       const struct event_format *format, struct error *err)
{
	struct filter_history *history = filter->history;
	int ret = format ? field_filter_compile(&event->fields, filter->options.fields, format,
						NULL, err) :
			   -ENOENT;

	history->has_fields |= !ret;
	if (ret != -ENOENT)
		return ret;
	if (format && !history->field_error.code)
		history->field_error = *err;
	event->dropped = event->lacks_fields = true;
	field_filter_free(&event->fields);
	event->fields = (struct field_filter){};
	return 0;
}

static int add_event(struct filter *filter, const struct event *event,
		     const struct event_format *format, struct error *err)
{
	struct event_filter *bound;

	vec_push(&filter->by_event, (struct event_filter){
					    .dropped = !allows_event(filter, event->name),
					    .wait = wait_kind(event) != WAIT_NONE,
				    });
	bound = vec_last(&filter->by_event);
	return bound->dropped || !filter->options.fields ? 0 :
							   bind_fields(filter, bound, format, err);
}

int filter_bind(struct filter *filter, const struct recording *recording,
		const struct formats *formats, struct error *err)
{
	u64 has = 0;

	unbind(filter);
	vec_for_each(event, &recording->events) {
		int ret = add_event(filter, *event, formats ? formats_find(formats, *event) : NULL,
				    err);

		if (ret)
			return ret;
		has |= (*event)->attr.sample_type;
	}
	if (filter->cpus && recording->events.len && !(has & PERF_SAMPLE_CPU))
		return error_set(
			err, EINVAL,
			"-C needs each sample's CPU, which this recording lacks; record with -a or -C");
	if (filter->time.active && recording->events.len && !(has & PERF_SAMPLE_TIME))
		return error_set(
			err, EINVAL,
			"--time needs each sample's time, which this recording lacks; record with -T");
	return 0;
}

int filter_bind_event(struct filter *filter, const struct event *event,
		      const struct event_format *format, struct error *err)
{
	if (!event->index)
		unbind(filter);
	return add_event(filter, event, format, err);
}

static int check_event_name(const struct filter_history *history, const char *typed,
			    struct error *err)
{
	struct buffer names = {};
	int ret;

	table_for_each(name, &history->values[TEST_EVENT].index) {
		if (names_event(typed, name->text))
			return 0;
	}
	history_list(history, TEST_EVENT, typed, &names);
	ret = error_set(err, ENOENT, "the recording has no event '%s'; it has: %s", typed,
			buffer_text(&names));
	vec_free(&names);
	return ret;
}

int filter_check_names(const struct filter *filter, struct error *err)
{
	vec_for_each(typed, &filter->events) {
		if (check_event_name(filter->history, *typed, err))
			return -err->code;
	}
	return 0;
}

int filter_check_events(const struct filter *filter, struct error *err)
{
	const struct filter_history *history = filter->history;

	if (filter_check_names(filter, err))
		return -err->code;
	if (!filter->options.fields || history->has_fields)
		return 0;
	if (history->field_error.code)
		return error_set(err, EUSAGE, "%s", history->field_error.text);
	return error_set(err, EUSAGE, "--filter tests fields, and none of these events has any");
}

bool filter_has_sample_tests(const struct filter *filter)
{
	return filter->events.len || filter->cpus || filter->time.active ||
	       filter->options.fields || filter->options.zoom.nr_instants;
}

bool filter_has_site_tests(const struct filter *filter)
{
	const struct filter_options *options = &filter->options;

	return filter->dsos.len || filter->symbols.len || options->symbol_part ||
	       options->zoom.dso || options->zoom.sym;
}

static bool allows_time(const struct filter *filter, const struct sample *sample, bool wait)
{
	u64 from = wait ? wait_start(sample) : sample->time, until = sample->time;
	bool passed = from < until ? time_filter_clip(&filter->time, &from, &until) :
				     !until || time_filter_has(&filter->time, until);

	return history_note(filter->history, TEST_TIME, passed, NULL,
			    filter->time.last ? U64_MAX : sample->time);
}

static bool is_instant(const struct zoom *zoom, u64 time)
{
	size_t at = count_leading(i, zoom->nr_instants, zoom->instants[i] < time);

	return at < zoom->nr_instants && zoom->instants[at] == time;
}

const char *kernel_name_at(void *context, u64 address, u64 *offset)
{
	struct kernel_at *kernel = context;
	struct resolved_address found;
	struct thread_view view;

	spaces_view(kernel->spaces, NO_ID, NO_ID, kernel->time, &view);
	resolve_address(maps_find(view.kernel, address), address, 0, &found);
	if (!found.symbol)
		return NULL;
	*offset = found.addr - found.symbol->start;
	free(kernel->name);
	kernel->name = symbol_demangle(found.object, found.symbol);
	return kernel->name;
}

bool filter_fields(const struct filter *filter, const struct sample *sample)
{
	const struct event_filter *event = &filter->by_event.items[sample->event->index];
	struct kernel_at kernel = { filter->spaces, sample->time, NULL };
	struct thread_view view = {};
	bool allowed;

	if (event->fields.needs_comm)
		spaces_view(filter->spaces, sample->pid, sample->tid, sample->time, &view);
	allowed = field_filter_matches(&event->fields, sample,
				       &(struct address_names){ kernel_name_at, &kernel },
				       view.comm ?: "");
	free(kernel.name);
	return allowed;
}

bool filter_sample(const struct filter *filter, const struct sample *sample)
{
	const struct event_filter *event = &filter->by_event.items[sample->event->index];
	struct filter_history *history = filter->history;

	if ((filter->events.len || event->dropped) &&
	    !history_note(history, TEST_EVENT, !event->dropped, NULL, U64_MAX))
		return false;
	if (filter->cpus &&
	    !history_note(history, TEST_CPU, cpu_mask_has(filter->cpus, sample->cpu), NULL,
			  sample->cpu))
		return false;
	if (filter->options.zoom.nr_instants && !is_instant(&filter->options.zoom, sample->time))
		return false;
	if (filter->time.active && !allows_time(filter, sample, event->wait))
		return false;
	return !filter->options.fields || event->follows_entries ||
	       history_note(history, TEST_FIELDS, filter_fields(filter, sample), NULL, U64_MAX);
}

static bool allows_id(const struct filter *filter, enum filter_test test, const struct id_list *ids,
		      u32 id)
{
	bool listed = false;

	vec_for_each(item, ids)
		listed |= *item == id;
	return !ids->len || history_note(filter->history, test, listed, NULL, id);
}

/* Splitting @list loses a name that has a comma in it, or a blank at either end. */
static bool is_listed(const struct words *names, const char *list, const char *name)
{
	size_t len = strlen(name);

	for (const char *at = list; len && (at = strstr(at, name)); at++)
		if ((at == list || at[-1] == ',') && (!at[len] || at[len] == ','))
			return true;
	return words_contain(names, name);
}

/* @names is @list, split. A name passes as it is @shown, or in its @other form, which may be NULL. */
static bool allows_name(const struct filter *filter, enum filter_test test,
			const struct words *names, const char *list, const char *shown,
			const char *other)
{
	return !names->len || history_note(filter->history, test,
					   is_listed(names, list, shown) ||
						   (other && is_listed(names, list, other)),
					   shown, 0);
}

static bool has_every_line(const char *name, const char *lines)
{
	for (size_t len; *lines; lines += len + !!lines[len]) {
		len = strcspn(lines, "\n");
		if (!memmem(name, strlen(name), lines, len))
			return false;
	}
	return true;
}

bool filter_task(const struct filter *filter, const struct task *task)
{
	const struct zoom *zoom = &filter->options.zoom;

	if ((zoom->has_pid && zoom->pid != task->pid) ||
	    (zoom->has_tid && zoom->tid != task->tid) ||
	    (zoom->comm && strcmp(zoom->comm, task->comm)))
		return false;
	return allows_id(filter, TEST_PID, &filter->pids, task->pid) &&
	       allows_id(filter, TEST_TID, &filter->tids, task->tid) &&
	       allows_name(filter, TEST_COMM, &filter->comms, filter->options.comms, task->comm,
			   NULL);
}

bool filter_site(const struct filter *filter, const struct site *site)
{
	const struct zoom *zoom = &filter->options.zoom;
	const char *part = filter->options.symbol_part;

	if ((zoom->dso && strcmp(zoom->dso, site->dso)) ||
	    (zoom->sym && strcmp(zoom->sym, site->sym)))
		return false;
	return allows_name(filter, TEST_DSO, &filter->dsos, filter->options.dsos, site->dso,
			   site->object ? site->object->desc.path : NULL) &&
	       allows_name(filter, TEST_SYMBOL, &filter->symbols, filter->options.symbols,
			   site->sym, site->symbol ? site->symbol->name : NULL) &&
	       (!part || history_note(filter->history, TEST_SYMBOL_PART,
				      has_every_line(site->sym, part), site->sym, 0));
}
