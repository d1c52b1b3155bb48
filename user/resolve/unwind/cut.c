// SPDX-License-Identifier: GPL-2.0
/* The words for each cause of a truncated stack. */
#include "resolve/unwind/cut.h"

#include "resolve/unwind/unwind.h"

const struct cut_text *cut_text(enum stack_cut cut)
{
	static const struct cut_text texts[NR_CUTS] = {
		[CUT_COPY] = { "stack-copy", "[truncated: stack copy]",
			       "they go on past the copy of the stack",
			       "copy more with --call-graph dwarf,32768, or build with "
			       "-fno-omit-frame-pointer" },
		[CUT_NO_RULE] = { "no-unwind-rule", "[truncated: no unwind rule]",
				  "they end in code that has no unwind rule",
				  "make the recorded files available, or build that code with "
				  "-fasynchronous-unwind-tables" },
		[CUT_MAX_STACK] = { "max-stack", "[truncated: max-stack]",
				    "they are deeper than the limit on frames",
				    "raise --max-stack" },
		[CUT_RECORDED_DEPTH] = { "recorded-depth", "[truncated: recorded depth]",
					 "they are deeper than the kernel records",
					 "raise the sysctl kernel.perf_event_max_stack, or record "
					 "with --unwind" },
		[CUT_FRAME_POINTER] = { "no-frame-pointer", "[truncated: no frame pointer]",
					"they end in code that keeps no frame pointer",
					"record with --unwind, or build with "
					"-fno-omit-frame-pointer" },
		[CUT_JVM] = { "jvm-frame-pointer", "[truncated: JVM frame pointer]",
			      "they end in Java code that keeps no frame pointer",
			      "run java with -XX:+PreserveFramePointer" },
		[CUT_OTHER_STACK] = { "other-stack", "[truncated: other stack]",
				      "they go on in another stack, which was not copied",
				      "build with -fno-omit-frame-pointer, and record with "
				      "profring-record --unwind" },
		[CUT_ARM32] = { "32-bit-arm", "[truncated: 32-bit Arm]",
				"they are of a 32-bit Arm program, whose frames have no one layout",
				"build it for arm64 to see its callers" },
		[CUT_NO_STACK] = { "no-stack", "[truncated: no stack]",
				   "the kernel found no stack to copy, as in exit or in a "
				   "fault on the stack",
				   "their kernel frames are whole, and no option adds to them" },
	};

	return &texts[cut];
}

/* Where the recorder's own flags have @flag, or NULL. */
static const char *find_flag(const struct recording *recording, const char *flag)
{
	const char *command = recording->host.command ?: "";
	const char *found = strstr(command, flag), *program = strstr(command, " -- ");

	return program && found > program ? NULL : found;
}

const char *cut_remedy(enum stack_cut cut, const struct recording *recording,
		       const struct event *event)
{
	/* --unwind leaves no size of the copies in an attr. */
	const char *sized = find_flag(recording, "dwarf,");
	bool unwound = find_flag(recording, " --unwind");
	u64 copy = attr_stack_to_unwind(&event->attr);

	if (!copy && sized)
		copy = strtoull(sized + strlen("dwarf,"), NULL, 10);
	if (cut == CUT_COPY && copy >= 65528)
		return "no larger copy can be had: build with -fno-omit-frame-pointer";
	if (cut == CUT_COPY && copy >= 32768)
		return "copy more with --call-graph dwarf,65528, or build with -fno-omit-frame-pointer";
	if (cut == CUT_RECORDED_DEPTH && (unwound || copy))
		return "raise the sysctl kernel.perf_event_max_stack";
	if (cut == CUT_FRAME_POINTER && (unwound || copy))
		return "build that code with -fno-omit-frame-pointer or -fasynchronous-unwind-tables";
	if (cut == CUT_OTHER_STACK && unwound)
		return "build with -fno-omit-frame-pointer";
	return cut_text(cut)->remedy;
}
