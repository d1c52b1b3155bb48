# SPDX-License-Identifier: GPL-2.0
#
# Succeeds if a guest's console log shows a crash that is the emulator's fault, and no other crash.
#
# The kernel patches its text by way of a breakpoint. While one emulated CPU does so, QEMU 7.2 can
# run a stale translation of that breakpoint on the other. The oops then shows "int3", and its
# "Code:" line, which is read from memory, has no breakpoint before the marked byte. An oops in
# profring.ko is never put down to the emulator, and neither is an oops that does not show its code.

{ sub(/\r$/, "") }
/: [0-9a-f]+ \[#[0-9]+\]/ { oopses++; wanted = /int3: 0000/ ? "RIP" : ""; next }
wanted == "RIP" && /RIP: / { wanted = /RIP: 0010:/ && !/\[profring\]/ ? "Code" : ""; next }
wanted == "Code" && /Code: / {
	stale += / [0-9a-f][0-9a-f] <[0-9a-f][0-9a-f]>/ && !/ (cc|cd 03) </
	wanted = ""
}
END { exit !(oopses && stale == oopses) }
