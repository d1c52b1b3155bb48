// SPDX-License-Identifier: GPL-2.0
#include "tools/cli-live.h"

#include <ctype.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#define MAX_RING_PAGES (1U << 20)
/* A record's size is 16 bits. */
#define MAX_STACK_SIZE 65528

static int parse_pids(const char *what, const char *list, struct pid_list *pids, struct error *err)
{
	struct words words = {};
	int ret = 0;
	u64 pid;

	words_split(&words, list);
	if (!words.len)
		ret = parse_u64(what, list, 1, INT_MAX, &pid, err);
	for (size_t i = 0; !ret && i < words.len; i++) {
		ret = parse_u64(what, words.items[i], 1, INT_MAX, &pid, err);
		vec_push(pids, (pid_t)pid);
	}
	words_free(&words);
	return ret;
}

static int parse_pages(const char *text, u32 *pages, struct error *err)
{
	static const char units[] = "BKMG";
	u64 page = sysconf(_SC_PAGESIZE), count;
	const char *unit;
	char *end;

	count = strtoull(text, &end, 10);
	unit = *end ? strchr(units, toupper((u8)*end)) : NULL;
	if (unit && count <= U32_MAX) {
		count = ((count << 10 * (unit - units)) + page - 1) / page;
		end++;
	}
	if (!isdigit((u8)*text) || *end || !count || count > MAX_RING_PAGES)
		return error_set(
			err, EUSAGE,
			"-m takes from 1 to %u pages, or a size such as 512K or 4M, not '%s'",
			MAX_RING_PAGES, text);
	*pages = count;
	return 0;
}

static int parse_call_graph(const char *text, struct session_options *options, struct error *err)
{
	u64 size = 0;

	if (!strcmp(text, "fp")) {
		options->call_graph = CALL_GRAPH_FP;
		return 0;
	}
	if (strncmp(text, "dwarf", 5) != 0 || (text[5] && text[5] != ','))
		return error_set(err, EUSAGE, "--call-graph takes fp or dwarf[,SIZE], not '%s'",
				 text);
	if (text[5] && parse_u64("--call-graph's size", text + 6, 8, MAX_STACK_SIZE, &size, err))
		return -EUSAGE;
	options->call_graph = CALL_GRAPH_DWARF;
	options->stack_size = ALIGN(size, 8);
	return 0;
}

static int parse_backend(const char *text, enum backend_choice *backend, struct error *err)
{
	if (!strcmp(text, "auto"))
		*backend = BACKEND_AUTO;
	else if (!strcmp(text, "module"))
		*backend = BACKEND_MODULE;
	else if (!strcmp(text, "perf"))
		*backend = BACKEND_PERF;
	else
		return error_set(err, EUSAGE, "--backend takes auto, module or perf, not '%s'",
				 text);
	return 0;
}

static int parse_duration(const char *text, u64 *duration, struct error *err)
{
	double seconds;

	if (parse_double("--duration", text, 0.001, 1e9, &seconds, err))
		return -EUSAGE;
	*duration = (u64)(seconds * NSEC_PER_SEC);
	return 0;
}

static int parse_filter(const char *text, struct session_options *options, struct error *err)
{
	if (!options->events.len)
		return error_set(err, EUSAGE, "--filter must follow the -e that it applies to");
	if (vec_last(&options->events)->filter)
		return error_set(err, EUSAGE, "an -e takes one --filter: join the two with &&");
	vec_last(&options->events)->filter = text;
	return 0;
}

static int parse_frequency(const char *text, u64 *frequency, struct error *err)
{
	if (strcmp(text, "max") != 0)
		return parse_u64("-F", text, 1, INT_MAX, frequency, err);
	*frequency = U64_MAX;
	return 0;
}

static int flag_with_value(struct session_options *options, int flag, const char *arg,
			   struct error *err)
{
	switch (flag) {
	case 'C':
		return parse_cpus("-C", arg, &options->cpus, err) ?: 1;
	case 'c':
		return parse_u64("-c", arg, 1, LLONG_MAX, &options->period, err) ?: 1;
	case 'e':
		vec_push(&options->events, { .list = arg });
		return 1;
	case 'F':
		return parse_frequency(arg, &options->frequency, err) ?: 1;
	case 'm':
		return parse_pages(arg, &options->pages, err) ?: 1;
	case 'p':
		return parse_pids("-p", arg, &options->pids, err) ?: 1;
	case 't':
		return parse_pids("-t", arg, &options->tids, err) ?: 1;
	case FLAG_BACKEND:
		return parse_backend(arg, &options->backend, err) ?: 1;
	case FLAG_CALL_GRAPH:
		return parse_call_graph(arg, options, err) ?: 1;
	case FLAG_DURATION:
		return parse_duration(arg, &options->duration, err) ?: 1;
	case FLAG_FILTER:
		return parse_filter(arg, options, err) ?: 1;
	default:
		return 0;
	}
}

int live_flag(struct session_options *options, int flag, const char *arg, struct error *err)
{
	switch (flag) {
	case 'a':
		options->system_wide = true;
		return 1;
	case 'g':
		options->call_graph = options->call_graph ?: CALL_GRAPH_FP;
		return 1;
	case FLAG_OFF_CPU:
		options->off_cpu = true;
		return 1;
	case FLAG_OVERWRITE:
		options->overwrite = true;
		return 1;
	default:
		return flag_with_value(options, flag, arg, err);
	}
}

void live_options_free(struct session_options *options)
{
	vec_free(&options->events);
	vec_free(&options->pids);
	vec_free(&options->tids);
}

static struct session *volatile signalled;

static void on_signal(int signal)
{
	if (signalled && signal == SIGUSR2)
		session_snapshot(signalled);
	else if (signalled)
		session_stop(signalled);
}

void live_signals(struct session *session)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, hangup;

	signalled = session;
	/* If it is ignored, the command's status is thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
	/* Under nohup, a hang-up stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
}
