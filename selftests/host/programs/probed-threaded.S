/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Six inlined calls of step(), with no mark. Two start at its test, and the first starts past it.
 * The other three come through a block that jumps back into the call, as when gcc threads jumps.
 */
	.file 1 "threaded.c"
	.text
nothing:
	ret

	.globl main
	.type main, @function
main:	.loc 1 10
	mov $6, %ecx
	jmp .Lrest
.Lturn:	test $1, %cl
	jnz .Lskip
.Lcall:	.loc 1 2
	test %ecx, %ecx
	jz .Lskip
.Lrest:	call nothing
.Lafter: .loc 1 11
	dec %ecx
	jnz .Lturn
	xor %eax, %eax
	ret
.Lskip:	xor %edx, %edx
	jmp .Lrest
.Lend:	.size main, . - main

	.section .debug_abbrev
.Labbreviations:
	/* A unit with a producer, lines and a range; an inline function; a function; an inlined call. */
	.byte 1, 0x11, 1, 0x25, 0x08, 0x10, 0x17, 0x11, 0x01, 0x12, 0x01, 0, 0
	.byte 2, 0x2e, 0, 0x03, 0x08, 0x20, 0x0b, 0, 0
	.byte 3, 0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x01, 0, 0
	.byte 4, 0x1d, 0, 0x31, 0x13, 0x11, 0x01, 0x12, 0x01, 0, 0
	.byte 0

	.section .debug_info
.Lunit:	.long .Lunit_end - .Lunit - 4
	.short 4
	.long .Labbreviations
	.byte 8, 1
	.string "clang"
	.long .Llines
	.quad main, .Lend
.Lstep:	.byte 2
	.string "step"
	.byte 1, 3
	.string "main"
	.quad main, .Lend
	.byte 4
	.long .Lstep - .Lunit
	.quad .Lcall, .Lafter
	.byte 0, 0
.Lunit_end:

	.section .debug_line
.Llines:
	.section .note.GNU-stack
