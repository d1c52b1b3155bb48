// SPDX-License-Identifier: GPL-2.0
#include "capture/backend/blackbox.h"

#include <fnmatch.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/events/device.h"
#include "capture/events/patterns.h"
#include "capture/options/system.h"
#include "decode/module/blackbox.h"

#define PARAMETERS "/sys/module/profring/parameters/"

struct blackbox {
	struct backend backend;
	struct buffer records;
};

struct box_reader {
	const struct session_options *options;
	struct event_plan *plan;
	int fd;
	struct buffer catalog;
	struct box box;
	struct box_copy copy;
	/* How many of the box's events have been chosen or skipped. */
	size_t planned;
	/* Why a filter did not fit an event of a glob, and whether any filter did fit. */
	struct error misfit;
	bool filtered;
	struct error *err;
};

static int refuse(int code, struct error *err)
{
	if (code == ENODATA)
		return error_set(
			err, code,
			"the black box is empty: no event has matched " PARAMETERS
			"blackbox, or blackbox_kb is 0; write a glob such as 'mydrv:*' there");
	if (code == EXDEV)
		return error_set(
			err, code,
			"the black box has the machine's pids: read it outside this pid namespace");
	return error_set(err, code, "cannot read the black box: %m");
}

/* The last -e that names @name, or NULL. @by_glob gets whether a glob did. */
static const struct event_request *find_request(const struct session_options *options,
						const char *name, bool *by_glob)
{
	const struct event_request *found = NULL;

	vec_for_each(request, &options->events) {
		struct words words = {};

		words_split(&words, request->list);
		vec_for_each(word, &words) {
			if (fnmatch(*word, name, 0))
				continue;
			found = request;
			*by_glob = is_glob(*word);
		}
		words_free(&words);
	}
	return found;
}

static int plan_event(struct box_reader *reader, size_t index)
{
	struct box_event *kept = &reader->box.events.items[index];
	struct dense_event *decoded = &reader->box.decoder.events.items[index];
	bool by_glob = false;
	const struct event_request *request = find_request(reader->options, kept->name, &by_glob);
	struct planned *event;
	int ret;

	kept->skipped = reader->options->events.len && !request;
	if (kept->skipped)
		return 0;
	vec_push(&reader->plan->events, { .desc = { .name = xstrdup(kept->name),
						    .source = SOURCE_PRODUCER,
						    .producer = decoded->type },
					  .attr = kept->attr,
					  .leader = reader->plan->events.len,
					  .id = PROFRING_ID_BASE + index });
	event = vec_last(&reader->plan->events);
	buffer_add(&event->desc.format, kept->format.items, kept->format.len);
	if (!request || !request->filter)
		return 0;
	ret = planned_set_filter(event, request->filter, &reader->misfit);
	if (ret == -ENOENT && by_glob)
		return 0;
	if (ret) {
		*reader->err = reader->misfit;
		return ret;
	}
	vec_append(&decoded->filter.tests, event->filter.tests.items, event->filter.tests.len);
	decoded->filter_until = U64_MAX;
	reader->filtered = true;
	return 0;
}

static int read_catalog(struct box_reader *reader)
{
	struct profring_box_catalog request = { .size = reader->catalog.len };
	int ret = 0;

	reader->catalog.len = 0;
	do {
		vec_reserve(&reader->catalog, request.size);
		request.buffer = (uintptr_t)reader->catalog.items;
		request.size = reader->catalog.room;
		if (ioctl(reader->fd, PROFRING_IOC_BOX_CATALOG, &request))
			return refuse(errno, reader->err);
	} while (request.size > reader->catalog.room);
	reader->catalog.len = request.size;
	if (!box_take_catalog(&reader->box, &reader->catalog))
		return error_set(reader->err, EBADMSG, "the black box's catalog is corrupt");
	while (!ret && reader->planned < reader->box.events.len)
		ret = plan_event(reader, reader->planned++);
	return ret;
}

/* The catalog is read again after the ring, which may have records of sites that came meanwhile. */
static int copy_ring(struct box_reader *reader, u32 cpu, u64 size)
{
	struct box_copy *copy = &reader->copy;
	struct profring_box_read request;
	size_t events;
	int code, ret;

	do {
		events = reader->box.events.len;
		copy->data.len = copy->losses.len = 0;
		vec_reserve(&copy->data, size);
		vec_reserve(&copy->losses, events);
		request = (struct profring_box_read){ .cpu = cpu,
						      .nr_events = events,
						      .data = (uintptr_t)copy->data.items,
						      .size = size,
						      .losses = (uintptr_t)copy->losses.items };
		code = ioctl(reader->fd, PROFRING_IOC_BOX_READ, &request) ? errno : 0;
		ret = read_catalog(reader);
	} while (!ret && code == ENOBUFS && reader->box.events.len > events);
	copy->state = request.state;
	copy->data.len = size;
	copy->losses.len = request.nr_events;
	return ret ?: code ? refuse(code, reader->err) : 0;
}

static void warn_of_unfiltered_loss(const struct box_reader *reader)
{
	for (size_t i = 0; i < reader->copy.losses.len; i++) {
		const struct profring_box_loss *loss = &reader->copy.losses.items[i];

		if (reader->box.decoder.events.items[i].filter_until &&
		    (loss->overwritten || loss->dropped))
			warnings_add(
				reader->plan->warnings,
				"the loss of %s counts records that --filter would have dropped",
				reader->box.events.items[i].name);
	}
}

static int read_box(struct box_reader *reader, struct blackbox *blackbox)
{
	const struct cpu_mask *cpus = &reader->options->cpus;
	bool all_cpus = !cpu_mask_count(cpus);
	int ret = read_catalog(reader);

	for (size_t i = 0; !ret && i < reader->box.rings.len; i++) {
		u32 cpu = reader->box.rings.items[i].cpu;

		if (!all_cpus && !cpu_mask_has(cpus, cpu))
			continue;
		blackbox->backend.pages = reader->box.rings.items[i].pages.len;
		ret = copy_ring(reader, cpu, reader->box.rings.items[i].size);
		if (ret)
			return ret;
		warn_of_unfiltered_loss(reader);
		if (!box_decode(&reader->box, cpu, &reader->copy, &blackbox->records))
			warnings_add(
				reader->plan->warnings,
				"the black box is corrupt on CPU %u, whose newest records are missing",
				cpu);
	}
	if (!ret && !reader->plan->events.len)
		return error_set(reader->err, ENOENT,
				 "the black box keeps no such event: " PARAMETERS
				 "blackbox names those that it keeps");
	if (!ret && reader->misfit.code && !reader->filtered)
		return error_set(reader->err, EUSAGE, "%s", reader->misfit.text);
	return ret;
}

static int check_options(const struct session_options *options, struct error *err)
{
	if (options->command || options->pids.len || options->tids.len || options->duration ||
	    options->call_graph || options->overwrite || options->off_cpu || options->wait_events ||
	    options->frequency || options->period || options->pages ||
	    options->backend == BACKEND_PERF || options->cgroups || options->by_user ||
	    options->delay || options->control || options->switch_events || options->branches)
		return error_set(
			err, EUSAGE,
			"--blackbox reads what has been kept already: it takes -e, --filter and -C, but no command and no other flag for live rings");
	return 0;
}

static struct blackbox *to_blackbox(struct backend *backend)
{
	return container_of(backend, struct blackbox, backend);
}

static void list_fds(struct backend *backend __maybe_unused, struct pollfds *fds __maybe_unused)
{
}

static int start(struct backend *backend __maybe_unused, struct error *err __maybe_unused)
{
	return 0;
}

static void do_nothing(struct backend *backend __maybe_unused)
{
}

static int mark(struct backend *backend __maybe_unused, bool snapshot __maybe_unused,
		struct error *err __maybe_unused)
{
	return 0;
}

static int collect(struct backend *backend, struct extents *extents,
		   struct error *err __maybe_unused)
{
	extents_add(extents, to_blackbox(backend)->records.items,
		    to_blackbox(backend)->records.len);
	return 0;
}

static void close_blackbox(struct backend *backend)
{
	vec_free(&to_blackbox(backend)->records);
	free(to_blackbox(backend));
}

static const struct backend_ops blackbox_ops = {
	.name = "blackbox",
	.list_fds = list_fds,
	.start = start,
	.stop = do_nothing,
	.mark = mark,
	.collect = collect,
	.release = do_nothing,
	.close = close_blackbox,
};

struct backend *blackbox_open(const struct session_options *options, struct event_plan *plan,
			      struct error *err)
{
	struct box_reader reader = { .options = options, .plan = plan, .err = err };
	struct blackbox *blackbox;
	int ret;

	reader.fd = check_options(options, err) ?: device_open(err);
	if (reader.fd < 0)
		return NULL;
	blackbox = xcalloc(1, sizeof(*blackbox));
	blackbox->backend.ops = &blackbox_ops;
	plan->producers = true;
	ret = read_box(&reader, blackbox);
	close(reader.fd);
	vec_free(&reader.catalog);
	box_copy_free(&reader.copy);
	box_free(&reader.box);
	if (!ret)
		return &blackbox->backend;
	close_blackbox(&blackbox->backend);
	return NULL;
}
