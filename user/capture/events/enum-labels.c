// SPDX-License-Identifier: GPL-2.0
#include "capture/events/enum-labels.h"

#include "capture/events/constant-strings.h"

#define ENUM_FIELD "field:enum "
#define MAX_NAME 127

void put_label(struct buffer *out, s64 value, const char *name)
{
	buffer_printf(out, ", { %lld, \"", value);
	for (; *name; name++)
		buffer_putc(out, strchr("\"\\\n", *name) ? '?' : *name);
	buffer_puts(out, "\" }");
}

void put_btf_labels(struct buffer *out, const struct btf *btf, u32 id)
{
	const char *name;
	s64 value;

	for (u32 i = 0; (name = btf_constant(btf, id, i, &value)); i++)
		put_label(out, value, name);
}

/* A driver's enum may have the name of one of the kernel's, so only its own BTF will do. */
static void put_events_labels(struct buffer *out, const char *event, const char *type,
			      struct kernel_types *types)
{
	const struct btf *kernel = kernel_types_btf(types);
	struct btf *own = NULL;
	char *module;

	if (!kernel)
		return;
	if (!types->has_symbols)
		kallsyms_read_running(&types->symbols);
	types->has_symbols = true;
	module = tracepoint_module(&types->symbols, event);
	if (module)
		own = btf_load(module, kernel);
	if (own || !module)
		put_btf_labels(out, own ?: kernel, btf_only_enum(own ?: kernel, type));
	btf_free(own);
	free(module);
}

static bool prints_only_number(const struct buffer *text, const char *name)
{
	struct event_format *format = format_parse("", text->items, text->len, false, sizeof(long));
	const struct field *field = format ? format_field(format, name) : NULL;
	bool found = field && field->kind == FIELD_ENUM && format->printable &&
		     !field->labels.len && !field_may_have_words(field);

	format_free(format);
	return found;
}

void format_label_enums(struct buffer *format, struct kernel_types *types)
{
	char event[MAX_NAME + 1] = "", type[MAX_NAME + 1], name[MAX_NAME + 1];
	struct buffer labels = {}, added = {};
	const char *at = buffer_text(format);

	sscanf(at, "name: %" __stringify(MAX_NAME) "s", event);
	for (; (at = strstr(at, ENUM_FIELD)); at++) {
		labels.len = 0;
		if (sscanf(at,
			   ENUM_FIELD "%" __stringify(MAX_NAME) "s %" __stringify(MAX_NAME) "[^;]",
			   type, name) == 2 &&
		    prints_only_number(format, name))
			put_events_labels(&labels, event, type, types);
		if (labels.len)
			buffer_printf(&added, ", __print_symbolic(REC->%s%s)", name,
				      buffer_text(&labels));
	}
	if (added.len) {
		format->len -= *vec_last(format) == '\n';
		buffer_printf(format, "%s\n", buffer_text(&added));
		buffer_text(format);
	}
	vec_free(&labels);
	vec_free(&added);
}
