// SPDX-License-Identifier: GPL-2.0
/* Reads the running module's black box, and chooses among its records by -e, --filter and -C. */
#include "capture/backend/blackbox.h"

#include <fnmatch.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/events/device.h"
#include "capture/events/kernel-names.h"
#include "capture/events/patterns.h"
#include "capture/options/system.h"
#include "decode/module/box-reader.h"

#define PARAMETERS "/sys/module/profring/parameters/"

struct blackbox {
	struct backend backend;
	struct buffer records;
	struct earlier_boot boot;
};

struct box_chooser {
	const struct session_options *options;
	struct event_plan *plan;
	struct box_reader reader;
	struct kernel_types types;
	/* Why a filter did not fit an event of a glob, and whether any filter did fit. */
	struct error misfit;
	bool filtered;
};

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

static int plan_event(struct box_chooser *chooser, size_t index)
{
	struct box_event *kept = &chooser->reader.box.events.items[index];
	struct dense_event *decoded = &chooser->reader.box.decoder.events.items[index];
	bool by_glob = false;
	const struct event_request *request =
		kept->skipped ? NULL : find_request(chooser->options, kept->name, &by_glob);
	struct planned *event;
	int ret;

	kept->skipped |= chooser->options->events.len && !request;
	if (kept->skipped)
		return 0;
	vec_push(&chooser->plan->events, { .desc = { .name = xstrdup(kept->name),
						     .source = SOURCE_PRODUCER,
						     .producer = decoded->type },
					   .attr = kept->attr,
					   .leader = chooser->plan->events.len,
					   .id = PROFRING_ID_BASE + index });
	event = vec_last(&chooser->plan->events);
	buffer_add(&event->desc.format, kept->format.items, kept->format.len);
	if (decoded->flags & PROFRING_EVENT_TRACEPOINT && chooser->reader.is_running)
		format_resolve_names(&event->desc.format, &chooser->types);
	if (!request || !request->filter)
		return 0;
	ret = planned_set_filter(event, request->filter, &chooser->misfit);
	if (ret == -ENOENT && by_glob)
		return 0;
	if (ret) {
		*chooser->reader.err = chooser->misfit;
		return ret;
	}
	if (event->filter.needs_comm)
		return error_set(chooser->reader.err, EUSAGE,
				 "--filter: the black box keeps no thread's name; use common_pid");
	vec_append(&decoded->filter.tests, event->filter.tests.items, event->filter.tests.len);
	decoded->filter_until = U64_MAX;
	chooser->filtered = true;
	return 0;
}

static int plan_events(struct box_chooser *chooser)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < chooser->reader.box.events.len; i++)
		ret = plan_event(chooser, i);
	kernel_types_free(&chooser->types);
	if (!ret && !chooser->plan->events.len)
		return error_set(chooser->reader.err, ENOENT,
				 "the black box keeps no such event: " PARAMETERS
				 "blackbox names those that it keeps");
	if (!ret && chooser->misfit.code && !chooser->filtered)
		return error_set(chooser->reader.err, EUSAGE, "%s", chooser->misfit.text);
	return ret;
}

static void warn_of_unfiltered_loss(const struct box *box, const struct buffer *records,
				    struct warnings *warnings)
{
	for (size_t at = 0; at < records->len;) {
		const struct profring_lost *lost = (const void *)(records->items + at);

		at += lost->header.size;
		if (lost->header.type == PERF_RECORD_LOST &&
		    box->decoder.events.items[lost->id - PROFRING_ID_BASE].filter_until)
			warnings_add(
				warnings,
				"the loss of %s counts records that --filter would have dropped",
				box->events.items[lost->id - PROFRING_ID_BASE].name);
	}
}

static int read_box(struct box_chooser *chooser, int fd, struct blackbox *blackbox)
{
	const struct cpu_mask *cpus = &chooser->options->cpus;
	struct box_reader *reader = &chooser->reader;
	bool all_cpus = !cpu_mask_count(cpus);
	int ret = box_reader_open(reader, fd, PROFRING_DEVICE) ?: plan_events(chooser);

	vec_for_each(ring, &reader->box.rings) {
		blackbox->backend.pages = ring->pages.len;
		blackbox->boot.nr_cpus = max(blackbox->boot.nr_cpus, ring->cpu + 1);
		if (!ret && (all_cpus || cpu_mask_has(cpus, ring->cpu)))
			ret = box_reader_put_ring(reader, ring, &blackbox->records);
	}
	if (!reader->is_running) {
		blackbox->boot.name =
			xstrndup(reader->root.nodename, sizeof(reader->root.nodename));
		blackbox->boot.release =
			xstrndup(reader->root.release, sizeof(reader->root.release));
	}
	blackbox->backend.until = reader->until;
	if (chooser->filtered)
		warn_of_unfiltered_loss(&reader->box, &blackbox->records, reader->warnings);
	ret = ret ?: box_reader_put_names(reader, &blackbox->records);
	box_reader_close(reader);
	return ret;
}

/* Returns a file in memory with the saved box, since the device cannot seek. */
static int save_box(enum box_part part, struct error *err)
{
	int device = device_open(err), fd, ret;
	char chunk[16384];
	ssize_t size = -1;

	if (device < 0)
		return device;
	fd = memfd_create("blackbox", MFD_CLOEXEC);
	ret = box_select(device, part, err);
	while (!ret && fd >= 0 &&
	       (size = TEMP_FAILURE_RETRY(read(device, chunk, sizeof(chunk)))) > 0 &&
	       write(fd, chunk, size) == size)
		;
	if (!ret && size)
		ret = error_set(err, errno, "cannot read the black box: %m");
	close(device);
	if (ret && fd >= 0)
		close(fd);
	return ret ?: fd;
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
	free(to_blackbox(backend)->boot.name);
	free(to_blackbox(backend)->boot.release);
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

const struct earlier_boot *blackbox_earlier_boot(struct backend *backend)
{
	return backend->ops == &blackbox_ops && to_blackbox(backend)->boot.name ?
		       &to_blackbox(backend)->boot :
		       NULL;
}

struct backend *blackbox_open(const struct session_options *options, struct event_plan *plan,
			      struct error *err)
{
	struct box_chooser chooser = {
		.options = options,
		.plan = plan,
		.reader = { .part = options->blackbox,
			    .is_running = options->blackbox != BOX_PREVIOUS,
			    .warnings = plan->warnings,
			    .err = err },
	};
	int fd = check_options(options, err) ?: save_box(options->blackbox, err), ret;
	struct blackbox *blackbox;

	if (fd < 0)
		return NULL;
	blackbox = xcalloc(1, sizeof(*blackbox));
	blackbox->backend.ops = &blackbox_ops;
	plan->producers = true;
	ret = read_box(&chooser, fd, blackbox);
	close(fd);
	if (!ret)
		return &blackbox->backend;
	close_blackbox(&blackbox->backend);
	return NULL;
}
