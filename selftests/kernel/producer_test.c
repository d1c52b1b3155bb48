// SPDX-License-Identifier: GPL-2.0
/* Producers that do not depend on profring.ko, and events that come, go and change. */
#include <kselftest_harness.h>
#include <elf.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/klog.h>

#include "lib/box.h"

#define STEP(module) "/sys/module/" module "/parameters/step"
#define SYSLOG_ACTION_READ_ALL 3

static struct reader reader;

FIXTURE(producer){};

FIXTURE_SETUP(producer)
{
	pin(0);
}

FIXTURE_TEARDOWN_PARENT(producer)
{
	unload_module("profring_early");
	unload_module("profring_edited");
	unload_module("profring_foreign");
}

static void wait_for(const char *glob)
{
	reader_open(&reader, PAGE, 0);
	REQUIRE(!add_pattern(reader.fd, glob));
	reader_start(&reader);
}

/* Whether the next record is of the session's event @index, and has @n at @offset of its fields. */
static bool next_is(int index, size_t offset, __u32 n)
{
	const struct profring_sample *sample = reader_next(&reader, 0);

	return sample && sample->id == PROFRING_ID_BASE + index &&
	       !memcmp((const char *)raw_of(sample) + FIELDS_OFFSET + offset, &n, sizeof(n));
}

static bool init_is_next(int index, size_t offset)
{
	return next_is(index, offset, 1) && next_is(index, offset, 2) && next_is(index, offset, 3);
}

static int count_in(const char *text, size_t size, const char *wanted)
{
	int count = 0;

	for (const char *at = text; (at = memmem(at, text + size - at, wanted, strlen(wanted)));
	     at++)
		count++;
	return count;
}

static int count_in_log(const char *wanted)
{
	static char log[1 << 20];
	int size = klogctl(SYSLOG_ACTION_READ_ALL, log, sizeof(log));

	REQUIRE(size > 0);
	return count_in(log, size, wanted);
}

TEST_F(producer, runs_before_after_and_without_profring)
{
	ASSERT_EQ(unload_module("profring"), 0);
	ASSERT_EQ(load_module("profring_early"), 0);
	for (int round = 0; round < 2; round++) {
		EXPECT_EQ(write_text(STEP("profring_early"), "4"), -ENOENT);
		ASSERT_EQ(load_module("profring"), 0);
		wait_for("early:*");
		EXPECT_EQ(write_text(STEP("profring_early"), "5"), 0);
		EXPECT_TRUE(next_is(0, 0, 5));
		reader_close(&reader);
		ASSERT_EQ(unload_module("profring"), 0);
	}
	ASSERT_EQ(load_module("profring"), 0);
}

TEST_F(producer, what_a_failed_init_wrote_can_be_read_and_decoded)
{
	struct profring_get_event event = { .id = PROFRING_ID_BASE };
	struct pollfd waiter = { .events = POLLIN };

	wait_for("early:*");
	waiter.fd = reader.fd;
	EXPECT_EQ(call(reader.fd, PROFRING_IOC_GET_EVENT, &event), -ENOENT);
	ASSERT_EQ(load_module_with("profring_early", "fail=1"), -ENODEV);
	EXPECT_EQ(poll(&waiter, 1, 0), 1);
	ASSERT_EQ(call(reader.fd, PROFRING_IOC_GET_EVENT, &event), 0);
	EXPECT_STREQ(event.event.name, "early:step");
	EXPECT_GT(event.event.format_size, 0U);
	EXPECT_EQ(poll(&waiter, 1, 0), 0);
	EXPECT_TRUE(init_is_next(0, 0));
	EXPECT_EQ(reader_next(&reader, 0), NULL);
}

TEST_F(producer, a_session_follows_an_edit_and_its_undoing)
{
	wait_for("early:step");
	for (int round = 0; round < 4; round++) {
		const char *module = round % 2 ? "profring_edited" : "profring_early";

		ASSERT_EQ(load_module(module), 0);
		ASSERT_EQ(unload_module(module), 0);
		EXPECT_TRUE(init_is_next(round % 2, round % 2 * sizeof(__u32)));
		EXPECT_TRUE(next_is(round % 2, round % 2 * sizeof(__u32), 0));
	}
}

TEST_F(producer, an_event_that_is_off_stays_off_across_an_edit)
{
	wait_for("early:step");
	ASSERT_EQ(load_module("profring_early"), 0);
	ASSERT_EQ(set_event(reader.fd, 0, PROFRING_SET_OFF, NULL, 0), 0);
	ASSERT_EQ(unload_module("profring_early"), 0);
	ASSERT_EQ(load_module("profring_edited"), 0);
	EXPECT_TRUE(init_is_next(0, 0));
	EXPECT_EQ(reader_next(&reader, 0), NULL);
}

TEST_F(producer, another_layout_or_a_taken_name_gets_one_line_and_runs_on)
{
	wait_for("*early:*");
	ASSERT_EQ(write_text("/dev/kmsg", "<4>expect-warning: profring: the event\n"), 0);
	ASSERT_EQ(load_module("profring_foreign"), 0);
	EXPECT_EQ(write_text(STEP("profring_foreign"), "4"), -ENOENT);
	EXPECT_EQ(reader_next(&reader, 0), NULL);
	ASSERT_EQ(load_module("profring_early"), 0);
	ASSERT_EQ(load_module("profring_edited"), 0);
	ASSERT_EQ(write_text("/dev/kmsg", "<4>expect-warning-end\n"), 0);
	EXPECT_EQ(write_text(STEP("profring_edited"), "4"), -ENOENT);
	EXPECT_EQ(write_text(STEP("profring_early"), "4"), 0);
	EXPECT_EQ(count_in_log("profring_foreign stay off"), 1);
	EXPECT_EQ(count_in_log("\"early:step\" stays off: the name is taken"), 1);
}

static size_t symbol_size(const char *file, const char *name)
{
	const Elf64_Ehdr *header = (const void *)file;
	const Elf64_Shdr *sections = (const void *)(file + header->e_shoff), *table = sections;

	while (table->sh_type != SHT_SYMTAB)
		table++;
	for (size_t at = 0; at < table->sh_size; at += sizeof(Elf64_Sym)) {
		const Elf64_Sym *symbol = (const void *)(file + table->sh_offset + at);

		if (!strcmp(file + sections[table->sh_link].sh_offset + symbol->st_name, name))
			return symbol->st_size;
	}
	return 0;
}

TEST(profring_disable_leaves_nothing)
{
	static char file[4 << 20];
	ssize_t size = read(open("/modules/profring_disabled.ko", O_RDONLY), file, sizeof(file));

	ASSERT_GT(size, 0);
	EXPECT_NE(symbol_size(file, "traced"), 0U);
	EXPECT_EQ(symbol_size(file, "traced"), symbol_size(file, "untraced"));
	EXPECT_EQ(count_in(file, size, "disabled:"), 0);
	EXPECT_EQ(count_in(file, size, ".rela__tracepoints"), 0);
}

TEST_HARNESS_MAIN
