// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/lines.h"

#include "base/search.h"

static Dwarf_Addr row_start(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Addr addr;

	return dwarf_lineaddr(dwarf_onesrcline(lines, index), &addr) ? U64_MAX : addr;
}

void rows_read(struct rows *rows, Dwarf_Die *unit, u64 start, u64 end)
{
	Dwarf_Lines *lines;
	size_t count;
	u32 view = 0;

	if (dwarf_getsrclines(unit, &lines, &count))
		return;
	for (size_t i = count_leading(j, count, row_start(lines, j) < start);
	     row_start(lines, i) < end; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct row row = { row_start(lines, i), row_start(lines, i + 1),
				   .position.file = dwarf_linesrc(line, NULL, NULL) };
		bool ends = false;

		row.view = view;
		if (!dwarf_lineendsequence(line, &ends) && !ends &&
		    !dwarf_linebeginstatement(line, &row.statement) &&
		    !dwarf_lineno(line, &row.position.line) && row.position.line &&
		    !dwarf_linecol(line, &row.position.column))
			vec_push(rows, row);
		view = row.start == row.end && !ends ? view + 1 : 0;
	}
}
