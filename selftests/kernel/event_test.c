// SPDX-License-Identifier: GPL-2.0
/* Producers' events: their names, formats, fields and filters, and who has them. */
#include <kselftest_harness.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/audit.h"

#define ACCEPT PROFRING_FILTER_ACCEPT
#define REJECT PROFRING_FILTER_REJECT

/* The raw data of "probe:kinds", as its format describes it. */
struct kinds {
	__u32 type, pid, padding;
	__s8 small;
	char hole1[7];
	__s64 number;
	bool odd;
	char hole2[3];
	__s32 colour;
	__u16 triple[3];
	char tag[4];
	char hole3[2];
	__u32 text, data;
	char hole4[4];
} __attribute__((packed));

static const char kinds_format[] =
	"name: kinds\nID: %u\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:s8 small;\toffset:12;\tsize:1;\tsigned:1;\n"
	"\tfield:s64 number;\toffset:20;\tsize:8;\tsigned:1;\n"
	"\tfield:bool odd;\toffset:28;\tsize:1;\tsigned:0;\n"
	"\tfield:enum colour colour;\toffset:32;\tsize:4;\tsigned:1;\n"
	"\tfield:u16 triple[3];\toffset:36;\tsize:6;\tsigned:0;\n"
	"\tfield:char tag[4];\toffset:42;\tsize:4;\tsigned:0;\n"
	"\tfield:__data_loc char[] text;\toffset:48;\tsize:4;\tsigned:0;\n"
	"\tfield:__data_loc u8[] data;\toffset:52;\tsize:4;\tsigned:0;\n\n"
	"print fmt: \"small=%%hhd number=%%lld odd=%%d colour=%%s triple=%%s tag=%%s text=%%s data=%%s\", "
	"REC->small, REC->number, REC->odd, "
	"__print_symbolic(REC->colour, { 4294967295, \"none\" }, { 1, \"green\" }), "
	"__print_array(REC->triple, 3, 2), REC->tag, __get_str(text), "
	"__print_hex_str(__get_dynamic_array(data), __get_dynamic_array_len(data))\n";

FIXTURE(events)
{
	struct reader reader;
	struct profring_next_event kinds;
};

FIXTURE_SETUP(events)
{
	probe_load();
	pin(0);
	reader_open(&self->reader, 64 * KIB, 0);
	ASSERT_TRUE(find_event(self->reader.fd, "probe:kinds", &self->kinds));
}

FIXTURE_TEARDOWN(events)
{
}

static int emit(int number, const char *text, size_t data_size)
{
	struct probe_kinds request = { .number = number, .data_size = data_size };

	snprintf(request.text, sizeof(request.text), "%s", text);
	return probe(PROBE_KINDS, &request);
}

static const struct kinds *next_kinds(struct reader *reader)
{
	const struct profring_sample *sample = reader_next(reader, 0);

	REQUIRE(sample && sample->header.type == PERF_RECORD_SAMPLE);
	reader_release(reader, 0);
	return raw_of(sample);
}

static int add_filtered(struct reader *reader, __u32 type, const struct profring_test *tests,
			size_t count)
{
	return add_event(reader->fd, type, (struct perf_event_attr){ .sample_type = RAW_SAMPLE },
			 tests, count);
}

TEST_F(events, the_format_is_that_of_tracefs)
{
	char format[2048] = "", expected[2048];
	struct profring_next_event event = { .format = (uintptr_t)format, .format_size = 10 };

	snprintf(expected, sizeof(expected), kinds_format, self->kinds.type);
	ASSERT_TRUE(find_event(self->reader.fd, "probe:kinds", &event));
	EXPECT_EQ(strlen(format), 10U);
	EXPECT_EQ(event.flags, PROFRING_EVENT_TYPED);
	ASSERT_EQ(event.format_size, strlen(expected));
	ASSERT_EQ(call(self->reader.fd, PROFRING_IOC_NEXT_EVENT, &event), 0);
	EXPECT_STREQ(format, expected);
}

/* Several laps, so that holes and padding lie over old bytes. */
TEST_F(events, every_kind_of_field_arrives_with_zeros_between)
{
	ASSERT_EQ(add_producer(self->reader.fd, "probe:kinds"), 0);
	reader_start(&self->reader);
	for (int n = -100; n < 100; n++) {
		const char *text = n % 5 ? &"abcdefgh"[n & 7] : "(null)";
		size_t size = (n + 100) * 13, length = strlen(text) + 1;
		struct kinds expected = {
			.type = self->kinds.type,
			.pid = gettid(),
			.small = n,
			.number = n,
			.odd = n & 1,
			.colour = n < 0 ? -1 : 1,
			.triple = { 1, 2, n },
			.tag = { 'f', 'u', 'l', 'l' },
			.text = length << 16 | sizeof(expected),
			.data = size << 16 | (sizeof(expected) + length),
		};
		const unsigned char *raw;

		ASSERT_EQ(emit(n, n % 5 ? text : "", size), 0);
		raw = (const void *)next_kinds(&self->reader);
		ASSERT_EQ(memcmp(raw, &expected, sizeof(expected)), 0);
		ASSERT_STREQ((const char *)raw + sizeof(expected), text);
		for (size_t i = 0; (sizeof(expected) + length + i) % 8 != 4 || i < size; i++)
			ASSERT_EQ(raw[sizeof(expected) + length + i],
				  i < size ? probe_byte(0, i) : 0);
	}
	EXPECT_EQ(emit(0, "", PROFRING_MAX_PAYLOAD), -E2BIG);
	EXPECT_EQ(emit(0, "", ~0U), -E2BIG);
}

TEST_F(events, a_record_filled_in_place_starts_as_zeros)
{
	struct kinds expected = { .type = self->kinds.type, .pid = gettid(), .number = 42 };

	ASSERT_EQ(add_producer(self->reader.fd, "probe:kinds"), 0);
	reader_start(&self->reader);
	for (int i = 0; i < 10; i++) {
		ASSERT_EQ(emit(i, "dirt", 12 * KIB), 0);
		next_kinds(&self->reader);
		ASSERT_EQ(probe(PROBE_KINDS, &(struct probe_kinds){ 42, 0, true, "" }), 0);
		ASSERT_EQ(memcmp(next_kinds(&self->reader), &expected, sizeof(expected)), 0);
	}
}

TEST_F(events, an_event_may_have_no_fields)
{
	const struct profring_sample *sample;

	ASSERT_EQ(add_producer(self->reader.fd, "probe:empty"), 0);
	reader_start(&self->reader);
	ASSERT_EQ(probe(PROBE_TRIGGER, NULL), 0);
	sample = reader_next(&self->reader, 0);
	ASSERT_NE(sample, NULL);
	EXPECT_EQ(sample->header.size, RAW_OFFSET + FIELDS_OFFSET);
}

#define FIELD(member) \
	.offset = offsetof(struct kinds, member), .size = sizeof(((struct kinds *)0)->member)

/*
 * tag == "full" && tag ~ "f*l" && (small < -3 || (number & 4 && !(number <= 12)) || text ~ "e?h*")
 */
static const struct profring_test filter[] = {
	{ FIELD(tag), PROFRING_OPERAND_CHARS, PROFRING_OP_EQ, 1, REJECT, .text = "full" },
	{ FIELD(tag), PROFRING_OPERAND_CHARS, PROFRING_OP_GLOB, 2, REJECT, .text = "f*l" },
	{ FIELD(small), PROFRING_OPERAND_SIGNED, PROFRING_OP_LT, ACCEPT, 3, .value = -3 },
	{ FIELD(number), PROFRING_OPERAND_UNSIGNED, PROFRING_OP_AND, 4, 5, .value = 4 },
	{ FIELD(number), PROFRING_OPERAND_SIGNED, PROFRING_OP_LE, 5, ACCEPT, .value = 12 },
	{ FIELD(text), PROFRING_OPERAND_STRING, PROFRING_OP_GLOB, ACCEPT, REJECT, .text = "e?h*" },
};

TEST_F(events, a_filter_passes_what_matches)
{
	ASSERT_EQ(add_filtered(&self->reader, self->kinds.type, filter, ARRAY_SIZE(filter)), 0);
	reader_start(&self->reader);
	for (int n = -10; n < 30; n++) {
		bool wanted = n < -3 || (n & 4 && n > 12) || n % 7 == 0;

		ASSERT_EQ(emit(n, n % 7 ? "wlan0" : "eth0", 5), wanted ? 0 : -ENOENT);
		if (wanted)
			ASSERT_EQ(next_kinds(&self->reader)->number, n);
	}
	EXPECT_EQ(probe(PROBE_KINDS, &(struct probe_kinds){ 20, 0, true, "" }), -ENOENT);
	EXPECT_EQ(reader_next(&self->reader, 0), NULL);
}

static bool compares(const struct profring_test *test, int number)
{
	int unused = 64 - 8 * test->size;
	__u64 high = (__u64)number << unused;
	bool is_signed = test->operand == PROFRING_OPERAND_SIGNED;
	__u64 field = is_signed ? (__u64)((__s64)high >> unused) : high >> unused;
	bool less = is_signed ? (__s64)field < (__s64)test->value : field < test->value;

	if (test->op == PROFRING_OP_AND)
		return field & test->value;
	return (test->op != PROFRING_OP_EQ && less) ||
	       (test->op != PROFRING_OP_LT && field == test->value);
}

/* The third of the triple is in the middle of a word, and the other two fields start one. */
TEST_F(events, each_comparison_is_right_at_the_ends_of_a_field_s_range)
{
	const struct profring_test fields[] = { { FIELD(small) },
						{ FIELD(triple[2]) },
						{ FIELD(number) } };
	const __s64 values[] = { INT64_MIN, -32769, -129, -128,	 -1,	0,
				 127,	    128,    255,  65535, 65536, INT64_MAX };
	const int numbers[] = { -32768, -128, -1, 0, 1, 127, 32767 };

	ASSERT_EQ(add_dense(self->reader.fd, "probe:kinds"), 0);
	reader_start(&self->reader);
	for (size_t i = 0; i < ARRAY_SIZE(fields) * ARRAY_SIZE(values) * 8; i++) {
		struct profring_test test = fields[i / 8 % ARRAY_SIZE(fields)];

		test.operand = i % 2;
		test.op = i / 2 % 4;
		test.value = values[i / 8 / ARRAY_SIZE(fields)];
		test.on_true = ACCEPT;
		test.on_false = REJECT;
		ASSERT_EQ(set_event(self->reader.fd, 0, PROFRING_SET_FILTER, &test, 1), 0);
		for (size_t n = 0; n < ARRAY_SIZE(numbers); n++)
			ASSERT_EQ(emit(numbers[n], "", 0) != -ENOENT, compares(&test, numbers[n]));
	}
}

TEST_F(events, a_glob_matches_as_fnmatch_does)
{
	const char *globs[] = { "*",	 "e*0",	 "*h?",	  "[a-f]*", "[!e]*",
				"*[]x]", "e\\*", "*t*t*", "[",	    "eth" };
	const char *texts[] = { "eth0", "e*", "wlan]", "tent", "[", "eth" };

	ASSERT_EQ(add_dense(self->reader.fd, "probe:kinds"), 0);
	reader_start(&self->reader);
	for (size_t i = 0; i < ARRAY_SIZE(globs); i++) {
		struct profring_test test = { FIELD(text),	PROFRING_OPERAND_STRING,
					      PROFRING_OP_GLOB, ACCEPT,
					      REJECT,		.text = "" };

		strcpy(test.text, globs[i]);
		ASSERT_EQ(set_event(self->reader.fd, 0, PROFRING_SET_FILTER, &test, 1), 0);
		for (size_t n = 0; n < ARRAY_SIZE(texts); n++)
			EXPECT_EQ(!emit(0, texts[n], 0), !fnmatch(globs[i], texts[n], 0));
	}
}

TEST_F(events, what_a_filter_rejects_is_not_lost)
{
	const struct profring_lost *gap;

	ASSERT_EQ(add_filtered(&self->reader, self->kinds.type, filter, ARRAY_SIZE(filter)), 0);
	reader_start(&self->reader);
	ASSERT_EQ(emit(-5, "", 50000), 0);
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(emit(-5, "", 50000), -ENOSPC);
		ASSERT_EQ(emit(1, "", 50000), -ENOENT);
	}
	next_kinds(&self->reader);
	ASSERT_EQ(call(self->reader.fd, PROFRING_IOC_FLUSH, NULL), 0);
	gap = reader_next(&self->reader, 0);
	EXPECT_EQ(gap->lost, 3U);
}

TEST_F(events, a_filter_that_could_loop_or_stray_is_refused)
{
	const struct profring_test bad[] = {
		{ FIELD(small), .on_true = 0, .on_false = REJECT },
		{ FIELD(small), .on_true = 1, .on_false = REJECT },
		{ FIELD(triple), .on_true = ACCEPT, .on_false = REJECT },
		{ FIELD(small), .op = PROFRING_OP_GLOB, .on_true = ACCEPT, .on_false = REJECT },
		{ FIELD(small), PROFRING_OPERAND_STRING, .on_true = ACCEPT, .on_false = REJECT },
	};
	struct profring_test outside = { 65528, 8, .on_true = ACCEPT, .on_false = REJECT };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(add_filtered(&self->reader, self->kinds.type, &bad[i], 1), -EINVAL);
	ASSERT_EQ(add_filtered(&self->reader, self->kinds.type, &outside, 1), 0);
	reader_start(&self->reader);
	EXPECT_EQ(emit(0, "", 0), -ENOENT);
}

TEST_F(events, a_session_takes_an_event_once)
{
	struct reader other;

	reader_open(&other, PAGE, 0);
	ASSERT_EQ(add_producer(self->reader.fd, "probe:kinds"), 0);
	EXPECT_EQ(add_producer(self->reader.fd, "probe:kinds"), -EBUSY);
	self->kinds.format_size = 0;
	ASSERT_EQ(call(other.fd, PROFRING_IOC_NEXT_EVENT, &self->kinds), 0);
	EXPECT_TRUE(self->kinds.flags & PROFRING_EVENT_BUSY);
	EXPECT_EQ(add_producer(other.fd, "probe:kinds"), 0);
}

TEST_F(events, names_are_checked)
{
	const char *bad[] = { "", "a", ":a", "a:", "a:b:c", "a b:c", "a:*", "a:\033", "a:\351" };
	struct probe_name request = {};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		strcpy(request.name, bad[i]);
		EXPECT_EQ(probe(PROBE_TRY_NAME, &request), -EINVAL);
	}
	EXPECT_EQ(probe(PROBE_TRY_NAME, &(struct probe_name){ "probe:task" }), -EEXIST);
	EXPECT_EQ(probe(PROBE_TRY_NAME, &(struct probe_name){ "my-drv:rx.0" }), 0);
	memset(request.name + 2, 'x', PROFRING_NAME_SIZE - 3);
	EXPECT_EQ(probe(PROBE_TRY_NAME, &request), 0);
	request.name[PROFRING_NAME_SIZE - 1] = 'x';
	EXPECT_EQ(probe(PROBE_TRY_NAME, &request), -EINVAL);
}

TEST_F(events, a_cpu_without_a_ring_records_nothing)
{
	int fd = open(PROFRING_DEVICE, O_RDWR);

	ASSERT_EQ(call(fd, PROFRING_IOC_ADD_RING, &(struct profring_add_ring){ 1, .size = PAGE }),
		  0);
	ASSERT_EQ(add_producer(fd, "probe:kinds"), 0);
	ASSERT_EQ(call(fd, PROFRING_IOC_START, NULL), 0);
	EXPECT_EQ(emit(0, "", 0), -ENOENT);
	pin(1);
	EXPECT_EQ(emit(0, "", 0), 0);
}

TEST_F_TIMEOUT(events, a_session_goes_on_with_a_reloaded_producer_of_the_same_format, 120)
{
	ASSERT_EQ(add_producer(self->reader.fd, "probe:kinds"), 0);
	ASSERT_EQ(add_producer(self->reader.fd, "probe:typed"), 1);
	reader_start(&self->reader);
	probe_unload();
	ASSERT_EQ(load_module("profring_careless"), 0);
	EXPECT_EQ(reader_next(&self->reader, 0), NULL);

	/* It leaves its event registered, under a name that the probe needs. */
	ASSERT_EQ(unload_module("profring_careless"), 0);
	probe_load();
	ASSERT_EQ(emit(7, "", 0), 0);
	EXPECT_EQ(next_kinds(&self->reader)->number, 7);
}

/* Their lost records alone are more than the ring holds. */
TEST_F_TIMEOUT(events, a_thousand_events_each_report_their_own_loss, 300)
{
	struct profring_next_event event = {};
	__u64 seen[PROBE_MANY] = {};
	int more;

	ASSERT_EQ(probe(PROBE_REGISTER_MANY, NULL), 0);
	for (int i = 0; i < PROBE_MANY; i++) {
		char name[16];

		snprintf(name, sizeof(name), "many:%d", i);
		ASSERT_TRUE(find_event(self->reader.fd, name, &event));
		ASSERT_EQ(add_filtered(&self->reader, event.type, NULL, 0), i);
	}
	reader_start(&self->reader);
	for (int round = 0; round < 5; round++)
		probe(PROBE_WRITE_MANY, NULL);
	do {
		const struct profring_lost *record;

		more = call(self->reader.fd, PROFRING_IOC_FLUSH, NULL);
		while ((record = reader_next(&self->reader, 0))) {
			__u64 index = record->id - PROFRING_ID_BASE;
			bool lost = record->header.type == PERF_RECORD_LOST;

			ASSERT_TRUE(lost || *(const __u32 *)raw_of((const void *)record) == index);
			seen[index] += lost ? record->lost : 1;
		}
		reader_release(&self->reader, 0);
	} while (more);
	for (int i = 0; i < PROBE_MANY; i++)
		ASSERT_EQ(seen[i], 5U);
	probe_unload();
}

TEST_HARNESS_MAIN
