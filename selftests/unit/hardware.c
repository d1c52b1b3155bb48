// SPDX-License-Identifier: GPL-2.0
/* Hardware events on PMUs that no test machine has, whose rules stand in for the system call. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "capture/session/planner.h"

#undef ARRAY_SIZE
#undef __printf
#include <kselftest_harness.h>

/* Returns 0 or the errno with which the PMU refuses @attr. */
static int (*pmu)(const struct perf_event_attr *attr);

/* Takes the place of libc's, which the plan calls only for perf_event_open. */
long syscall(long number, ...)
{
	const struct perf_event_attr *attr;
	va_list args;

	va_start(args, number);
	attr = va_arg(args, const struct perf_event_attr *);
	va_end(args);
	errno = number != SYS_perf_event_open	 ? ENOSYS :
		attr->type == PERF_TYPE_SOFTWARE ? 0 :
						   pmu(attr);
	return errno ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static int amd(const struct perf_event_attr *attr)
{
	if (attr->precise_ip > 2)
		return EOPNOTSUPP;
	return attr->precise_ip && attr->exclude_guest ? EINVAL : 0;
}

static int apple(const struct perf_event_attr *attr)
{
	return !attr->exclude_guest || attr->precise_ip ? EOPNOTSUPP : 0;
}

/* The attr of the event @name, or with NULL of the default event. */
static struct perf_event_attr planned(const char *name)
{
	struct event_request request = { .list = name };
	struct session_options options = { .events = { .items = &request, .len = !!name } };
	struct warnings warnings = {};
	struct probes *probes = probes_new(&options, &warnings);
	struct event_plan plan = {};
	struct perf_event_attr attr;
	struct error err;

	if (event_plan_make(&plan, probes, &options, &warnings, &err))
		abort();
	attr = plan.events.items[0].attr;
	event_plan_free(&plan);
	probes_free(probes);
	warnings_free(&warnings);
	return attr;
}

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness's assertions end in a for */
TEST(a_precise_event_on_amd_does_not_exclude_guests)
{
	pmu = amd;
	EXPECT_TRUE((bool)planned("cycles").exclude_guest);
	EXPECT_FALSE((bool)planned("cycles:p").exclude_guest);
	EXPECT_EQ((int)planned("cycles:p").precise_ip, 1);
}

TEST(only_the_capital_p_settles_for_less_precision)
{
	pmu = amd;
	EXPECT_EQ((int)planned("cycles:P").precise_ip, 2);
	EXPECT_EQ((int)planned("cycles:ppp").precise_ip, 3);
	pmu = apple;
	EXPECT_EQ((int)planned("cycles:P").precise_ip, 0);
}

TEST(the_default_event_on_apple_is_cycles)
{
	pmu = apple;
	EXPECT_EQ(planned(NULL).type, (u32)PERF_TYPE_HARDWARE);
	EXPECT_TRUE((bool)planned(NULL).exclude_guest);
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
