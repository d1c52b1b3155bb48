# SPDX-License-Identifier: GPL-2.0
# The compiler, and the libraries that the tools are linked with. See Documentation/install.md.

ifeq ($(origin CC),default)
CC := $(if $(CROSS_COMPILE),$(CROSS_COMPILE)gcc,cc)
endif
# The target's libc must come before the cross compiler's own, which may be newer.
ifneq ($(SYSROOT),)
TRIPLE := $(shell $(CC) -dumpmachine)
override CC += --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib/$(TRIPLE) \
	-isystem $(SYSROOT)/usr/include/$(TRIPLE) -isystem $(SYSROOT)/usr/include
SYSROOT_LDFLAGS := -Wl,-rpath-link=$(SYSROOT)/lib/$(TRIPLE):$(SYSROOT)/usr/lib/$(TRIPLE)
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
OBJCOPY ?= $(CROSS_COMPILE)objcopy

# Each optional library: a header, its linker flags, and what the tools lack without it.
OPTIONAL := LIBCAPSTONE NCURSES LIBIBERTY LZMA LIBDEFLATE LIBKDUMPFILE
LIBCAPSTONE := capstone/capstone.h : : --annotate
NCURSES := curses.h : -lncursesw -ltinfo : --tui
LIBIBERTY := libiberty/demangle.h : -liberty : demangled names of C++ and Rust
LZMA := lzma.h : -llzma : the names in MiniDebugInfo
LIBDEFLATE := libdeflate.h : -ldeflate : some speed on compressed debug files
LIBKDUMPFILE := libkdumpfile/kdumpfile.h : -lkdumpfile : compressed crash dumps

# $(call column,N,LIBRARY...)
column = $(foreach library,$(2),$(strip $(subst @, ,$(word $(1),$(subst :, ,$(subst $() ,@,$($(library))))))))
# $(call links,COMPILER FLAGS): not empty if a program builds with them.
links = $(shell echo 'int main(void) { return 0; }' | \
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -xc - $(1) -o /dev/null 2>/dev/null && echo yes)
found = $(call links,$(addprefix -include ,$(call column,1,$(1))) $(call column,2,$(1)))

# Usually all are there, which one try shows.
WANTED := $(foreach library,$(OPTIONAL),$(if $(NO_$(library)),,$(library)))
WITH := $(if $(call found,$(WANTED)),$(WANTED),$(foreach name,$(WANTED),$(if $(call found,$(name)),$(name))))
WITHOUT := $(filter-out $(WITH),$(OPTIONAL))

USER_LIBS := $(SYSROOT_LDFLAGS) -ldw -lelf -lzstd -lz $(call column,2,$(WITH)) -ldl -lm -pthread
# A static libdw needs the decompressors that it was built with.
ifneq ($(filter -static,$(LDFLAGS)),)
USER_LIBS += $(foreach flag,-llzma -lbz2,$(if $(call links,$(flag)),$(flag)))
endif

# Every object depends on this file, whose name changes when a library comes or goes.
LIBRARIES := $(BUILD)/gen/without$(subst $() ,,$(addprefix -,$(WITHOUT)))
$(LIBRARIES):
	@mkdir -p $(@D)
	@rm -f $(@D)/without*
	@$(foreach library,$(WITHOUT),echo "  NO_$(library): the tools will lack $(call column,3,$(library))";)
	@touch $@
