// SPDX-License-Identifier: GPL-2.0
/* Reading the pairs of views, of which libdw tells nothing. */
#include "capture/probes/views.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "decode/perf/cursor.h"

/* From the first pair of @variable on, or an empty cursor. libdw has inflated the section. */
static struct cursor views_of(Dwarf_Die *variable)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(variable->cu));
	Dwarf_Attribute attribute;
	Dwarf_Half version;
	const char *wanted;
	Dwarf_Word offset;
	GElf_Shdr header;
	size_t names;

	if (dwarf_formudata(dwarf_attr(variable, DW_AT_GNU_locviews, &attribute), &offset) ||
	    dwarf_cu_info(variable->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    elf_getshdrstrndx(elf, &names))
		return (struct cursor){};
	wanted = version >= 5 ? "debug_loclists" : "debug_loc";
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;
		const char *found = name ? strstr(name, wanted) : NULL;
		Elf_Data *data;

		if (!found || found > name + strlen(".z") || !strchr(".", found[strlen(wanted)]))
			continue;
		data = elf_getdata(section, NULL);
		if (data && data->d_buf && offset < data->d_size)
			return (struct cursor){ .next = (const u8 *)data->d_buf + offset,
						.left = data->d_size - offset };
	}
	return (struct cursor){};
}

/* Whether the place at @at and its view @at_view is no later than the mark. */
static bool has_come(u64 at, u64 at_view, u64 addr, struct mark_view view)
{
	return at < addr - view.padding || (at <= addr && at_view <= view.view);
}

bool location_at_view(Dwarf_Die *variable, u64 addr, struct mark_view view, Dwarf_Op **ops,
		      size_t *count)
{
	struct cursor views = view.known ? views_of(variable) : (struct cursor){};
	Dwarf_Addr base, from, to;
	Dwarf_Attribute attribute;
	size_t own_count;
	Dwarf_Op *own;

	*count = 0;
	if (!views.left || !dwarf_attr(variable, DW_AT_location, &attribute))
		return false;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &from, &to, &own, &own_count)) > 0;) {
		u64 from_view = cursor_leb128(&views, false),
		    to_view = cursor_leb128(&views, false);

		/* Views start again behind padding, so two entries may seem to hold. */
		if (has_come(from, from_view, addr, view) && !has_come(to, to_view, addr, view) &&
		    (!*count || view.padding)) {
			*ops = own;
			*count = own_count;
		}
	}
	return !views.overrun;
}
