// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/clobbers.h"

#include "capture/probes/sites.h"

void clobbers_add(struct clobbers *clobbers, const struct instruction *unfit)
{
	clobbers->unknown |= !unfit->kept;
	clobbers->registers |= ~unfit->kept;
	clobbers->memory |= unfit->stores || !unfit->kept;
}

static bool is_clobbered(const char *place, struct clobbers clobbers)
{
	static const char *const names[] = { "%ax",  "%cx",  "%dx",  "%bx", "%sp",  "%bp",
					     "%si",  "%di",  "%r8",  "%r9", "%r10", "%r11",
					     "%r12", "%r13", "%r14", "%r15" };
	const char *base = place ? strchr(place, '(') : NULL;

	if (!place || *place == '\\')
		return false;
	if (clobbers.unknown || (clobbers.memory && base && strcmp(base, "(%sp)") != 0))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (clobbers.registers >> i & 1 && strstr(place, names[i]))
			return true;
	}
	return false;
}

bool value_drop_clobbered(struct value *value, struct clobbers clobbers)
{
	bool found = is_clobbered(value->place, clobbers) || is_clobbered(value->length, clobbers);

	if (found)
		value->place = NULL;
	for (struct part *part = value->parts; part < value->parts + MAX_PARTS; part++) {
		if (is_clobbered(part->place, clobbers)) {
			part->place = NULL;
			found = true;
		}
	}
	return found;
}
