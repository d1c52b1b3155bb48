// SPDX-License-Identifier: GPL-2.0
/*
 * Checks libprofring's contract, given a recording whose one sample has a field of every kind.
 * With "print" before the recording, prints what the library says of each sample.
 */
#include <errno.h>
#include <poll.h>
#include <profring/profring.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition)

/* One of the library's inner names, which must not meet ours. */
int stream_next;

static void check(int holds, const char *text)
{
	if (holds)
		return;
	fprintf(stderr, "failed: %s\n", text);
	exit(1);
}

static void keep_error(void *context, int error, const char *text)
{
	if (error)
		snprintf(context, 200, "%s", text);
}

static void check_sizes(const char *path)
{
	struct {
		struct profring_file_options known;
		long unknown;
	} newer = { .known.size = sizeof(newer) };
	size_t oldest = sizeof(oldest);
	struct profring_reader *reader;

	CHECK(!profring_open_file(path, &newer.known, &reader));
	profring_close(reader);
	CHECK(!profring_open_file(path, (void *)&oldest, &reader));
	profring_close(reader);
	newer.unknown = 1;
	CHECK(profring_open_file(path, &newer.known, &reader) == -E2BIG && !reader);
	newer.known.size = 0;
	CHECK(profring_open_file(path, &newer.known, &reader) == -EINVAL);
}

static void check_errors(void)
{
	char said[200] = "";
	struct profring_file_options file = { sizeof(file), keep_error, said, NULL, NULL };
	struct profring_live_options live = {
		.size = sizeof(live), .message = keep_error, .context = said, .events = "nonesuch"
	};
	struct profring_reader *reader;

	CHECK(profring_open_file("missing", &file, &reader) == -ENOENT && strstr(said, "missing"));
	CHECK(profring_open_live(&live, &reader) < 0 && strstr(said, "nonesuch"));
	live.flags = 1U << 31;
	CHECK(profring_open_live(&live, &reader) == -EINVAL);
}

static void check_fields(const char *path)
{
	struct profring_field a = { .size = sizeof(a) }, b = a;
	const struct profring_record *record;
	struct profring_reader *reader;

	CHECK(!profring_open_file(path, NULL, &reader));
	CHECK(profring_get_field(reader, "small", &a) == -ENOENT);
	CHECK(profring_next(reader, &record) == 1 && !strcmp(record->event, "demo:all"));
	CHECK(!profring_get_field(reader, "state", &a) && !profring_get_field_at(reader, 0, &b));
	CHECK(a.kind == PROFRING_FIELD_ENUM && (int64_t)a.value == -1 && !strcmp(a.text, "GONE"));
	CHECK(b.kind == PROFRING_FIELD_SIGNED && (int64_t)b.value == -128);
	CHECK(!profring_get_field(reader, "pair", &a) && a.count == 2 && a.items[1] == 2);
	CHECK(!profring_get_field(reader, "bytes", &a) && !memcmp(a.data, "A\0\xff", a.count));
	CHECK(profring_get_field(reader, "nonesuch", &a) == -ENOENT);

	/* An older caller's structure is written only as far as it goes. */
	b = (struct profring_field){ .size = offsetof(struct profring_field, value), .value = 1 };
	CHECK(!profring_get_field(reader, "port", &b) && !strcmp(b.text, "65535") && b.value == 1);

	CHECK(profring_next(reader, &record) == 1 && record->lost == 3 && record->last_time == 5);
	CHECK(profring_next(reader, &record) == 0 && profring_next(reader, &record) == 0);
	profring_close(reader);
}

static void check_timeout_and_stop(void)
{
	struct profring_live_options options = { .size = sizeof(options),
						 .events = "alignment-faults",
						 .pid = getpid(),
						 .timeout_ms = 10 };
	const struct profring_record *record;
	struct profring_reader *reader;
	int ret;

	CHECK(!profring_open_live(&options, &reader));
	while ((ret = profring_next(reader, &record)) > 0)
		;
	CHECK(ret == -EAGAIN);
	profring_stop(reader);
	while ((ret = profring_next(reader, &record)) > 0)
		;
	CHECK(ret == 0);
	profring_close(reader);
}

static void *open_sleeper(void *reader)
{
	char *command[] = { "sh", "-c", "sleep 0.3; touch survived", NULL };
	struct profring_live_options options = { .size = sizeof(options),
						 .events = "alignment-faults",
						 .command = command };

	CHECK(!profring_open_live(&options, reader));
	return NULL;
}

static void check_the_host_is_left_alone(void)
{
	const struct profring_record *record;
	struct profring_reader *reader;
	struct rlimit files;
	pthread_t opener;

	CHECK(!getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max - 1;
	CHECK(!setrlimit(RLIMIT_NOFILE, &files));
	CHECK(!pthread_create(&opener, NULL, open_sleeper, &reader) && !pthread_join(opener, NULL));
	CHECK(!getrlimit(RLIMIT_NOFILE, &files) && files.rlim_cur == files.rlim_max - 1);
	while (profring_next(reader, &record) > 0)
		;
	profring_close(reader);
	CHECK(!access("survived", F_OK));
}

/* Takes one record for each poll, so the descriptor must stay readable while more are queued. */
static void check_polling(void)
{
	char *command[] = { "sh", "-c", "sleep 0.3", NULL };
	struct profring_live_options options = { .size = sizeof(options),
						 .events = "page-faults:u",
						 .period = 1,
						 .command = command,
						 .flags = PROFRING_LIVE_NONBLOCK };
	struct profring_event_desc event = { .size = sizeof(event) };
	int ret = -EAGAIN, samples = 0, waits = 0, quiet = 0;
	const struct profring_record *record;
	struct pollfd ready = { .events = POLLIN };
	struct profring_reader *reader;

	CHECK(!profring_open_live(&options, &reader));
	CHECK(!profring_get_event(reader, 0, &event) && !strcmp(event.name, "page-faults:u"));
	CHECK(event.attr->config == PERF_COUNT_SW_PAGE_FAULTS && event.attr->exclude_kernel);
	CHECK(profring_get_event(reader, 1, &event) == -ENOENT);
	ready.fd = profring_fd(reader);
	CHECK(ready.fd >= 0 && profring_fd(reader) == ready.fd);
	while (ret) {
		quiet += ret == -EAGAIN && !poll(&ready, 1, 0);
		CHECK(poll(&ready, 1, ret > 0 ? 0 : 30000) == 1);
		ret = profring_next(reader, &record);
		CHECK(ret >= 0 || ret == -EAGAIN);
		waits += ret == -EAGAIN;
		samples += ret > 0 && record->type == PERF_RECORD_SAMPLE;
	}
	CHECK(samples > 10 && waits && quiet);
	profring_close(reader);
}

static __attribute__((noinline, no_sanitize("address", "undefined", "thread"))) void
touch(volatile char *byte)
{
	*byte = 1;
}

/* Touches fresh pages, each third one with the event off. Returns how many faults were sampled. */
static int faults_seen(struct profring_reader *reader, int pages)
{
	long page = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct profring_record *record;
	int seen = 0;

	for (int i = 0; i < pages; i++) {
		CHECK(!profring_enable(reader, "page-*", i % 3));
		touch(memory + i * page);
	}
	profring_stop(reader);
	while (profring_next(reader, &record) > 0)
		seen += record->type == PERF_RECORD_SAMPLE && record->ip - (uintptr_t)touch < 16;
	return seen;
}

static void check_turning_off(void)
{
	struct profring_live_options options = {
		.size = sizeof(options), .events = "page-faults:u", .period = 1, .pid = getpid()
	};
	struct profring_reader *reader;
	char mapped;

	touch(&mapped);
	CHECK(!profring_open_live(&options, &reader));
	CHECK(profring_enable(reader, "nonesuch", 0) == -ENOENT);
	CHECK(profring_set_filter(reader, "page-*", "n > 1") == -EINVAL);
	CHECK(faults_seen(reader, 30) == 20);
	CHECK(profring_enable(reader, "page-*", 1) == -EBADFD);
	profring_close(reader);
}

static void print_sample(struct profring_reader *reader, const struct profring_record *record)
{
	struct profring_branch branch = { .size = sizeof(branch) };
	struct profring_symbol frame = { .size = sizeof(frame) };
	const char *cause;

	printf("event %d addr %#llx weight %llu\n", record->event_index,
	       (unsigned long long)record->addr, (unsigned long long)record->weight);
	for (size_t i = 0; !profring_get_branch(reader, i, &branch); i++)
		printf("branch %#llx %#llx %s %u\n", (unsigned long long)branch.from,
		       (unsigned long long)branch.to, branch.mispredicted ? "missed" : "hit",
		       branch.cycles);
	for (size_t i = 0; !profring_frame(reader, i, &frame); i++)
		printf("frame %s %s:%u%s\n", frame.name ?: "?", frame.file ?: "?", frame.line,
		       frame.inlined ? " inlined" : "");
	if (profring_truncation(reader, &cause))
		printf("truncated %s\n", cause);
}

static void print_file(const char *path)
{
	const struct profring_record *record;
	struct profring_reader *reader;

	CHECK(!profring_open_file(path, NULL, &reader));
	while (profring_next(reader, &record) > 0) {
		if (record->type == PERF_RECORD_SAMPLE)
			print_sample(reader, record);
	}
	puts(profring_is_complete(reader) ? "complete" : "incomplete");
	profring_close(reader);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "print")) {
		print_file(argv[2]);
		return 0;
	}
	CHECK(argc == 2);
	check_sizes(argv[1]);
	check_errors();
	check_fields(argv[1]);
	check_timeout_and_stop();
	check_the_host_is_left_alone();
	check_polling();
	check_turning_off();
	return 0;
}
