// SPDX-License-Identifier: GPL-2.0
#include "analysis/annotation.h"

#include <sys/stat.h>

#include "base/reader.h"
#include "analysis/disassembler.h"

#define TAB_WIDTH 8

static void add_instruction(struct annotation *annotation, struct instruction instruction)
{
	const struct site *site = annotation->site;
	struct source_frame frame;

	instruction.line = NO_INDEX;
	if (object_source(site->object, site->symbol->start + instruction.offset, &frame, 1) &&
	    frame.file) {
		typeof(annotation->lines.items->key) key = {
			strings_add(&annotation->texts, frame.file), frame.line
		};
		struct source_line *line = table_add(&annotation->lines, &key);

		count_add(&line->count, instruction.count);
		instruction.line = table_index(&annotation->lines, line);
	}
	vec_push(&annotation->instructions, instruction);
}

static void name_target(const struct site *site, u64 addr, struct buffer *text)
{
	const struct symbol *symbol = object_symbol(site->object, addr);
	char *name;

	if (!symbol)
		return;
	name = symbol_demangle(site->object, symbol);
	if (addr == symbol->start)
		buffer_printf(text, " <%s>", name);
	else
		buffer_printf(text, " <%s+%#llx>", name, addr - symbol->start);
	free(name);
}

/* Returns the first hit that lies past the code. */
static const struct hit *list_code(struct annotation *annotation, struct disassembler *disassembler,
				   const struct symbol_code *code, const struct hit *hit,
				   const struct hit *end)
{
	u64 start = annotation->site->symbol->start, target;
	struct buffer text = {};

	for (size_t offset = 0; offset < code->size; text.len = 0) {
		struct instruction instruction = { .address = code->link_address + offset,
						   .offset = offset };

		offset += disassemble(disassembler, code->bytes + offset, code->size - offset,
				      instruction.address, &text, &target);
		if (target)
			name_target(annotation->site, start + target - code->link_address, &text);
		instruction.text = strings_add(&annotation->texts, buffer_text(&text));
		for (; hit < end && hit->addr < start + offset; hit++)
			count_add(&instruction.count, hit->count);
		add_instruction(annotation, instruction);
	}
	vec_free(&text);
	return hit;
}

static void list_instructions(struct view *view, struct annotation *annotation,
			      const struct hit *hit, const struct hit *end)
{
	const struct site *site = annotation->site;
	struct disassembler *disassembler = NULL;
	u64 base = site->symbol->start;
	struct symbol_code code;
	struct error err;

	if (symbol_code(site->object, site->symbol, &code)) {
		base = code.link_address;
		disassembler = disassembler_new(code.machine, view->options->intel_syntax, &err);
	} else {
		error_format(&err, ENOENT, "no file holds the code of %s", site->dso);
	}
	if (disassembler) {
		hit = list_code(annotation, disassembler, &code, hit, end);
		disassembler_free(disassembler);
	} else {
		warnings_add(&view->warnings, "%s is shown by address only: %s", site->sym,
			     err.text);
	}
	for (; hit < end; hit++) {
		u64 offset = hit->addr - site->symbol->start;

		add_instruction(annotation, (struct instruction){ .address = base + offset,
								  .offset = offset,
								  .count = hit->count });
	}
}

static const char *expand_tabs(struct strings *pool, const char *text)
{
	struct buffer wide = {};

	for (; *text; text++) {
		buffer_putc(&wide, *text == '\t' ? ' ' : *text);
		while (*text == '\t' && wide.len % TAB_WIDTH)
			buffer_putc(&wide, ' ');
	}
	text = strings_add(pool, buffer_text(&wide));
	vec_free(&wide);
	return text;
}

/* The path comes from a binary, so it may name a FIFO, a device or something endless in /proc. */
static void read_source(struct annotation *annotation, const char *path)
{
	typeof(annotation->lines.items->key) key = { path, 0 };
	struct buffer text = {};
	struct reader reader;
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || !file.st_size ||
	    reader_open(&reader, path))
		return;
	while (reader_line(&reader, &text)) {
		struct source_line *line;

		key.number++;
		line = table_find(&annotation->lines, &key);
		if (line)
			line->text = expand_tabs(&annotation->texts, text.items);
	}
	reader_close(&reader);
	vec_free(&text);
}

static void read_sources(struct view *view, struct annotation *annotation)
{
	struct seen {
		const char *key;
	};
	TABLE(struct seen) files = {};

	table_for_each(line, &annotation->lines)
		table_add(&files, &line->key.file);
	table_for_each(file, &files)
		read_source(annotation, file->key);
	table_free(&files);
	if (!annotation->lines.len)
		warnings_add(
			&view->warnings,
			"%s has no line information: build it with -g, or install its debug package",
			annotation->site->dso);
}

static bool is_named(const struct site *site, const char *name)
{
	return site->symbol && (!strcmp(site->sym, name) || !strcmp(site->symbol->name, name));
}

static int heaviest_first(const void *left, const void *right)
{
	const struct annotation *a = left, *b = right;

	if (a->histogram != b->histogram)
		return compare(a->histogram, b->histogram);
	return compare(b->total.period, a->total.period) ?: compare(a->site, b->site);
}

static void annotate_event(struct view *view, const struct histogram *histogram,
			   struct annotations *annotations)
{
	const struct hit *hits = histogram->hits.items;

	for (size_t first = 0, end = 0; first < histogram->hits.len; first = end) {
		struct annotation annotation = {
			.histogram = histogram,
			.site = &view->report->sites.items[hits[first].site],
		};

		for (; end < histogram->hits.len && hits[end].site == hits[first].site; end++)
			count_add(&annotation.total, hits[end].count);
		if (!is_named(annotation.site, view->options->symbol))
			continue;
		list_instructions(view, &annotation, hits + first, hits + end);
		read_sources(view, &annotation);
		vec_push(annotations, annotation);
	}
}

int annotations_build(struct view *view, struct annotations *annotations, struct error *err)
{
	const char *name = view->options->symbol;

	vec_for_each(histogram, &view->histograms)
		annotate_event(view, *histogram, annotations);
	vec_sort(annotations, heaviest_first);
	if (annotations->len)
		return 0;
	vec_for_each(site, &view->report->sites)
		if (site->symbol && !is_named(site, name) && strstr(site->sym, name))
			return error_set(err, ENOENT, "no samples fell in '%s'; did you mean '%s'?",
					 name, site->sym);
	return error_set(
		err, ENOENT,
		"no samples fell in '%s'; -s sym --no-children lists the functions that have some, with inlined code counted for its caller",
		name);
}

void annotations_free(struct annotations *annotations)
{
	vec_for_each(annotation, annotations) {
		vec_free(&annotation->instructions);
		table_free(&annotation->lines);
		strings_free(&annotation->texts);
	}
	vec_free(annotations);
}
