// SPDX-License-Identifier: GPL-2.0
#include "capture/events/host-pids.h"

#include <ctype.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/options/system.h"
#include "decode/trace/filter.h"

/* The kernel's PROC_PID_INIT_INO. */
#define FIRST_NAMESPACE 0xeffffffc

bool in_pid_namespace(void)
{
	struct stat info;

	return !stat("/proc/self/ns/pid", &info) && info.st_ino != FIRST_NAMESPACE;
}

/* The arguments of system calls and of probes are the caller's own ids. */
bool is_host_pid(const struct event_format *format, const struct field *field)
{
	const char *last = strrchr(field->name, '_');

	last = last ? last + 1 : field->name;
	if (field->kind != FIELD_INTEGER || field->size != sizeof(pid_t) ||
	    (strcmp(last, "pid") != 0 && strcmp(last, "tid") != 0 && strcmp(last, "tgid") != 0))
		return false;
	return field->common ||
	       (!format_field(format, "__syscall_nr") && !format_field(format, "__probe_ip") &&
		!format_field(format, "__probe_func"));
}

/* A wait for any thread, a child or not, changes nothing and passes its host's id to a tracepoint. */
static pid_t trace_wait(struct perf_event_mmap_page *page, u32 offset, pid_t tid)
{
	u64 at = page->data_head + sizeof(struct perf_event_header) + sizeof(u32) + offset;
	siginfo_t ignored;

	page->data_tail = page->data_head;
	waitid(P_PID, tid, &ignored, WEXITED | WNOHANG | WNOWAIT);
	if (__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) <= at)
		return 0;
	return *(const pid_t *)((const u8 *)page + page->data_offset + at % page->data_size);
}

static int trace_waits(const struct event_desc *desc, pid_t *tids, size_t count, struct error *err)
{
	struct perf_event_attr attr = { .size = PERF_ATTR_SIZE,
					.type = PERF_TYPE_TRACEPOINT,
					.config = desc->config,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_RAW };
	size_t size = 2 * sysconf(_SC_PAGESIZE);
	u32 offset = event_desc_offset(desc, "pid");
	int fd = open_counter(&attr, 0, -1, -1), ret = 0;
	struct perf_event_mmap_page *page;

	if (fd < 0)
		return error_set(err, -fd, "cannot open %s: %m", desc->name);
	page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		ret = error_set(err, errno, "cannot map a ring for %s: %m", desc->name);
	} else {
		for (size_t i = 0; i < count; i++)
			tids[i] = trace_wait(page, offset, tids[i]);
		munmap(page, size);
	}
	close(fd);
	return ret;
}

int find_host_pids(pid_t *tids, size_t count, struct error *err)
{
	struct event_desc desc;
	int ret = lookup_tracepoint(&desc, "sched:sched_process_wait", err) ?:
			  trace_waits(&desc, tids, count, err);

	event_desc_free(&desc);
	return ret;
}

/* The length of a word, a quoted text or one other character. */
static size_t token_length(const char *text)
{
	const char *end = *text == '"' || *text == '\'' ? filter_closing_quote(text) : NULL;
	size_t len = 0;

	while (isalnum((u8)text[len]) || text[len] == '_')
		len++;
	return end ? (size_t)(end + 1 - text) : len ?: 1;
}

/*
 * Where the number is that @name, of @len bytes, is compared with; or NULL. @equality says whether
 * that is by == or !=.
 */
static const char *compared_id(const struct event_format *format, const char *name, size_t len,
			       bool *equality)
{
	char *copy = xstrndup(name, len);
	const struct field *field = format_field(format, copy);
	const char *at = name + len + strspn(name + len, " \t");

	free(copy);
	if (!field || !is_host_pid(format, field))
		return NULL;
	*equality = *at == '=' || *at == '!';
	at += strspn(at, "=!<>& \t");
	return isdigit((u8)*at) ? at : NULL;
}

int filter_with_host_pids(const char *filter, const struct event_format *format, struct buffer *out,
			  struct error *err)
{
	for (const char *at = filter; *at;) {
		size_t len = token_length(at);
		bool equality = false;
		const char *number = compared_id(format, at, len, &equality);
		char *end = NULL;
		long id = number ? strtol(number, &end, 0) : 0;
		pid_t host = (pid_t)(id >= FOREIGN_PIDS ? id - FOREIGN_PIDS : id);

		if (id && !equality)
			return error_set(
				err, EUSAGE,
				"--filter: in a pid namespace the kernel can test %.*s only with == and !=; give other tests to the report",
				(int)len, at);
		if (id > 0 && id < FOREIGN_PIDS && find_host_pids(&host, 1, err))
			return -err->code;
		if (id && !host)
			return error_set(err, EUSAGE,
					 "--filter: there is no thread %ld in this pid namespace",
					 id);
		buffer_add(out, at, id ? (size_t)(number - at) : len);
		if (id)
			buffer_signed(out, host);
		at = id ? end : at + len;
	}
	return 0;
}
