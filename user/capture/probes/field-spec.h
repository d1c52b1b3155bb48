/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --field NAME=SOURCE[:TYPE], which adds a field to a probe:
 *
 *	source = start { "->" MEMBER | "." MEMBER }
 *	start  = FIELD | "%" REGISTER | "*" source | ("+" | "-") OFFSET "(" source ")"
 */
#ifndef PROFRING_CAPTURE_PROBES_FIELD_SPEC_H
#define PROFRING_CAPTURE_PROBES_FIELD_SPEC_H

#include "capture/probes/sites.h"

/*
 * Works out @spec for a site that has @known. Returns 0; -ENOENT if the site lacks the field or the
 * member that @spec names; or -EUSAGE. @err has the code EUSAGE for both failures.
 */
int field_spec_value(const char *spec, const struct values *known, struct value *value,
		     struct strings *texts, struct error *err);

#endif
