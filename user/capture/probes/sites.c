// SPDX-License-Identifier: GPL-2.0
/* Making one event's fields out of the values that its sites have. */
#include "capture/probes/sites.h"

#include <ctype.h>

#include "decode/trace/probe-fields.h"

/* The kernel's limit. */
#define MAX_FIELD_NAME 32
/* A bit for each must fit in the mask, and the definition in a line of 4 KiB. */
#define MAX_COLUMNS 48

const struct value *values_find(const struct values *values, const char *name)
{
	vec_for_each(value, values) {
		if (!strcmp(value->name, name))
			return value;
	}
	return NULL;
}

void values_set(struct values *values, struct value value)
{
	const struct value *known = values_find(values, value.name);

	if (known)
		values->items[known - values->items] = value;
	else
		vec_push(values, value);
}

static bool is_own(const char *name)
{
	return !strncmp(name, PROBE_PREFIX, strlen(PROBE_PREFIX));
}

bool is_field_name(const char *name)
{
	size_t len = 0;

	while (isalnum((u8)name[len]) || name[len] == '_')
		len++;
	return len && len <= MAX_FIELD_NAME && !name[len] && !isdigit((u8)*name) && !is_own(name) &&
	       strncmp(name, "common_", 7) != 0;
}

void sites_free(struct sites *sites)
{
	vec_for_each(site, sites)
		vec_free(&site->values);
	vec_free(sites);
}

/* The place of @column at @site, or NULL. Overloads may give one name to different types. */
static const char *place_of(const struct site *site, const struct value *column)
{
	const struct value *value = values_find(&site->values, column->name);

	if (!value || !value->place)
		return NULL;
	if (!strcmp(value->fetched_as, column->fetched_as))
		return value->place;
	return *value->place == '\\' && strcmp(column->fetched_as, "string") != 0 ? value->place :
										    NULL;
}

/* A constant fits any integer type, so the type of a column is that of a variable if it has one. */
static void add_columns(const struct sites *sites, bool own, struct values *columns)
{
	vec_for_each(site, sites) {
		vec_for_each(value, &site->values) {
			const struct value *known = values_find(columns, value->name);

			if (is_own(value->name) != own || (!own && columns->len >= MAX_COLUMNS))
				continue;
			if (!known || !known->place ||
			    (*known->place == '\\' && value->place && *value->place != '\\'))
				values_set(columns, *value);
		}
	}
}

static u64 absent_at(const struct site *site, const struct values *columns)
{
	u64 mask = 0;

	vec_for_each(column, columns) {
		if (strcmp(column->name, PROBE_ABSENT) != 0 && !place_of(site, column))
			mask |= 1ULL << (column - columns->items);
	}
	return mask;
}

void sites_columns(const struct sites *sites, struct values *columns)
{
	size_t kept = 0;
	u64 absent = 0;

	add_columns(sites, false, columns);
	add_columns(sites, true, columns);
	vec_for_each(column, columns) {
		if (column->place)
			columns->items[kept++] = *column;
	}
	columns->len = kept;
	vec_for_each(site, sites)
		absent |= absent_at(site, columns);
	if (absent)
		vec_push(columns, { .name = PROBE_ABSENT, .fetched_as = "x64" });
}

void site_arguments(const struct site *site, const struct values *columns, struct buffer *out)
{
	vec_for_each(column, columns) {
		/* A string and a bit field have to be in memory. */
		const char *nothing = strchr("sb", *column->fetched_as) &&
						      strlen(column->fetched_as) > strlen("s64") ?
					      "+0(\\0)" :
					      "\\0";

		buffer_printf(out, " %s=", column->name);
		if (!strcmp(column->name, PROBE_ABSENT))
			buffer_printf(out, "\\%llu", absent_at(site, columns));
		else
			buffer_puts(out, place_of(site, column) ?: nothing);
		buffer_printf(out, ":%s", column->fetched_as);
	}
}

static void put_labels(struct buffer *out, const struct words *functions)
{
	buffer_puts(out, ", __print_symbolic(REC->" PROBE_FUNCTION);
	for (size_t i = 0; i < functions->len; i++) {
		buffer_printf(out, ", { %zu, \"", i);
		for (const char *at = functions->items[i]; *at; at++)
			buffer_putc(out, strchr("\"\\\n", *at) ? '?' : *at);
		buffer_puts(out, "\" }");
	}
	buffer_putc(out, ')');
}

static const char *conversion_of(const char *fetched_as)
{
	bool wide = !strcmp(fetched_as + strlen(fetched_as) - 2, "64");

	if (!strcmp(fetched_as, "string"))
		return "\\\"%s\\\"";
	if (*fetched_as == 'x')
		return wide ? "0x%Lx" : "0x%x";
	if (*fetched_as == 's')
		return wide ? "%Ld" : "%d";
	return wide ? "%Lu" : "%u";
}

static void put_print_format(struct buffer *out, bool returns, const struct values *columns,
			     const struct words *functions)
{
	struct buffer arguments = {};

	buffer_puts(out, returns ? "print fmt: \"(%lx <- %lx)" : "print fmt: \"(%lx)");
	buffer_puts(&arguments,
		    returns ? ", REC->__probe_func, REC->__probe_ret_ip" : ", REC->__probe_ip");
	vec_for_each(column, columns) {
		if (is_own(column->name))
			continue;
		if (functions->len && !strcmp(column->name, PROBE_FUNCTION)) {
			buffer_puts(out, " " PROBE_FUNCTION "=%s");
			put_labels(&arguments, functions);
			continue;
		}
		buffer_printf(out, " %s=%s", column->name, conversion_of(column->fetched_as));
		buffer_printf(&arguments,
			      strcmp(column->fetched_as, "string") ? ", REC->%s" :
								     ", __get_str(%s)",
			      column->name);
	}
	buffer_printf(out, "\"%s\n", buffer_text(&arguments));
	vec_free(&arguments);
}

void format_for_readers(struct buffer *format, const struct values *columns,
			const struct words *functions)
{
	static const char number[] = "u32 " PROBE_FUNCTION ";";
	char *text = buffer_text(format), *function;
	struct buffer out = {};

	*(strstr(text, "print fmt:") ?: strchr(text, 0)) = 0;
	function = functions->len ? strstr(text, number) : NULL;
	if (function)
		buffer_printf(&out, "%.*senum function%s", (int)(function - text), text,
			      function + strlen("u32"));
	else
		buffer_puts(&out, text);
	put_print_format(&out, strstr(text, "__probe_ret_ip;"), columns, functions);
	vec_free(format);
	*format = out;
}
