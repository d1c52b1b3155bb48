// SPDX-License-Identifier: GPL-2.0
/* Following the loads of probed modules, and comparing each build's fields with the first's. */
#include "capture/probes/builds.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/no-memory.h"
#include "base/search.h"
#include "base/table.h"
#include "capture/events/lookup.h"
#include "capture/probes/kernel-debug.h"
#include "decode/trace/probe-fields.h"
#include "resolve/elf/identify.h"

/* These stand beside the indexes of a module's builds, of which 0 is the first. */
#define NOT_LOADED U32_MAX
#define UNSEEN (U32_MAX - 1)

struct typed_field {
	u64 event;
	char *name;
	/* Among the module's probes. */
	size_t probe;
	/* A layout_of() for each site. */
	VEC(u64) layouts;
};

struct typed_probe {
	char *text;
	struct words fields;
};

struct build {
	struct build_id id;
	/* Indexes of the module's fields. */
	VEC(size_t) stale;
};

/* From this time on, samples are of either of two builds. */
struct period {
	u64 from;
	u32 builds[2];
};

struct typed_module {
	char *name;
	VEC(struct typed_probe) probes;
	VEC(struct typed_field) fields;
	VEC(struct build) builds;
	VEC(struct period) periods;

	/* At the last check. Each load has another inode in sysfs. */
	u64 checked_at;
	ino_t inode;
	u32 build;
	/* The uevent of that load is still to come. */
	bool awaited;
	/* Some sample is, or may have been, of a build that has gone unseen. */
	bool unseen;
};

struct module_builds {
	const struct session_options *options;
	VEC(struct typed_module) modules;
};

struct layouts {
	TABLE(struct { u64 key; }) all;
};

struct module_builds *module_builds_new(const struct session_options *options)
{
	return xmemdup(&(struct module_builds){ .options = options }, sizeof(struct module_builds));
}

static void module_free(struct typed_module *module)
{
	vec_for_each(probe, &module->probes) {
		free(probe->text);
		words_free(&probe->fields);
	}
	vec_for_each(field, &module->fields) {
		free(field->name);
		vec_free(&field->layouts);
	}
	vec_for_each(build, &module->builds)
		vec_free(&build->stale);
	vec_free(&module->probes);
	vec_free(&module->fields);
	vec_free(&module->builds);
	vec_free(&module->periods);
	free(module->name);
}

void module_builds_free(struct module_builds *builds)
{
	if (!builds)
		return;
	vec_for_each(module, &builds->modules)
		module_free(module);
	vec_free(&builds->modules);
	free(builds);
}

/* Whether @value is more than a register that any build has alike. */
static bool is_typed(const struct value *value)
{
	return value->place && is_field_name(value->name) && fnmatch("arg[1-6]", value->name, 0) &&
	       strcmp(value->name, PROBE_RESULT_32) != 0 &&
	       (*value->place != '\\' || strcmp(value->name, PROBE_FUNCTION) != 0);
}

/* A hash of all that decides how @value is read and shown. */
static u64 layout_of(const struct site *site, enum role role, const struct value *value)
{
	char *size_name = probe_size_name(value->name);
	const struct value *size = values_find(&site->values, size_name);
	struct buffer text = {};
	u64 hash;

	buffer_printf(&text, "%d %s %s=%s:%s %s %d ", role, site->where, value->name, value->place,
		      value->fetched_as, size ? size->place : "", value->type.big_endian);
	type_put_labels(&value->type, &text);
	hash = hash_bytes(text.items, text.len);
	vec_free(&text);
	free(size_name);
	return hash;
}

/* 0 while the module is not loaded. */
static ino_t inode_of(const struct typed_module *module)
{
	char *path = xasprintf("/sys/module/%s", module->name);
	struct stat info = {};

	stat(path, &info);
	free(path);
	return info.st_ino;
}

static struct typed_module *find_module(const struct module_builds *builds, const char *name)
{
	vec_for_each(module, &builds->modules) {
		if (!strcmp(module->name, name))
			return module;
	}
	return NULL;
}

static struct typed_module *add_module(struct module_builds *builds, const char *name)
{
	struct typed_module *module;

	vec_push(&builds->modules, { .name = xstrdup(name) });
	module = vec_last(&builds->modules);
	module->inode = inode_of(module);
	vec_push(&module->periods, {});
	vec_push(&module->builds, {});
	running_build_id(name, &module->builds.items->id);
	return module;
}

static bool is_same_probe(const struct typed_probe *probe, const char *text,
			  const struct words *fields)
{
	bool same = !strcmp(probe->text, text) && probe->fields.len == fields->len;

	for (size_t i = 0; same && i < fields->len; i++)
		same = !strcmp(probe->fields.items[i], fields->items[i]);
	return same;
}

/* A call's entries and returns are two events of one probe, which is placed again only once. */
static void add_probe(struct typed_module *module, const char *text, const struct words *fields)
{
	if (module->probes.len && is_same_probe(vec_last(&module->probes), text, fields))
		return;
	vec_push(&module->probes, { .text = xstrdup(text) });
	vec_for_each(field, fields)
		vec_push(&vec_last(&module->probes)->fields, xstrdup(*field));
}

static struct typed_field *find_field(const struct typed_module *module, u64 id, const char *name)
{
	vec_for_each(field, &module->fields) {
		if (field->event == id && (!name || !strcmp(field->name, name)))
			return field;
	}
	return NULL;
}

void module_builds_add(struct module_builds *builds, const struct probe_request *request,
		       const struct words *fields, enum role role, u64 id)
{
	vec_for_each(site, &request->placements.items->sites[role]) {
		for (size_t i = 0; site->typed_by && i < site->values.len; i++) {
			const struct value *value = &site->values.items[i];
			struct typed_module *module;

			if (!is_typed(value))
				continue;
			module = find_module(builds, site->typed_by) ?:
					 add_module(builds, site->typed_by);
			if (!find_field(module, id, NULL))
				add_probe(module, request->text, fields);
			if (!find_field(module, id, value->name))
				vec_push(&module->fields, { id, xstrdup(value->name),
							    .probe = module->probes.len - 1 });
			vec_push(&find_field(module, id, value->name)->layouts,
				 layout_of(site, role, value));
		}
	}
}

static void add_layouts(struct layouts *layouts, const struct sites *sites, enum role role)
{
	vec_for_each(site, sites) {
		vec_for_each(value, &site->values) {
			if (site->typed_by && is_typed(value))
				table_add(&layouts->all, &(u64){ layout_of(site, role, value) });
		}
	}
}

/* Adds what @probe would read if it were defined now. A field that fails is left out. */
static void place_again(const struct typed_probe *probe, const struct session_options *options,
			struct kernel_debug *rebuilt, struct layouts *layouts)
{
	struct warnings unheard = {};
	struct probe_request request = { .text = probe->text,
					 .warnings = &unheard,
					 .rebuilt = rebuilt,
					 .err = &(struct error){} };
	undo_if_no_memory(request_free, &request);

	request.tracefs = tracefs_open(request.err);
	request_place(&request, &probe->fields, options);
	vec_for_each(placement, &request.placements) {
		add_layouts(layouts, &placement->sites[ROLE_ENTRY], ROLE_ENTRY);
		add_layouts(layouts, &placement->sites[ROLE_EXIT], ROLE_EXIT);
	}
	if (request.tracefs >= 0)
		close(request.tracefs);
	request_free(&request);
	warnings_free(&unheard);
}

static bool has_layouts(const struct layouts *layouts, const struct typed_field *field)
{
	vec_for_each(layout, &field->layouts) {
		if (!table_find(&layouts->all, layout))
			return false;
	}
	return true;
}

static void find_stale(const struct typed_module *module, const struct session_options *options,
		       struct kernel_debug *rebuilt, struct build *build)
{
	for (size_t probe = 0; probe < module->probes.len; probe++) {
		struct layouts layouts = {};

		place_again(&module->probes.items[probe], options, rebuilt, &layouts);
		vec_for_each(field, &module->fields) {
			if (field->probe == probe && !has_layouts(&layouts, field))
				vec_push(&build->stale, field - module->fields.items);
		}
		table_free(&layouts.all);
	}
}

/* The build of the load with @inode. A module has no notes in sysfs before its code runs, nor after. */
static u32 identify(struct typed_module *module, const struct session_options *options, ino_t inode)
{
	struct kernel_debug *rebuilt;
	struct build build = {};
	bool sound;

	if (!running_build_id(module->name, &build.id))
		return NOT_LOADED;
	vec_for_each(known, &module->builds) {
		if (build_id_equal(&known->id, &build.id))
			return known - module->builds.items;
	}
	/* What is read from the running kernel is of this build only if the same load has lasted. */
	rebuilt = kernel_debug_of_build(module->name, &build.id);
	sound = !rebuilt || !kernel_btf(rebuilt, module->name) || inode_of(module) == inode;
	find_stale(module, options, rebuilt, &build);
	sound &= rebuilt || inode_of(module) == inode;
	kernel_debug_free(rebuilt);
	if (!sound) {
		vec_free(&build.stale);
		return UNSEEN;
	}
	vec_push(&module->builds, build);
	return module->builds.len - 1;
}

static void add_period(struct typed_module *module, u32 first, u32 second)
{
	struct period period = { module->checked_at,
				 { first == NOT_LOADED ? second : first,
				   second == NOT_LOADED ? first : second } };

	if (memcmp(period.builds, vec_last(&module->periods)->builds, sizeof(period.builds)) != 0)
		vec_push(&module->periods, period);
}

/* Between two checks lie the end of one load, the start of another, and any that neither has seen. */
static void check_module(struct typed_module *module, const struct session_options *options,
			 u32 loads)
{
	u64 now = monotonic_now();
	ino_t inode = inode_of(module);
	u32 build = inode == module->inode ? module->build : NOT_LOADED, seen;

	if (inode && build == NOT_LOADED)
		build = identify(module, options, inode);
	inode = build == NOT_LOADED ? 0 : inode;
	seen = module->awaited + (inode && inode != module->inode);
	if (loads > seen && (!inode || inode != module->inode)) {
		add_period(module, UNSEEN, UNSEEN);
		module->unseen = true;
	} else {
		add_period(module, module->build, build);
	}
	module->unseen |= build == UNSEEN;
	module->awaited = inode && seen > loads;
	module->checked_at = now;
	module->inode = inode;
	module->build = build;
}

void module_builds_check(struct module_builds *builds, const struct words *loads)
{
	vec_for_each(module, &builds->modules) {
		u32 own = 0;

		vec_for_each(name, loads)
			own += !strcmp(*name, module->name);
		check_module(module, builds->options, own);
	}
}

bool module_builds_may_differ(const struct module_builds *builds, u64 id)
{
	vec_for_each(module, &builds->modules) {
		if (module->periods.len > 1 && find_field(module, id, NULL))
			return true;
	}
	return false;
}

static bool is_stale_in(struct typed_module *module, u32 build, const struct typed_field *field)
{
	if (build >= UNSEEN)
		return module->unseen = true;
	vec_for_each(stale, &module->builds.items[build].stale) {
		if (field == &module->fields.items[*stale])
			return true;
	}
	return false;
}

bool module_builds_is_stale(struct module_builds *builds, u64 id, const char *name, u64 time)
{
	vec_for_each(module, &builds->modules) {
		const struct period *periods = module->periods.items;
		const struct typed_field *field = find_field(module, id, name);
		const u32 *either =
			periods[count_leading(i, module->periods.len, periods[i].from <= time) - 1]
				.builds;

		if (field && (is_stale_in(module, either[0], field) ||
			      is_stale_in(module, either[1], field)))
			return true;
	}
	return false;
}

static void warn_of_stale(const struct typed_module *module, struct warnings *warnings)
{
	struct words names = {};
	struct buffer list = {};

	vec_for_each(build, &module->builds) {
		vec_for_each(stale, &build->stale) {
			const char *name = module->fields.items[*stale].name;

			if (words_contain(&names, name))
				continue;
			vec_push(&names, xstrdup(name));
			buffer_printf(&list, "%s%s", list.len ? ", " : "", name);
		}
	}
	if (list.len)
		warnings_add(
			warnings,
			"another build of the module %s was loaded, which has moved or does not describe these fields, so they are absent there and match no filter: %s",
			module->name, buffer_text(&list));
	words_free(&names);
	vec_free(&list);
}

void module_builds_warn(const struct module_builds *builds, struct warnings *warnings)
{
	vec_for_each(module, &builds->modules) {
		warn_of_stale(module, warnings);
		if (module->unseen)
			warnings_add(
				warnings,
				"the module %s was loaded too briefly to tell its build, so all its fields but arg1 to arg6 and retval32 are absent there and match no filter",
				module->name);
	}
}
