// SPDX-License-Identifier: GPL-2.0
/* The words for each cause of a truncated stack. */
#include "resolve/unwind/cut.h"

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
	};

	return &texts[cut];
}
