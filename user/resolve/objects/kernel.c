// SPDX-License-Identifier: GPL-2.0
/*
 * Finding and reading the recorded kernel's kallsyms.
 *
 * The kernel takes longer to write /proc/kallsyms than the rest of a report takes. So its own
 * symbols come from the copy in the build-id cache where there is one, and /proc is left for
 * modules, which change while a kernel stays. A file is read in two steps: the kernel's own code,
 * and only if need be all that follows.
 */
#include "resolve/objects/kernel.h"

#include "resolve/objects/build-id-cache.h"
#include "resolve/elf/identify.h"
#include "resolve/objects/kallsyms.h"
#include "resolve/objects/locate.h"

#define HIDDEN_ADVICE                                                                       \
	"kernel.kptr_restrict or kernel.perf_event_paranoid hides the kernel's addresses: " \
	"run as root with kernel.kptr_restrict below 2, or give a copy with --kallsyms"

enum progress {
	READ_NOTHING,
	READ_CODE,
	READ_DATA,
	READ_MODULES
};

enum origin {
	FROM_NOWHERE,
	FROM_USER,
	FROM_RUNNING,
	FROM_CACHE
};

/* One copy of kallsyms. */
struct listing {
	enum origin origin;
	/* A recorded address, less the one that the copy gives. */
	u64 shift;
	/* For the running kernel's: count_uevents() before the reading began. */
	u64 uevents;
	struct reader reader;
	struct kallsyms kallsyms;
};

struct kernel {
	struct objects *set;
	pthread_mutex_t lock;
	/* An enum progress. */
	unsigned int progress;
	const char *problem;
	/* @running is read only when @own is the cache's. @modules points to one of the two. */
	struct listing own, running;
	const struct listing *modules;
	/* Under the lock: the running kernel's, read again since some module has come or gone. */
	struct listing latest;
	struct kallsyms_table code, rest;
};

static void forget(struct listing *listing)
{
	reader_close(&listing->reader);
	kallsyms_free(&listing->kallsyms);
	listing->kallsyms = (struct kallsyms){};
	listing->origin = FROM_NOWHERE;
}

struct kernel *kernel_new(struct objects *set)
{
	struct kernel *kernel = xcalloc(1, sizeof(*kernel));

	kernel->set = set;
	reader_init(&kernel->own.reader, -1);
	reader_init(&kernel->running.reader, -1);
	reader_init(&kernel->latest.reader, -1);
	pthread_mutex_init(&kernel->lock, NULL);
	return kernel;
}

void kernel_free(struct kernel *kernel)
{
	forget(&kernel->own);
	forget(&kernel->running);
	forget(&kernel->latest);
	kallsyms_table_free(&kernel->code);
	kallsyms_table_free(&kernel->rest);
	pthread_mutex_destroy(&kernel->lock);
	free(kernel);
}

static const char *anchor_name(const struct object_desc *desc)
{
	const char *bracket = strrchr(desc->path, ']');

	return bracket && !strcmp(bracket + 1, "_stext") ? "_stext" : "_text";
}

u64 kernel_shift(const struct object_desc *desc, const struct symtab *symtab)
{
	u64 linked = 0;

	if (desc->kind == OBJECT_KERNEL &&
	    (!desc->anchor || !symtab_address_of(symtab, anchor_name(desc), &linked)))
		return 0;
	return desc->anchor - linked;
}

/* Takes over @path. Returns 0, a negative errno, or -ENODATA when it gives no address. */
static int start_reading(struct listing *listing, const struct object_desc *desc,
			 enum origin origin, char *path)
{
	int ret = path ? reader_open(&listing->reader, path) : -ENOENT;
	u64 listed;

	free(path);
	if (ret)
		return ret;
	/* A file that has been through other hands may be in any order. */
	kallsyms_parse(&listing->kallsyms, &listing->reader, origin != FROM_USER);
	if (!listing->kallsyms.kernel.symbols.len && !listing->kallsyms.runs.len) {
		ret = -listing->reader.error ?: -ENODATA;
		forget(listing);
		return ret;
	}
	listed = strcmp(anchor_name(desc), "_text") ? listing->kallsyms.stext :
						      listing->kallsyms.text;
	listing->shift = desc->anchor && listed ? desc->anchor - listed : 0;
	listing->origin = origin;
	return 0;
}

static struct build_id running_build(const struct objects *set, const char *module)
{
	char *path = build_id_notes_path(root_of(set), module);
	struct build_id running;
	bool known = build_id_read_notes(path, &running);

	free(path);
	return known ? running : (struct build_id){};
}

static bool is_running_build(const struct objects *set, const char *module,
			     const struct build_id *recorded)
{
	struct build_id running = running_build(set, module);

	return build_id_equal(&running, recorded);
}

static void read_users_file(struct kernel *kernel, const struct object_desc *desc, const char *path)
{
	int ret = start_reading(&kernel->own, desc, FROM_USER, xstrdup(path));

	if (ret == -ENODATA)
		warnings_add(
			kernel->set->warnings,
			"%s has no line of the form \"ADDRESS TYPE name\", or only zeroes for addresses (kernel.kptr_restrict): copy /proc/kallsyms as root",
			path);
	else if (ret)
		warnings_add(kernel->set->warnings, "cannot read %s: %s", path, strerror(-ret));
	if (ret)
		kernel->problem =
			"the file given with --kallsyms has no symbols: copy /proc/kallsyms as root";
}

/* The count rises whenever a module is loaded or unloaded. */
static u64 count_uevents(const struct objects *set)
{
	char *path = xasprintf("%s/sys/kernel/uevent_seqnum", root_of(set));
	struct reader reader = { .fd = -1 };
	undo_if_no_memory(undo_open, &reader.fd);
	struct buffer line = {};
	u64 count = 0;

	if (!reader_open(&reader, path) && reader_line(&reader, &line))
		count = strtoull(line.items, NULL, 10);
	reader_close(&reader);
	vec_free(&line);
	free(path);
	return count;
}

static void read_running(struct kernel *kernel, struct listing *listing,
			 const struct object_desc *desc)
{
	const struct objects *set = kernel->set;
	const struct recording *recording = set->recording;
	int ret;

	if (desc->build_id.size ? !is_running_build(set, NULL, &desc->build_id) :
				  !set->options->symfs && is_other_release(recording))
		return;
	listing->uevents = count_uevents(set);
	ret = start_reading(listing, desc, FROM_RUNNING,
			    xasprintf("%s/proc/kallsyms", root_of(set)));
	if (ret == -ENODATA || ret == -EACCES)
		kernel->problem = HIDDEN_ADVICE;
	if (ret)
		return;
	/* With no build id, only the same addresses show that it is the same kernel. */
	if (!desc->build_id.size && !set->options->symfs && listing->shift)
		forget(listing);
	else if (!desc->anchor && desc->kind == OBJECT_KERNEL)
		warnings_add(
			set->warnings,
			"the recording does not say where the kernel was loaded (kernel.kptr_restrict), so its names are wrong if this machine has restarted since");
}

static const struct object_desc *recorded_kernel(const struct kernel *kernel)
{
	static const struct object_desc unknown = { .path = "" };
	const struct object_state *image =
		__atomic_load_n(&kernel->set->kernel_object, __ATOMIC_ACQUIRE);

	return image ? &image->object.desc : &unknown;
}

/* perf record -z stores no build id. The release and the anchor then tell the running kernel. */
static struct build_id recorded_build(const struct objects *set, const struct object_desc *desc)
{
	u64 anchor;
	char *path;

	if (desc->build_id.size || (!set->options->symfs && is_other_release(set->recording)))
		return desc->build_id;
	path = xasprintf("%s/proc/kallsyms", root_of(set));
	kallsyms_find_anchor(path, &anchor);
	free(path);
	return anchor == desc->anchor ? running_build(set, NULL) : desc->build_id;
}

/* A copy may be from another boot, so it takes an anchor to place it. */
static void read_cached(struct kernel *kernel, const struct object_desc *desc)
{
	struct listing *own = &kernel->own;
	struct build_id id;

	if (!desc->anchor)
		return;
	id = recorded_build(kernel->set, desc);
	if (!start_reading(own, desc, FROM_CACHE,
			   cache_path(kernel->set->options->symfs, &id, "kallsyms")) &&
	    (!own->kallsyms.etext || !own->kallsyms.stext))
		forget(own);
}

static void read_code(struct kernel *kernel)
{
	const struct names_options *options = kernel->set->options;
	const struct object_desc *desc = recorded_kernel(kernel);

	kernel->problem =
		"the recorded kernel is not the one that runs here: give a copy of its /proc/kallsyms with --kallsyms, or record with --embed-symbols";
	if (options->symfs)
		kernel->problem =
			"--symfs has no vmlinux or proc/kallsyms of the recorded kernel: add one, or give --kallsyms";
	if (options->kallsyms) {
		read_users_file(kernel, desc, options->kallsyms);
	} else {
		read_cached(kernel, desc);
		if (!kernel->own.origin)
			read_running(kernel, &kernel->own, desc);
	}
	kallsyms_take_kernel(&kernel->own.kallsyms, kernel->own.shift, &kernel->code);
}

static void read_to_end(struct listing *listing)
{
	if (listing->origin)
		kallsyms_parse(&listing->kallsyms, &listing->reader, false);
	reader_close(&listing->reader);
}

static void read_data(struct kernel *kernel)
{
	read_to_end(&kernel->own);
	kallsyms_take_kernel(&kernel->own.kallsyms, kernel->own.shift, &kernel->rest);
}

static void read_modules(struct kernel *kernel)
{
	if (kernel->own.origin == FROM_CACHE) {
		read_running(kernel, &kernel->running, recorded_kernel(kernel));
		read_to_end(&kernel->running);
	}
	kernel->modules = kernel->running.origin ? &kernel->running : &kernel->own;
}

static void read_up_to(struct kernel *kernel, enum progress wanted)
{
	static void (*const steps[])(struct kernel *) = { read_code, read_data, read_modules };

	if (likely(__atomic_load_n(&kernel->progress, __ATOMIC_ACQUIRE) >= wanted))
		return;
	pthread_mutex_lock(&kernel->lock);
	for (enum progress done = kernel->progress; done < wanted; done++) {
		steps[done](kernel);
		__atomic_store_n(&kernel->progress, done + 1, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&kernel->lock);
}

bool kernel_symbol(struct kernel *kernel, u64 addr, const struct symbol **symbol,
		   struct range *around)
{
	read_up_to(kernel, READ_CODE);
	if (!kernel->own.origin)
		return false;
	*symbol = kallsyms_find(&kernel->code, addr);
	if (kernel->code.symbols.len && addr < vec_last(&kernel->code.symbols)->start) {
		if (*symbol)
			*around = (struct range){ (*symbol)->start, (*symbol)->end };
		return true;
	}
	read_up_to(kernel, READ_DATA);
	*symbol = kallsyms_find(&kernel->rest, addr) ?: *symbol;
	if (kernel->own.origin == FROM_USER && !kernel->own.kallsyms.etext)
		warnings_add(
			kernel->set->warnings,
			"%s is cut short: it has no _etext, and some samples lie past its last symbol, so their names are missing or wrong; copy /proc/kallsyms again",
			kernel->set->options->kallsyms);
	return true;
}

static void list_module(const struct kernel *kernel, const struct listing *listing,
			const struct object_desc *module, struct symbol_list *list)
{
	u64 base = kallsyms_module_base(&listing->kallsyms, module->name);
	bool same;

	if (!base)
		return;
	/* Drivers are rebuilt and loaded again while the kernel stays, often at one address. */
	if (listing->origin == FROM_USER)
		same = true;
	else if (listing->origin == FROM_RUNNING && module->build_id.size)
		same = is_running_build(kernel->set, module->name, &module->build_id);
	else
		same = !listing->shift && base == module->anchor;
	if (same)
		kallsyms_copy_module(&listing->kallsyms, module->name, module->anchor - base, list);
}

void kernel_list_module(struct kernel *kernel, const struct object_desc *module,
			struct symbol_list *list)
{
	struct listing *latest = &kernel->latest;

	read_up_to(kernel, READ_MODULES);
	if (kernel->modules->origin != FROM_RUNNING ||
	    kernel->modules->uevents == count_uevents(kernel->set))
		return list_module(kernel, kernel->modules, module, list);
	/* A live reader outlasts its copy, which may lack the module or have an earlier build. */
	pthread_mutex_lock(&kernel->lock);
	if (!latest->origin || latest->uevents != count_uevents(kernel->set)) {
		forget(latest);
		read_running(kernel, latest, recorded_kernel(kernel));
		read_to_end(latest);
	}
	list_module(kernel, latest, module, list);
	vec_for_each(symbol, &list->symbols)
		symbol->name = arena_strndup(&list->names, symbol->name, strlen(symbol->name));
	pthread_mutex_unlock(&kernel->lock);
}

const char *kernel_advice(struct kernel *kernel, const struct object_desc *desc)
{
	read_up_to(kernel, READ_CODE);
	if (!kernel->own.origin)
		return kernel->problem;
	if (desc->kind == OBJECT_MODULE)
		return "the recorded build of this module is neither loaded nor at its path: load it again, or name a folder that has it with --symfs";
	return "kallsyms does not list these addresses: they may be code that the kernel generated, or a module that has been unloaded";
}
