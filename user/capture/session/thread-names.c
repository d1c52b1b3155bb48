// SPDX-License-Identifier: GPL-2.0
#include "capture/session/thread-names.h"

#define RECORDS_PER_TRIM 50000

void thread_names_follow(struct thread_names *names, const struct recording *recording,
			 const struct extents *extents, struct warnings *warnings)
{
	static const struct names_options no_symbols;

	if (!names->spaces) {
		names->objects = objects_new(recording, &no_symbols, warnings);
		names->spaces = spaces_new(recording, names->objects);
	}
	if (names->untrimmed > RECORDS_PER_TRIM) {
		spaces_trim(names->spaces);
		names->untrimmed = 0;
	}
	vec_for_each(extent, extents) {
		extent_for_each(record, extent) {
			if (record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
			    record->type == PERF_RECORD_EXIT)
				names->untrimmed += spaces_add(names->spaces, record);
		}
	}
	spaces_commit(names->spaces);
}

const char *thread_name_of(const struct thread_names *names, const struct sample *sample)
{
	struct thread_view view = {};

	if (names->spaces)
		spaces_view(names->spaces, sample->pid, sample->tid, sample->time, &view);
	return view.comm;
}

void thread_names_free(struct thread_names *names)
{
	spaces_free(names->spaces);
	objects_free(names->objects);
}
