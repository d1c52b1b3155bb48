// SPDX-License-Identifier: GPL-2.0
#include "base/clock.h"
#include "resolve/elf/demangle.h"
#include "resolve/objects/embed.h"
#include "resolve/unwind/cfi-rules.h"
#include "resolve/objects/jit-code.h"
#include "resolve/objects/kernel.h"
#include "resolve/objects/locate.h"
#include "capture/archive/pin.h"
#include "resolve/elf/dwarf.h"
#include "capture/archive/jit-watch.h"

struct identity identity_of(const struct object_desc *desc)
{
	struct identity identity = {
		.path_hash = hash_bytes(desc->path, strlen(desc->path)),
		.inode = desc->inode,
		.anchor = desc->anchor,
		.size = desc->size,
		.major = desc->major,
		.minor = desc->minor,
		.pid = desc->pid,
		.kind = desc->kind,
	};

	memcpy(identity.build_id, desc->build_id.bytes, min(desc->build_id.size, BUILD_ID_MAX));
	return identity;
}

struct objects *objects_new(const struct recording *recording, const struct names_options *options,
			    struct warnings *warnings)
{
	struct objects *objects = xcalloc(1, sizeof(*objects));

	objects->first = objects;
	objects->recording = recording;
	objects->options = options;
	objects->warnings = warnings;
	objects->last_look = monotonic_now();
	objects->kernel = kernel_new(objects);
	pthread_mutex_init(&objects->lock, NULL);
	return objects;
}

struct objects *objects_new_sharing(const struct recording *recording, struct objects *first)
{
	struct objects *objects = objects_new(recording, first->options, first->warnings);

	objects->first = first;
	return objects;
}

static void object_free(struct object_state *state)
{
	frames_free(state->frames);
	source_free(state->source);
	symtab_free(state->symtab);
	list_free(&state->list);
	jit_code_free(state->chunks);
	image_close(state->mini_debug);
	image_close(state->debug);
	image_close(state->binary);
	table_free(&state->noted);
	free(state->problem);
	free(state->advice);
	pthread_mutex_destroy(&state->lock);
	free(state);
}

void objects_free(struct objects *objects)
{
	if (!objects)
		return;
	table_for_each(entry, &objects->entries)
		object_free(entry->state);
	table_free(&objects->entries);
	table_free(&objects->borrowed);
	table_free(&objects->shared);
	pins_free(objects);
	watches_free(objects);
	embedded_free(objects->embedded);
	kernel_free(objects->kernel);
	strings_free(&objects->strings);
	pthread_mutex_destroy(&objects->lock);
	free(objects);
}

bool path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static void init_recursive(pthread_mutex_t *lock)
{
	pthread_mutexattr_t recursive;

	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(lock, &recursive);
	pthread_mutexattr_destroy(&recursive);
}

static const struct embedded_object *find_embedded(struct objects *set,
						   const struct object_desc *desc)
{
	const struct buffer *section = &set->recording->features[FEATURE_PROFRING_SYMBOLS];

	if (!section->len)
		return NULL;
	pthread_mutex_lock(&set->lock);
	set->embedded = set->embedded ?: embedded_parse(section->items, section->len);
	pthread_mutex_unlock(&set->lock);
	return embedded_find(set->embedded, desc);
}

/*
 * Inputs share an object when they would find the same names for it. A build id settles that.
 * Without one it takes the same machine, and a file that is no newer than either recording.
 *
 * Return: a number for those circumstances, or 0 for an object that is this input's alone.
 */
static u64 object_scope(struct objects *set, const struct object_desc *desc)
{
	const struct recording *recording = set->recording;
	const char *host = recording->host.name ?: "", *release = recording->host.release ?: "";

	if (desc->kind == OBJECT_JIT || find_embedded(set, desc))
		return 0;
	if (desc->build_id.size || desc->size || desc->kind == OBJECT_DATA)
		return 1;
	if (!recording->modified.tv_sec ||
	    (desc->kind == OBJECT_FILE && is_newer_than_recording(set, desc->path)))
		return 0;
	return hash_mix(hash_bytes(host, strlen(host)), hash_bytes(release, strlen(release))) | 2;
}

static struct object_state *new_state(struct objects *set, const struct object_desc *desc,
				      const struct object_key *key)
{
	struct object_state *state = xcalloc(1, sizeof(*state));

	state->object.desc = *desc;
	state->object.desc.path = key->path;
	state->object.desc.name = key->name;
	state->set = set;
	init_recursive(&state->lock);
	table_add(&set->entries, key)->state = state;
	return state;
}

static struct object_state *share_state(struct objects *set, const struct object_desc *desc,
					const struct object_key *key)
{
	struct shared_object sought = { .key = { key->identity, object_scope(set, desc) } };
	struct shared_object *shared;
	struct object_state *state;

	if (!sought.key.scope)
		return new_state(set, desc, key);
	pthread_mutex_lock(&set->first->lock);
	shared = table_add(&set->first->shared, &sought.key);
	state = shared->state;
	if (state && !strcmp(state->object.desc.name, desc->name))
		table_add(&set->borrowed, key)->state = state;
	else
		state = shared->state = new_state(set, desc, key);
	pthread_mutex_unlock(&set->first->lock);
	return state;
}

static struct object_state *add_state(struct objects *set, const struct object_desc *desc)
{
	struct object_key key = { identity_of(desc), strings_add(&set->strings, desc->path),
				  strings_add(&set->strings, desc->name) };
	const struct object_entry *entry = table_find(&set->entries, &key);
	struct object_state *state;

	entry = entry ?: table_find(&set->borrowed, &key);
	if (entry)
		return entry->state;
	state = share_state(set, desc, &key);
	if (desc->kind == OBJECT_KERNEL && !set->kernel_object)
		__atomic_store_n(&set->kernel_object, state, __ATOMIC_RELEASE);
	return state;
}

struct object *objects_add(struct objects *objects, const struct object_desc *desc)
{
	struct object_state *state = add_state(objects, desc);

	if (desc->kind == OBJECT_JIT && !state->origin) {
		struct object_desc first = *desc;

		first.inode = 0;
		state->origin = add_state(objects, &first);
		if (!state->origin->first_generation)
			state->origin->first_generation = desc->inode;
	}
	return &state->object;
}

static bool is_kernel_code(const struct object_state *state)
{
	return state->object.desc.kind == OBJECT_KERNEL || state->object.desc.kind == OBJECT_MODULE;
}

/* The kallsyms of an object's recording, which an earlier input may own. */
static struct kernel *kernel_of(const struct object_state *state)
{
	const struct object_state *image =
		__atomic_load_n(&state->set->kernel_object, __ATOMIC_ACQUIRE);

	return (image ?: state)->set->kernel;
}

static void load_symtab(struct object_state *state)
{
	const struct image *full;

	object_need(state, PART_BINARY);
	full = state->binary;
	if (!full)
		return;
	if (!image_section_of_type(full, SHT_SYMTAB)) {
		object_need(state, PART_DEBUG);
		full = state->debug;
	}
	if (!full || !image_section_of_type(full, SHT_SYMTAB))
		full = state->mini_debug = image_mini_debug(state->binary);
	/* A debug file has all the names already, and with their versions, which perf shows. */
	state->symtab = symtab_new(full, full && full == state->debug ? NULL : state->binary);
	if (is_kernel_code(state))
		state->shift = kernel_shift(&state->object.desc, state->symtab);
	symtab_place(state->symtab, is_kernel_code(state) ? NULL : state->binary, state->shift);
}

static void load_list(struct object_state *state)
{
	const struct object_desc *desc = &state->object.desc;

	if (desc->kind == OBJECT_JIT) {
		jit_code_load(state);
	} else if (desc->kind == OBJECT_MODULE && desc->size) {
		list_add(&state->list, desc->anchor, desc->anchor + desc->size, desc->name,
			 strlen(desc->name));
		list_finish(&state->list);
	} else if (desc->kind == OBJECT_MODULE) {
		kernel_list_module(kernel_of(state), desc, &state->list);
	} else {
		if (desc->kind == OBJECT_VDSO)
			vdso_add_bodies(&state->list, state->binary, state->symtab);
		else
			plt_add_stubs(&state->list, state->binary, state->symtab);
		list_finish(&state->list);
	}
}

static void load_embedded(struct object_state *state)
{
	state->embedded = find_embedded(state->set, &state->object.desc);
}

void object_load(struct object_state *state, enum part part)
{
	static void (*const loaders[])(struct object_state *) = {
		[PART_EMBEDDED] = load_embedded, [PART_BINARY] = locate_binary,
		[PART_DEBUG] = locate_debug,	 [PART_SYMTAB] = load_symtab,
		[PART_LIST] = load_list,	 [PART_SOURCE] = source_load,
		[PART_FRAMES] = frames_load,
	};

	pthread_mutex_lock(&state->lock);
	if (!(__atomic_load_n(&state->loaded, __ATOMIC_RELAXED) & 1U << part)) {
		loaders[part](state);
		__atomic_fetch_or(&state->loaded, 1U << part, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&state->lock);
}

bool object_link_address(struct object_state *state, u64 addr, u64 *link)
{
	if (is_kernel_code(state)) {
		object_need(state, PART_SYMTAB);
		*link = addr - state->shift;
		return state->binary;
	}
	object_need(state, PART_BINARY);
	return state->binary && image_address(state->binary, addr, link);
}

static const struct symbol *listed_symbol(struct object_state *state, u64 addr,
					  struct range *around)
{
	object_need(state, PART_LIST);
	return list_find(&state->list, addr, around);
}

static bool may_be_stub(const struct object_state *state, u64 link)
{
	vec_for_each(section, &state->binary->sections)
		if (link - section->addr < section->size && section_is_plt(section))
			return true;
	return state->object.desc.kind == OBJECT_VDSO;
}

static const struct symbol *elf_symbol(struct object_state *state, u64 addr, struct range *around)
{
	const struct symbol *symbol;
	u64 link;

	if (!object_link_address(state, addr, &link))
		return NULL;
	object_need(state, PART_SYMTAB);
	symbol = symtab_find(state->symtab, link, around);
	if (!symbol && !is_kernel_code(state) && may_be_stub(state, link))
		return listed_symbol(state, addr, around);
	return symbol;
}

static const struct symbol *symbol_from_files(struct object_state *state, u64 addr,
					      struct range *around)
{
	const struct symbol *symbol;

	switch (state->object.desc.kind) {
	case OBJECT_FILE:
	case OBJECT_VDSO:
		return elf_symbol(state, addr, around);
	case OBJECT_KERNEL:
		if (kernel_symbol(kernel_of(state), addr, &symbol, around))
			return symbol;
		return elf_symbol(state, addr, around);
	case OBJECT_MODULE:
		symbol = listed_symbol(state, addr, around);
		return state->list.symbols.len ? symbol : elf_symbol(state, addr, around);
	case OBJECT_JIT:
		return jit_code_find(state, addr, around);
	case OBJECT_DATA:
		break;
	}
	return NULL;
}

const struct symbol *object_symbol_around(struct object *object, u64 addr, u64 *low, u64 *high)
{
	struct object_state *state = state_of(object);
	const struct symbol *symbol;
	struct range around = {};

	object_need(state, PART_EMBEDDED);
	if (!state->embedded || !embedded_symbol(state->embedded, addr, &symbol))
		symbol = symbol_from_files(state, addr, &around);
	/* What is embedded for an address need not hold for its neighbours. */
	if (!symbol || state->embedded || addr < around.start || addr >= around.end)
		around = (struct range){ addr, addr + 1 };
	*low = around.start;
	*high = around.end;
	return symbol;
}

const struct symbol *object_symbol(struct object *object, u64 addr)
{
	u64 low, high;

	return object_symbol_around(object, addr, &low, &high);
}

char *symbol_demangle(const struct object *object, const struct symbol *symbol)
{
	const struct object_state *state = (const struct object_state *)object;

	/* What a JIT compiler writes is for people already. */
	if (state->set->options->no_demangle || object->desc.kind == OBJECT_JIT)
		return xstrdup(symbol->name);
	return demangle(symbol->name);
}

static size_t find_source(struct object_state *state, u64 addr, struct source_query *query)
{
	size_t count;

	object_need(state, PART_EMBEDDED);
	if (state->embedded) {
		query->around = (struct range){ addr, addr + 1 };
		if (embedded_source(state->embedded, addr, query->frames, query->limit, &count))
			return count;
	}
	object_need(state, PART_SOURCE);
	return state->source && query->limit ? source_find(state, addr, query) : 0;
}

size_t object_source(struct object *object, u64 addr, struct source_frame *frames, size_t limit)
{
	struct source_query query = { frames, limit, true, { addr, addr + 1 } };

	return find_source(state_of(object), addr, &query);
}

size_t object_inlines(struct object *object, u64 addr, struct source_frame *frames, size_t limit,
		      u64 *low, u64 *high)
{
	struct source_query query = { frames, limit, false, { *low, *high } };
	size_t count = find_source(state_of(object), addr, &query);

	*low = query.around.start;
	*high = query.around.end;
	return count;
}

bool object_frame_rule(struct object *object, u64 addr, struct frame_rule *rule)
{
	struct object_state *state = state_of(object);
	bool found;
	u64 link;

	object_need(state, PART_EMBEDDED);
	if (state->embedded && embedded_rule(state->embedded, addr, rule))
		return true;
	if (is_kernel_code(state) || !object_link_address(state, addr, &link))
		return false;
	object_need(state, PART_FRAMES);
	pthread_mutex_lock(&state->lock);
	found = frames_find(state, link, rule);
	pthread_mutex_unlock(&state->lock);
	return found;
}

bool symbol_code(struct object *object, const struct symbol *symbol, struct symbol_code *code)
{
	struct object_state *state = state_of(object);

	if (!object_link_address(state, symbol->start, &code->link_address))
		return false;
	code->size = symbol->end - symbol->start;
	code->bytes = image_bytes(state->binary, code->link_address, code->size);
	code->machine = state->binary->machine;
	return code->bytes;
}

bool object_call_before(struct object *object, u64 addr, struct call_site *call)
{
	struct object_state *state = state_of(object);
	const u8 *code = NULL;
	u64 link;

	if (object_link_address(state, addr - 1, &link))
		code = image_bytes(state->binary, link + 1 - MAX_CALL_SIZE, MAX_CALL_SIZE);
	return code && call_decode(state->binary->machine, code + MAX_CALL_SIZE, call);
}

void object_problem(struct object_state *state, const char *format, ...)
{
	struct buffer text = {};
	va_list args;

	if (state->problem)
		return;
	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	state->problem = buffer_text(&text);
}

static const char *find_advice(struct object_state *state)
{
	enum object_kind kind = state->object.desc.kind;

	if (kind == OBJECT_DATA)
		return "this memory holds data, which has no symbols";
	if (is_kernel_code(state))
		return kernel_advice(kernel_of(state), &state->object.desc);
	if (kind == OBJECT_JIT) {
		object_need(state->origin, PART_LIST);
		if (!state->origin->chunks && !state->embedded)
			return state->origin->problem;
		return "its JIT map does not list this code: have the runtime write all of it "
		       "(node --perf-basic-prof, java -XX:+DumpPerfMapAtExit)";
	}
	object_need(state, PART_SYMTAB);
	if (state->problem && !state->embedded)
		return state->problem;
	if (kind == OBJECT_VDSO)
		return "the kernel keeps no symbols for the vdso's inner functions: see their "
		       "callers, with -g";
	if (state->binary && (state->debug || image_section_of_type(state->binary, SHT_SYMTAB)))
		return "no symbol covers these addresses: give functions written in assembly a "
		       ".type and a .size";
	return "it is stripped: install its debug symbols, set DEBUGINFOD_URLS, or rebuild it "
	       "without -s";
}

const char *object_advice(struct object *object)
{
	struct object_state *state = state_of(object);

	object_need(state, PART_EMBEDDED);
	pthread_mutex_lock(&state->lock);
	if (!state->advice)
		state->advice = xstrdup(find_advice(state));
	pthread_mutex_unlock(&state->lock);
	return state->advice;
}
