// SPDX-License-Identifier: GPL-2.0
/* Choosing how a probe is placed by its prefix, and adding the values of --field to its sites. */
#include "capture/probes/request.h"

#include <unistd.h>

#include "base/search.h"
#include "capture/options/targets.h"
#include "capture/probes/field-spec.h"
#include "capture/probes/kernel-debug.h"
#include "capture/probes/probes.h"
#include "decode/trace/probe-fields.h"

static const struct probe_kind {
	const char *prefix, *form;
	int (*place)(struct probe_request *request);
	bool entries, exits;
} kinds[] = {
	{ "kprobe:", NULL, place_in_kernel, true, false },
	{ "kretprobe:", NULL, place_in_kernel, false, true },
	{ "kcall:", NULL, place_in_kernel, true, true },
	{ "uprobe:", "PATH:FUNCTION", place_in_program, true, false },
	{ "uretprobe:", "PATH:FUNCTION", place_in_program, false, true },
	{ "ucall:", "PATH:GLOB", place_in_program, true, true },
	{ "usdt:", "PATH:PROVIDER:NAME", place_usdt, true, false },
};

static const struct probe_kind *kind_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!strncmp(name, kinds[i].prefix, strlen(kinds[i].prefix)))
			return &kinds[i];
	}
	return NULL;
}

bool is_probe(const char *name)
{
	return kind_of(name);
}

bool is_call_probe(const char *name)
{
	return kind_of(name) && kind_of(name)->entries && kind_of(name)->exits;
}

bool request_in_kernel(const struct probe_request *request)
{
	return kind_of(request->text)->place == place_in_kernel;
}

static int place(struct probe_request *request, const struct session_options *options)
{
	const struct probe_kind *kind = kind_of(request->text);
	const char *target = request->text + strlen(kind->prefix);
	struct probe_targets targets = { .command = options->command ? *options->command : NULL };
	int ret;

	if (kind->form &&
	    (!strchr(target, ':') || *target == ':' || target[strlen(target) - 1] == ':'))
		return error_set(request->err, EUSAGE, "-e takes %s%s, not '%s'", kind->prefix,
				 kind->form, request->text);
	if (!request_in_kernel(request))
		targets_list(options, &targets.pids);
	targets.all = !options->pids.len && !options->tids.len &&
		      (options->system_wide || !options->command);
	request->target = target;
	request->entries = kind->entries;
	request->exits = kind->exits;
	request->chains = options->call_graph || options->off_cpu;
	request->files.targets = &targets;
	ret = kind->place(request);
	request->files.targets = NULL;
	vec_free(&targets.pids);
	return ret;
}

void request_free(void *context)
{
	struct probe_request *request = context;

	vec_for_each(placement, &request->placements)
		placement_free(placement);
	vec_free(&request->placements);
	words_free(&request->listed);
	strings_free(&request->texts);
	assignments_free(&request->assignments);
	probe_files_free(&request->files);
	if (!request->rebuilt)
		kernel_debug_free(request->kernel);
}

bool request_shows(const struct probe_request *request, enum role role)
{
	return role == ROLE_ENTRY ? request->entries : role == ROLE_EXIT && request->exits;
}

/* Returns how many of @sites have what @spec names, or a negative errno. */
static int add_field_to(struct probe_request *request, struct sites *sites, const char *spec)
{
	int count = 0;

	vec_for_each(site, sites) {
		struct value value;
		int ret = field_spec_value(spec, &site->values, &value, &request->texts,
					   request->err);

		if (ret == -EUSAGE)
			return ret;
		if (!ret && value_drop_clobbered(&value, site->clobbers))
			error_format(
				request->err, EUSAGE,
				"--field %s: %s may change that before its first instruction that the kernel can probe",
				spec, site->function);
		if (!ret)
			values_set(&site->values, value);
		count += !ret && value.place;
	}
	return count;
}

/* A field of a call goes on its exit if it cannot be had at its entry. */
static int add_field(struct probe_request *request, const char *spec)
{
	static const enum role roles[] = { ROLE_ENTRY, ROLE_EXIT };
	struct error at_entry;
	int count = 0, ret;

	error_format(
		request->err, EUSAGE,
		"--field %s: nothing tells where that value is at %s; name its register or its argN, if it has one",
		spec, request->text);
	for (size_t i = 0; !count && i < ARRAY_SIZE(roles); i++) {
		at_entry = *request->err;
		vec_for_each(placement, &request->placements) {
			ret = request_shows(request, roles[i]) ?
				      add_field_to(request, &placement->sites[roles[i]], spec) :
				      0;
			if (ret < 0)
				return ret;
			count += ret;
		}
	}
	if (!count && request->entries && !strstr(spec, PROBE_RESULT))
		*request->err = at_entry;
	return count ? 0 : -EUSAGE;
}

int request_place(struct probe_request *request, const struct words *fields,
		  const struct session_options *options)
{
	int ret = place(request, options);
	struct error first;

	if (ret)
		return ret;
	vec_for_each(field, fields) {
		int code = add_field(request, *field);

		if (code && !ret)
			first = *request->err;
		ret = ret ?: code;
	}
	if (ret)
		*request->err = first;
	vec_for_each(placement, &request->placements) {
		sites_add_sizes(&placement->sites[ROLE_ENTRY], &request->texts);
		sites_add_sizes(&placement->sites[ROLE_EXIT], &request->texts);
	}
	return ret;
}

int probes_list(const char *name, const struct session_options *options, struct words *names,
		struct error *err)
{
	struct probe_request request = { .text = name, .lists = true, .err = err };
	int ret;

	request.tracefs = tracefs_open(err);
	ret = place(&request, options);
	vec_sort(&request.listed, compare_strings);
	vec_for_each(listed, &request.listed) {
		if (!names->len || strcmp(*vec_last(names), *listed) != 0)
			vec_push(names, xstrdup(*listed));
	}
	if (request.tracefs >= 0)
		close(request.tracefs);
	request_free(&request);
	return ret;
}
