// SPDX-License-Identifier: GPL-2.0
/* Spells a question's filters as flags. */
#include "output/text/filters.h"

void put_filter_flags(struct buffer *out, const struct query *query)
{
	const struct filter_options *filter = &query->filter;
	const char *const flags[][2] = {
		{ "--event", filter->events },
		{ "--filter", filter->fields },
		{ "--cpu", filter->cpus },
		{ "--time", filter->time },
		{ "--comms", filter->comms },
		{ "--pid", filter->pids },
		{ "--tid", filter->tids },
		{ "--dsos", filter->dsos },
		{ "--symbols", filter->symbols },
		{ "--symbol-filter", filter->symbol_part },
		{ "--parent", query->exclude_other ? query->parent : NULL },
		{ "--exclude-other", query->exclude_other ? "" : NULL },
		{ "--hide-unresolved", query->hide_unresolved ? "" : NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i][1])
			buffer_printf(out, " %s%s%s", flags[i][0], *flags[i][1] ? " " : "",
				      flags[i][1]);
}
