# SPDX-License-Identifier: GPL-2.0
# Finds out what the kernel has, for compat.h. Distributions backport, so its version does not tell.
#
# Include this at the end of a Kbuild file whose sources include compat.h. Each "#ifdef TRY_NAME"
# of features.c is compiled alone, and kernel-features.h defines HAVE_NAME if that worked. It
# defines EXPORTED_symbol for each of $(feature-symbols) that the kernel exports.

features-c := $(dir $(lastword $(MAKEFILE_LIST)))features.c
features-h := $(obj)/kernel-features.h
feature-names := $(shell sed -n 's/^.ifdef TRY_//p' $(features-c))
feature-symbols := perf_allow_kernel perf_allow_cpu reserve_mem_find_by_name
hash := \#

# Only the warnings that mean "there is no such thing" are errors.
try-feature = $(CC) $(filter-out -Werror% -Wp$(comma)%,$(c_flags)) -fsyntax-only $(features-c) \
	-Werror=implicit-function-declaration -Werror=incompatible-pointer-types

# The first try asks for nothing, so a broken compiler is not taken for a kernel that lacks it all.
quiet_cmd_features = CHECK   $@
      cmd_features = $(try-feature) && { \
	for name in $(feature-names); do \
		! $(try-feature) -DTRY_$$name 2>/dev/null || echo "$(hash)define HAVE_$$name"; \
	done; \
	for name in $(feature-symbols); do \
		! grep -qsw $$name $(objtree)/Module.symvers || echo "$(hash)define EXPORTED_$$name"; \
	done; \
	echo "/* $(KERNELRELEASE) */"; } >$@

$(features-h): $(features-c) $(objtree)/include/generated/autoconf.h FORCE
	$(call if_changed,features)

$(addprefix $(obj)/,$(obj-m) $(foreach module,$(obj-m:.o=),$($(module)-y))): | $(features-h)

ccflags-y += -I$(obj)
targets += kernel-features.h
clean-files += kernel-features.h
