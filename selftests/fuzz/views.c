// SPDX-License-Identifier: GPL-2.0
/* A whole recording, through what the report's views parse: spans, groups, topology, processes. */
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/derive/process-tree.h"
#include "analysis/span/feed.h"
#include "output/text/view.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The events are those of the host tests' recordings, which the fuzzer starts from. */
static const char *const spans[] = { NULL, "submit,done,tag", "submit,submit,disk,cpu" };

static void show(struct profile *profile, const struct query *query)
{
	struct view_options options = { .header = true, .show_info = true, .table.group = true };
	struct process_tree tree = {};
	struct report *report;
	struct error err;
	struct view view;

	report = profile_ask(profile, query, &err);
	if (!report)
		return;
	view_init(&view, report, &options);
	view.out = fopen("/dev/null", "we");
	view.processes = &tree;
	render_text(&view, &err);
	if (!query->feed && !process_tree_build(&tree, profile, query, &err))
		render_tasks_text(&view, &err);
	fclose(view.out);
	vec_free(&tree.nodes);
	view_free(&view);
	report_free(report);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* Nothing can be opened below a device, so the recording's paths lead nowhere. */
	struct profile_options options = { .jobs = 1, .names.symfs = "/dev/null" };
	const char *span = spans[size / 8 % ARRAY_SIZE(spans)];
	struct query query = { .value = "period", .worst = 2 };
	int fd = memfd_create("recording", 0);
	struct profile *profile;
	struct error err;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	vec_push(&options.inputs, xasprintf("/proc/self/fd/%d", fd));
	query.feed = span ? span_feed_new(span, false) : NULL;
	profile = profile_load(&options, &err);
	if (profile)
		show(profile, &query);
	profile_free(profile);
	span_feed_free(query.feed);
	words_free(&options.inputs);
	close(fd);
	return 0;
}
