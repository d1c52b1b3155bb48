// SPDX-License-Identifier: GPL-2.0
/* Changing a session of the module through the library, while it runs. */
#include <errno.h>
#include <kselftest_harness.h>
#include <profring/profring.h>

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness's assertions end in a for */
static int shell(const char *command)
{
	/* NOLINTNEXTLINE(cert-env33-c): the commands are constants */
	return system(command);
}

/* Ends the session. Writes each sample's first field to @text, with a space after it. */
static void finish(struct profring_reader *reader, char *text, size_t size)
{
	struct profring_field field = { .size = sizeof(field) };
	const struct profring_record *record;

	*text = 0;
	profring_stop(reader);
	while (profring_next(reader, &record) > 0) {
		if (record->lost || !profring_get_field_at(reader, 0, &field))
			snprintf(text + strlen(text), size - strlen(text), "%s ",
				 record->lost ? "lost" : field.text);
	}
	profring_close(reader);
}

#define STEPS "echo 4 >/sys/module/traced/parameters/steps"

TEST(events_are_switched_and_filters_replaced)
{
	struct profring_live_options options = { .size = sizeof(options),
						 .events = "traced:[sd]*,user:marker" };
	struct profring_reader *reader;
	char seen[256];

	ASSERT_EQ(0, shell("insmod /modules/traced.ko"));
	ASSERT_EQ(0, profring_open_live(&options, &reader));
	EXPECT_EQ(0, profring_set_filter(reader, "traced:*", "n > 1") ?: shell(STEPS));
	EXPECT_EQ(-EINVAL, profring_set_filter(reader, "traced:*", "nonesuch > 1"));
	EXPECT_EQ(0, profring_enable(reader, "traced:done", 0) ?: shell(STEPS));
	EXPECT_EQ(0, profring_set_filter(reader, "user:marker", "message ~ k*"));
	EXPECT_EQ(0, shell("echo kept >/dev/profring; echo dropped >/dev/profring"));
	EXPECT_EQ(0, profring_set_filter(reader, "traced:step", NULL) ?: shell(STEPS));
	EXPECT_EQ(0, profring_enable(reader, "*", 0) ?: shell(STEPS));
	EXPECT_EQ(0, profring_enable(reader, "traced:done", 1) ?: shell(STEPS));
	finish(reader, seen, sizeof(seen));
	EXPECT_STREQ("2 3 4 2 3 kept 0 1 2 3 4 ", seen);
	EXPECT_EQ(0, shell("rmmod traced"));
}

TEST(changes_hold_for_events_that_appear_later)
{
	struct profring_live_options options = { .size = sizeof(options),
						 .events = "traced:*",
						 .flags = PROFRING_LIVE_WAIT_EVENTS };
	struct profring_reader *reader;
	char seen[256];

	ASSERT_EQ(0, profring_open_live(&options, &reader));
	EXPECT_EQ(0, profring_enable(reader, "traced:done", 0));
	EXPECT_EQ(0, profring_set_filter(reader, "traced:step", "n & 1"));
	EXPECT_EQ(0, shell("insmod /modules/traced.ko steps=4"));
	EXPECT_EQ(0, profring_enable(reader, "traced:done", 1));
	EXPECT_EQ(0, profring_set_filter(reader, "traced:step", "n == 0"));
	EXPECT_EQ(0, shell(STEPS "; rmmod traced"));
	finish(reader, seen, sizeof(seen));
	EXPECT_STREQ("1 3 0 4 ", seen);
}

TEST(the_black_box_is_read_and_left_as_it_was)
{
	struct profring_live_options options = { .size = sizeof(options),
						 .events = "traced:step",
						 .flags = PROFRING_LIVE_BLACKBOX };
	struct profring_reader *reader;
	char seen[256];

	ASSERT_EQ(0, shell("echo traced:step >/sys/module/profring/parameters/blackbox"));
	ASSERT_EQ(0, shell("insmod /modules/traced.ko steps=3 && rmmod traced"));
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(0, profring_open_live(&options, &reader));
		finish(reader, seen, sizeof(seen));
		EXPECT_STREQ("0 1 2 ", seen);
	}
}

/* NOLINTEND(bugprone-suspicious-semicolon) */
TEST_HARNESS_MAIN
