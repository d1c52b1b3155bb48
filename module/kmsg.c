// SPDX-License-Identifier: GPL-2.0
/*
 * Recognizes the kernel's reports of faults in its log, and logs a report again.
 *
 * pstore saves only the log's last few kilobytes.  Records that are logged after a report would push
 * the report out, so the report is repeated behind them, and the records get what room is left.
 */
#include <linux/ctype.h>
#include <linux/nmi.h>
#include <linux/sched/clock.h>

#include "compat.h"
#include "kmsg.h"

/* A fault that was reported longer ago than this is no part of a crash's report. */
#define RECENT_SECONDS 30

/* How the line that names a fault begins. */
static const char *const faults[] = {
	"WARNING: CPU: ",  "BUG: ",
	"kernel BUG at ",  "UBSAN: ",
	"watchdog: BUG: ", "Unable to handle kernel ",
	"rcu: INFO: ",	   NULL,
};

/* How a crash's report may begin besides. */
static const char *const openings[] = {
	"------------[ cut here ]", "Kernel panic - ", "INFO: task ", "WARNING: ", NULL,
};

static bool begins_with_any(const char *line, size_t length, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (strlen(*prefixes) <= length && !memcmp(line, *prefixes, strlen(*prefixes)))
			return true;
	return false;
}

/* Steps over the line's start if that is between the two brackets, and begins with one of @first. */
static bool skip_bracketed(const char **line, size_t *length, const char *brackets,
			   const char *first)
{
	const char *close = memchr(*line, brackets[1], *length);

	if (!close || **line != brackets[0] || !strchr(first, (*line)[1]))
		return false;
	*length -= close + 1 - *line;
	*line = close + 1;
	return true;
}

/* Steps over "<4>[   12.345678][  T1] ", or what there is of it.  Returns the seconds, or U64_MAX. */
static u64 skip_prefix(const char **line, size_t *length)
{
	const char *time;
	u64 seconds = 0;

	skip_bracketed(line, length, "<>", "0123456789");
	time = *line + 1;
	if (!skip_bracketed(line, length, "[]", " 0123456789"))
		return U64_MAX;
	for (time = skip_spaces(time); isdigit(*time); time++)
		seconds = seconds * 10 + *time - '0';
	skip_bracketed(line, length, "[]", " TC");
	if (*length && **line == ' ') {
		++*line;
		--*length;
	}
	return seconds;
}

static bool is_fault(const char *line, size_t length)
{
	/* Newer kernels put a WARN's file first. */
	return begins_with_any(line, length, faults) ||
	       (begins_with_any(line, length, openings) && strnstr(line, ", CPU#", length));
}

/* Whether a line from the tracepoint "console" names a fault.  Leaves the line's bare text. */
bool profring_kmsg_is_fault(const char **line, size_t *length)
{
	skip_prefix(line, length);
	*length -= *length && (*line)[*length - 1] == '\n';
	return is_fault(*line, *length);
}

/* The dumper does nothing.  It is there to show whether the list of dumpers has others. */
static struct kmsg_dumper dumper = { .dump = profring_kmsg_no_dump, .max_reason = KMSG_DUMP_PANIC };

static bool log_will_be_saved(void)
{
	return dumper.registered && READ_ONCE(dumper.list.next) != READ_ONCE(dumper.list.prev);
}

/*
 * Copies the end of the log, and finds the crash's report in it.  Returns the report's length,
 * which is 0 if the report needs no repeating.
 */
size_t profring_kmsg_save_report(char *buffer, size_t size, const char **report)
{
	u64 now = local_clock() / NSEC_PER_SEC;
	const char *end, *next, *recent = NULL;

	if (!log_will_be_saved())
		return 0;
	*report = NULL;
	end = buffer + profring_kmsg_tail(buffer, size);
	for (const char *at = buffer; (next = memchr(at, '\n', end - at)); at = next + 1) {
		size_t length = next - at;
		const char *line = at;

		if (skip_prefix(&line, &length) < now - min_t(u64, now, RECENT_SECONDS))
			continue;
		recent = recent ?: at;
		/* An oops's own heading counts the oopses, as in "[#1]". */
		if (!*report &&
		    (is_fault(line, length) || begins_with_any(line, length, openings) ||
		     strnstr(line, " [#", length)))
			*report = at;
		if (strnstr(line, PROFRING_END_OF_BOX, length))
			*report = recent = NULL;
	}
	*report = *report ?: recent;
	return *report ? end - *report : 0;
}

void profring_kmsg_repeat(const char *report, size_t length)
{
	const char *end = report + length, *next;

	for (; (next = memchr(report, '\n', end - report)); report = next + 1) {
		length = next - report;
		skip_prefix(&report, &length);
		pr_err("%.*s\n", (int)length, report);
		touch_nmi_watchdog();
	}
}

/* A kernel with no log has no dumpers either, and nothing is lost if this one is refused. */
void profring_kmsg_init(void)
{
	kmsg_dump_register(&dumper);
}

void profring_kmsg_exit(void)
{
	kmsg_dump_unregister(&dumper);
}
