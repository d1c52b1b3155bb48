# SPDX-License-Identifier: GPL-2.0
# The tables of system calls. Only a compiler for x86-64 has that architecture's.

SYSCALLS_x86_64 = $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-include asm/unistd_64.h)
SYSCALLS_i386 = $(subst _64,_32,$(SYSCALLS_x86_64))
SYSCALLS_generic := -include asm-generic/unistd.h \
	$(addprefix -D__ARCH_WANT_,RENAMEAT NEW_STAT SET_GET_RLIMIT SYS_CLONE3 MEMFD_SECRET)
SYSCALL_TABLES := $(patsubst %,$(BUILD)/gen/syscalls-%.h,x86_64 i386 generic)

$(SYSCALL_TABLES): $(BUILD)/gen/syscalls-%.h: user/decode/stage.mk
	@mkdir -p $(@D)
	@echo "  GEN     $@"
	@$(CC) -E -dM $(SYSCALLS_$*) -xc /dev/null | \
		sed -nE '/_(syscalls|arch_specific_syscall) /!s/^#define __NR_(\w+) .*/[__NR_\1] = "\1",/p' | \
		$(CC) -E -P $(SYSCALLS_$*) -xc - | { cat; echo '[MAX_SYSCALLS - 1] = "",'; } >$@

# The names that "%pe" prints. Both architectures have the generic numbers.
$(BUILD)/gen/errno-names.h: user/decode/stage.mk
	@mkdir -p $(@D)
	@echo "  GEN     $@"
	@$(CC) -E -dM -include asm-generic/errno.h -xc /dev/null | \
		sed -nE 's/^#define (E[A-Z0-9]+) ([0-9]+)$$/[\2] = "-\1",/p' >$@

$(BUILD)/user/decode/trace/printk.o: $(BUILD)/gen/errno-names.h
$(BUILD)/user/decode/trace/syscalls.o: $(SYSCALL_TABLES)
