// SPDX-License-Identifier: GPL-2.0
/* Making one event's fields out of the values that its sites have. */
#include "capture/probes/sites.h"

#include <ctype.h>

#include "capture/events/enum-labels.h"
#include "decode/trace/probe-fields.h"

/* The kernel's limit. */
#define MAX_FIELD_NAME 32
/* A bit for each must fit in the mask, and the definition in a line of 4 KiB. */
#define MAX_COLUMNS 48
/* Each takes another bit of the mask. The rest are absent where their type differs. */
#define MAX_WIDENED 6
#define NOWHERE "+0(\\" __stringify(NOWHERE_ADDRESS) ")"

const struct part *parts_find(const struct part *parts, u64 offset, u64 size)
{
	for (const struct part *part = parts; part < parts + MAX_PARTS; part++) {
		if (part->place && part->offset <= offset &&
		    offset + size <= (u64)part->offset + part->size)
			return part;
	}
	return NULL;
}

struct value *values_find(const struct values *values, const char *name)
{
	vec_for_each(value, values) {
		if (!strcmp(value->name, name))
			return value;
	}
	return NULL;
}

void values_set(struct values *values, struct value value)
{
	struct value *known = values_find(values, value.name);

	if (known)
		*known = value;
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

/* The bytes of an integer or a pointer, negative if it is signed; or 0 for any other value. */
static long signed_size(const struct value *value)
{
	const char *type = value ? value->fetched_as : NULL;

	if (!type || !strchr("usx", *type))
		return 0;
	return strtol(type + 1, NULL, 10) / (*type == 's' ? -8 : 8);
}

/* The type that holds the integer @name of every site, or NULL if all have one type already. */
static const char *wide_type(const struct sites *sites, const char *name)
{
	bool mixed = false, is_signed = false, is_pointer = false;
	const char *type = NULL;

	vec_for_each(site, sites) {
		const struct value *value = values_find(&site->values, name);

		if (!signed_size(value) || !value->place)
			continue;
		mixed |= type && strcmp(type, value->fetched_as) != 0;
		type = value->fetched_as;
		is_signed |= *type == 's';
		is_pointer |= *type == 'x';
	}
	return !mixed ? NULL : is_signed ? "s64" : is_pointer ? "x64" : "u64";
}

static bool has_index(const char *place)
{
	return place && strchr(place, ',');
}

/* Whether the kernel's own value of the integer @name is not yet the right one at some site. */
static bool needs_amending(const struct sites *sites, const char *name)
{
	vec_for_each(site, sites) {
		const struct value *value = values_find(&site->values, name);

		if (signed_size(value) && (value->bits || has_index(value->place)))
			return true;
	}
	return false;
}

/* With NULL for @type, the field keeps its own. */
static void add_bits(struct sites *sites, const char *name, const char *type, struct strings *texts)
{
	char *size_name = probe_size_name(name);

	vec_for_each(site, sites) {
		struct value *value = values_find(&site->values, name);
		long size = signed_size(value), bits = 0;
		struct member text[2];

		/* The address of a text would pass for one of the other sites' numbers. */
		if (size && type && *type != 'x' && type_text_members(&value->type, text, text + 1))
			value->place = NULL;
		if (size) {
			bits = (value->bits ?: 8 * labs(size)) +
			       (long)value->first_bit * FIRST_BIT_UNIT;
			value->either_sign = type && *type == 's' && bits == 64 && size > 0;
			value->fetched_as = type ?: value->fetched_as;
		}
		vec_push(&site->values,
			 { .name = strings_add(texts, size_name),
			   .place = strings_addf(texts, "\\%ld", size < 0 ? -bits : bits),
			   .fetched_as = "s16" });
	}
	free(size_name);
}

/* Overloads may give one name to a number and a string. */
const char *site_place(const struct site *site, const struct value *column)
{
	const struct value *value = values_find(&site->values, column->name);

	if (!value || !value->place)
		return NULL;
	if (!strcmp(value->fetched_as, column->fetched_as))
		return value->place;
	return *value->place == '\\' && !is_string(column) ? value->place : NULL;
}

/* A constant fits any integer type, so the type of a column is that of a variable if it has one. */
static void add_columns(const struct sites *sites, bool own, struct values *columns)
{
	vec_for_each(site, sites) {
		vec_for_each(value, &site->values) {
			const struct value *known = values_find(columns, value->name);

			if (is_own(value->name) != own ||
			    (!own && !value->asked && columns->len >= MAX_COLUMNS))
				continue;
			if (!known || !known->place ||
			    (*known->place == '\\' && value->place && *value->place != '\\'))
				values_set(columns, *value);
		}
	}
}

static void add_lengths(struct sites *sites, const struct value *column, struct strings *texts)
{
	const char *type = NULL;
	char *size_name;

	vec_for_each(site, sites) {
		if (site_place(site, column))
			type = values_find(&site->values, column->name)->length_as ?: type;
	}
	if (!type)
		return;
	size_name = probe_size_name(column->name);
	vec_for_each(site, sites) {
		const struct value *value = values_find(&site->values, column->name);

		if (site_place(site, column))
			vec_push(&site->values, { .name = strings_add(texts, size_name),
						  .place = value->length ?:
								   strings_addf(texts, "\\%llu",
										AT_MOST + U32_MAX),
						  .fetched_as = value->length_as ?: type });
	}
	free(size_name);
}

void sites_add_sizes(struct sites *sites, struct strings *texts)
{
	struct values columns = {};
	size_t widened = 0;

	add_columns(sites, false, &columns);
	vec_for_each(column, &columns) {
		const char *type = wide_type(sites, column->name);

		if (needs_amending(sites, column->name) || (type && widened++ < MAX_WIDENED))
			add_bits(sites, column->name, type, texts);
		if (is_string(column))
			add_lengths(sites, column, texts);
	}
	vec_free(&columns);
}

static u64 absent_at(const struct site *site, const struct values *columns)
{
	u64 mask = 0;

	vec_for_each(column, columns) {
		if (strcmp(column->name, PROBE_ABSENT) != 0 && !site_place(site, column))
			mask |= 1ULL << (column - columns->items) % 64;
	}
	return mask;
}

/* The stack is always there. */
const char *site_witnessed_place(const struct site *site, const struct value *column)
{
	const char *place = site_place(site, column), *base = place ? strchr(place, '(') : NULL;

	return base && (is_string(column) || strcmp(base, "(%sp)") != 0) ? place : NULL;
}

static bool needs_witness(const struct sites *sites, const struct value *column)
{
	bool wanted =
		!is_own(column->name) || !strncmp(column->name, PROBE_SIZE, strlen(PROBE_SIZE));

	vec_for_each(site, sites) {
		if (wanted && site_witnessed_place(site, column))
			return true;
	}
	return false;
}

/* Whether @column has an enum's own size, and each site that has it names its values alike. */
static bool has_one_enum(const struct sites *sites, const struct value *column)
{
	struct buffer labels = {}, others = {};
	bool same;

	type_put_labels(&column->type, &labels);
	same = labels.len && !strcmp(column->fetched_as, type_fetched_as(&column->type) ?: "");
	vec_for_each(site, sites) {
		if (!same || !site_place(site, column))
			continue;
		others.len = 0;
		type_put_labels(&values_find(&site->values, column->name)->type, &others);
		same = !strcmp(buffer_text(&labels), buffer_text(&others));
	}
	vec_free(&labels);
	vec_free(&others);
	return same;
}

static bool is_bool(const struct sites *sites, const struct value *column)
{
	vec_for_each(site, sites) {
		if (site_place(site, column) &&
		    values_find(&site->values, column->name)->type.layout.class != BTF_BOOL)
			return false;
	}
	return !strcmp(column->fetched_as, "u8");
}

/* Whether each site has @column in network order, and it is fetched as it is declared. */
static bool is_big_endian(const struct sites *sites, const struct value *column)
{
	vec_for_each(site, sites) {
		const struct value *value = values_find(&site->values, column->name);

		if (site_place(site, column) && (!value->type.big_endian || value->bits))
			return false;
	}
	return column->type.big_endian &&
	       !strcmp(column->fetched_as, type_fetched_as(&column->type) ?: "");
}

static bool has_either_sign(const struct sites *sites, const struct value *column)
{
	vec_for_each(site, sites) {
		if (site_place(site, column) &&
		    values_find(&site->values, column->name)->either_sign)
			return true;
	}
	return false;
}

void sites_columns(const struct sites *sites, struct values *columns)
{
	size_t kept = 0;
	bool masked = false;

	add_columns(sites, false, columns);
	add_columns(sites, true, columns);
	vec_for_each(column, columns) {
		if (column->place)
			columns->items[kept++] = *column;
	}
	columns->len = kept;
	vec_for_each(column, columns) {
		column->witnessed = needs_witness(sites, column);
		column->either_sign = has_either_sign(sites, column);
		masked |= column->witnessed;
		if (!has_one_enum(sites, column) && !is_bool(sites, column) &&
		    !is_big_endian(sites, column))
			column->type = (struct data_type){};
	}
	vec_for_each(site, sites)
		masked |= absent_at(site, columns) || values_find(&site->values, PROBE_ABSENT);
	if (masked)
		vec_push(columns, { .name = PROBE_ABSENT, .fetched_as = "x64" });
}

/* The hidden strings come first, as a string that is too long takes the room of those after it. */
static void put_witnesses(const struct site *site, const struct values *columns, struct buffer *out)
{
	vec_for_each(column, columns) {
		const char *place = site_witnessed_place(site, column);
		char *base;
		s64 offset;

		if (!column->witnessed || is_string(column))
			continue;
		buffer_printf(out, " " PROBE_BYTES "%td=", column - columns->items);
		if (place) {
			offset = strtoll(place, &base, 10) + number_size(column) - 1;
			buffer_printf(out, "%+lld%s:string", offset, base);
		} else {
			buffer_puts(out, "$comm:string");
		}
	}
}

static void put_keys(const struct site *site, const struct values *columns, struct buffer *out)
{
	vec_for_each(column, columns) {
		const struct value *value = values_find(&site->values, column->name);

		if (column->witnessed)
			buffer_printf(out, " " PROBE_KEY "%td=\\%u:u32", column - columns->items,
				      value ? value->key : 0);
	}
}

void site_arguments(const struct site *site, const struct values *columns, bool keyed,
		    struct buffer *out)
{
	bool witnessed = false, has_string = false;

	(keyed ? put_keys : put_witnesses)(site, columns, out);
	vec_for_each(column, columns) {
		const char *place = site_place(site, column);

		buffer_printf(out, " %s=", column->name);
		if (!strcmp(column->name, PROBE_ABSENT))
			buffer_printf(out, "\\%llu", absent_at(site, columns));
		else if (place && !has_index(place))
			buffer_puts(out, place);
		else
			buffer_puts(out, is_string(column) ? NOWHERE : "\\0");
		/* The first bytes of a fetcher's string only keep the room for its location. */
		buffer_printf(out, ":%s", keyed && is_string(column) ? "u32" : column->fetched_as);
		witnessed |= !keyed && column->witnessed;
		has_string |= !keyed && is_string(column);
	}
	if (has_string)
		buffer_puts(out, " " PROBE_ROOM "=$comm:string");
	if (witnessed)
		buffer_puts(out, " " PROBE_END "=+0(" NOWHERE "):string");
}

static const char *conversion_of(const char *fetched_as)
{
	bool wide = !strcmp(fetched_as + strlen(fetched_as) - 2, "64");

	if (!strcmp(fetched_as, "string"))
		return "\\\"%s\\\"";
	if (*fetched_as == 'x')
		return wide ? "0x%Lx" : "0x%x";
	/* perf gives a field no sign that its conversion does not. */
	if (!strcmp(fetched_as, "s8") || !strcmp(fetched_as, "s16"))
		return fetched_as[1] == '8' ? "%hhd" : "%hd";
	if (*fetched_as == 's')
		return wide ? "%Ld" : "%d";
	return wide ? "%Lu" : "%u";
}

/* Appends the arguments of "%s%Lu" for the field @name of either sign: a minus sign and a magnitude. */
static void put_either_sign(struct buffer *arguments, const char *name)
{
	char *size = probe_size_name(name);
	char *negative = xasprintf("((REC->%s >> 15) & (REC->%s >> 63) & 1)", size, name);

	buffer_printf(arguments, ", %s ? \"-\" : \"\", %s ? (0 - REC->%s) : REC->%s", negative,
		      negative, name, name);
	free(negative);
	free(size);
}

/* perf knows no function that reverses bytes, so this appends an argument that shifts each. */
static void put_reversed(struct buffer *arguments, const struct value *column)
{
	u32 size = number_size(column);

	for (u32 i = 0; i < size; i++)
		buffer_printf(arguments, "%s(((REC->%s >> %u) & 255) << %u)", i ? " | " : ", ",
			      column->name, 8 * i, 8 * (size - 1 - i));
}

static void put_print_format(struct buffer *out, bool returns, const struct values *columns,
			     const struct words *functions, bool kernel)
{
	const char *address = kernel ? "%pS" : "%lx";
	struct buffer arguments = {}, labels = {};

	buffer_printf(out, "print fmt: \"(%s%s%s)", address, returns ? " <- " : "",
		      returns ? address : "");
	buffer_puts(&arguments,
		    returns ? ", REC->__probe_func, REC->__probe_ret_ip" : ", REC->__probe_ip");
	vec_for_each(column, columns) {
		if (is_own(column->name))
			continue;
		labels.len = 0;
		type_put_labels(&column->type, &labels);
		for (size_t i = 0; i < functions->len && !strcmp(column->name, PROBE_FUNCTION); i++)
			put_label(&labels, (s64)i, functions->items[i]);
		if (labels.len) {
			buffer_printf(out, " %s=%%s", column->name);
			buffer_printf(&arguments, ", __print_symbolic(REC->%s%s)", column->name,
				      buffer_text(&labels));
			continue;
		}
		if (column->either_sign) {
			buffer_printf(out, " %s=%%s%%Lu", column->name);
			put_either_sign(&arguments, column->name);
			continue;
		}
		buffer_printf(out, " %s=%s", column->name, conversion_of(column->fetched_as));
		if (column->type.big_endian)
			put_reversed(&arguments, column);
		else
			buffer_printf(&arguments,
				      is_string(column) ? ", __get_str(%s)" : ", REC->%s",
				      column->name);
	}
	buffer_printf(out, "\"%s\n", buffer_text(&arguments));
	vec_free(&arguments);
	vec_free(&labels);
}

/* Gives the field @name of @format another @type, if the kernel has it as @old. */
static void retype(struct buffer *format, const char *name, const char *old, const char *type)
{
	char *declaration = xasprintf("field:%s %s;", old, name), *text = buffer_text(format);
	const char *found = strstr(text, declaration);
	struct buffer out = {};

	if (found) {
		buffer_printf(&out, "%.*sfield:%s%s", (int)(found - text), text, type,
			      found + strlen("field:") + strlen(old));
		vec_free(format);
		*format = out;
	}
	free(declaration);
}

void format_for_readers(struct buffer *format, const struct values *columns,
			const struct words *functions, bool kernel)
{
	const char *text = buffer_text(format);

	format->len = (strstr(text, "print fmt:") ?: strchr(text, 0)) - text;
	if (functions->len)
		retype(format, PROBE_FUNCTION, "u32", "enum function");
	vec_for_each(column, columns) {
		if (is_string(column))
			retype(format, column->name, "u32", "__data_loc char[]");
		else if (column->either_sign)
			retype(format, column->name, "s64", PROBE_EITHER_SIGN);
		else if (column->type.layout.class == BTF_BOOL)
			retype(format, column->name, "u8", "bool");
		else if (column->type.big_endian)
			retype(format, column->name, column->fetched_as, PROBE_REVERSED);
	}
	put_print_format(format, strstr(buffer_text(format), "__probe_ret_ip;"), columns, functions,
			 kernel);
}
