// SPDX-License-Identifier: GPL-2.0
/* usdt:PATH:PROVIDER:NAME, the probes that a program declares itself. Each name is an event. */
#include <fnmatch.h>

#include "capture/probes/placement.h"
#include "capture/probes/usdt-notes.h"

/* "PROVIDER:NAME". DTrace's scripts write a dash for the two underscores of the source. */
static char *glob_of(const char *typed)
{
	struct buffer glob = {};

	buffer_puts(&glob, strchr(typed, ':') ? "" : "*:");
	for (; *typed; typed++) {
		if (*typed == '-' && !strchr(buffer_text(&glob), '['))
			buffer_puts(&glob, "__");
		else
			buffer_putc(&glob, *typed);
	}
	return buffer_text(&glob);
}

static struct placement *placement_named(struct probe_request *request, const char *name)
{
	vec_for_each(placement, &request->placements) {
		if (!strcmp(placement->name, name))
			return placement;
	}
	placement_new(request)->name = name;
	return vec_last(&request->placements);
}

static const char *place_of(struct probe_request *request, const struct program *program, u64 addr,
			    const struct usdt_argument *argument)
{
	u64 variable;

	if (*argument->place)
		return strings_add(&request->texts, argument->place);
	if (!*argument->symbol || !program_address_of(program, argument->symbol, &variable))
		return NULL;
	/* Only a program that is loaded at a fixed address adds registers to a symbol. */
	if (*argument->registers)
		return strings_addf(&request->texts, "%+lld%s", variable + argument->offset,
				    argument->registers);
	/* The kernel adds this to where the start of the file would be, as seen from the probe. */
	return strings_addf(&request->texts, "@+%lld",
			    variable + argument->offset - addr +
				    image_offset(program->image, addr));
}

static void add_site(struct probe_request *request, struct placement *placement,
		     struct program *program, const struct usdt_note *note)
{
	const struct section *base = image_section(program->image, ".stapsdt.base");
	/* A tool such as prelink moves sections, and leaves notes as they were. */
	u64 shift = base && note->base ? base->addr - note->base : 0, addr = note->addr + shift;
	struct site *site =
		program_site(request, &placement->sites[ROLE_ENTRY], program, addr, note->name);
	const char *arguments = note->arguments;
	struct usdt_argument argument;

	if (note->semaphore)
		site->where = strings_addf(&request->texts, "%s(0x%llx)", site->where,
					   image_offset(program->image, note->semaphore + shift));
	for (size_t i = 1; usdt_next_argument(&arguments, program->image->machine, &argument);
	     i++) {
		struct value value = {
			.name = strings_addf(&request->texts, "arg%zu", i),
			.place = place_of(request, program, addr, &argument),
			.fetched_as = integer_fetched_as(argument.size, argument.is_signed),
		};

		if (!value.place && !request->lists)
			warnings_add(
				request->warnings,
				"%s: some records will lack %s, which is in no general register and at no plain address",
				placement->name, value.name);
		vec_push(&site->values, value);
	}
}

static size_t search(struct probe_request *request, struct program *program, const char *pattern,
		     const char *glob)
{
	struct cursor notes =
		image_cursor(program->image, image_section(program->image, ".note.stapsdt"));
	struct usdt_note note;
	size_t count = 0;

	for (; usdt_next_note(&notes, &note); count++) {
		const char *name =
			strings_addf(&request->texts, "%.*s%s:%s", (int)(pattern - request->text),
				     request->text, note.provider, note.name);
		char *undashed = glob_of(name + (pattern - request->text));

		/* The linker leaves the note of a function that it has discarded. */
		if (!fnmatch(glob, undashed, 0) && note.addr >= sizeof(Elf64_Ehdr) &&
		    image_bytes(program->image, note.addr, 1))
			add_site(request, placement_named(request, name), program, &note);
		free(undashed);
	}
	return count;
}

int place_usdt(struct probe_request *request)
{
	struct programs programs = {};
	const char *pattern;
	size_t count = 0;
	char *glob;
	int ret = probe_files_find(&request->files, request->text, request->target, &programs,
				   &pattern, request->err);

	if (ret)
		return ret;
	glob = glob_of(pattern);
	vec_for_each(program, &programs)
		count += search(request, *program, pattern, glob);
	if (!count)
		ret = error_set(request->err, ENOENT, "%s: %s has no USDT probes", request->text,
				(*programs.items)->path);
	else if (!request->placements.len)
		ret = error_set(
			request->err, ENOENT,
			"%s: there is no such probe; 'profring-read --list \"%.*s*\"' names the %zu that there are",
			request->text, (int)(pattern - request->text), request->text, count);
	vec_for_each(placement, &request->placements)
		vec_push(&request->listed, xstrdup(placement->name));
	if (request->placements.len == 1 && !strpbrk(pattern, "*?["))
		request->placements.items->name = request->text;
	free(glob);
	vec_free(&programs);
	return ret;
}
