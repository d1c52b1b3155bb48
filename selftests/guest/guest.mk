# SPDX-License-Identifier: GPL-2.0
# Everything that needs a test kernel or the kselftest harness. See Documentation/testing.md.

KERNELS ?= 6.1 6.12
GUEST := selftests/guest

export BUILD

# The harness comes from a kernel tree: KSRC, or else Debian's source package.
HARNESS := $(BUILD)/kselftest
HARNESS_CFLAGS := -isystem $(HARNESS)

$(HARNESS)/kselftest_harness.h:
	@mkdir -p $(@D)
	@tree=$$($(GUEST)/fetch kselftest) && \
		cp "$$tree"/tools/testing/selftests/kselftest.h \
		   "$$tree"/tools/testing/selftests/kselftest_harness.h $(@D)

GUEST_CFLAGS := -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -pthread -fno-omit-frame-pointer \
		-Iuapi -Iselftests/kernel $(HARNESS_CFLAGS)
KSELFTESTS := $(wildcard selftests/kernel/*.c)
KSELFTEST_LIB := $(wildcard selftests/kernel/lib/*.c)
KSELFTEST_HEADERS := $(shell find uapi selftests/kernel -name '*.h' 2>/dev/null)

guest_programs = $(addprefix $(BUILD)/guest/$(1)/bin/,$(basename $(notdir $(2))))

# $(call kselftest_rule,ARCH,COMPILER): static, so that the arm64 guest needs no libraries.
define kselftest_rule
$(BUILD)/guest/$(1)/bin/%: selftests/kernel/%.c $(KSELFTEST_LIB) $(KSELFTEST_HEADERS) \
			   $(HARNESS)/kselftest_harness.h
	@mkdir -p $$(@D)
	@echo "  CC      $$@"
	@$(2) $(GUEST_CFLAGS) -static -o $$@ $$(filter %.c,$$^)
endef
$(eval $(call kselftest_rule,x86_64,$(CC)))
$(eval $(call kselftest_rule,arm64,aarch64-linux-gnu-gcc))

$(BUILD)/guest/x86_64/bin/%: $(GUEST)/programs/%.c
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CC) $(GUEST_CFLAGS) -o $@ $<

# $(call harness_rule,OUTPUT FOLDER,SOURCE FOLDER): harness programs that link the library.
define harness_rule
$(1)/%: $(2)/%.c $(STAGES) $(HARNESS)/kselftest_harness.h
	@mkdir -p $$(@D)
	@echo "  CC      $$@"
	@$$(CC) $$(USER_CFLAGS) $(HARNESS_CFLAGS) -o $$@ $$< $(STAGES) $$(USER_LIBS)
endef
$(eval $(call harness_rule,$(BUILD)/guest/x86_64/bin,$(GUEST)/tests))
$(eval $(call harness_rule,$(BUILD)/unit,selftests/unit))

GUEST_PROGRAMS := $(call guest_programs,x86_64,$(KSELFTESTS) \
			$(wildcard $(GUEST)/programs/*.c $(GUEST)/tests/*.c))
UNIT_TESTS := $(patsubst selftests/%.c,$(BUILD)/%,$(wildcard selftests/unit/*.c))

guest-modules-%: FORCE
	@echo "  MODULES $(BUILD)/guest/$*/modules"
	@$(GUEST)/build-modules $* $(BUILD)/guest/$*

guest-build: $(KERNELS:%=guest-modules-%) $(GUEST_PROGRAMS) tools ## build modules and programs for the guests (KERNELS=6.12)

test-guest: guest-build ## the guest tests (one alone: KERNELS=6.12 T='NAME [ARGS]')
	@status=0; for kernel in $(KERNELS); do $(GUEST)/suite $$kernel $(T) || status=1; done; \
		exit $$status

demo: ## set up, build, and run the main job in a throwaway guest
	@scripts/deps tools guest
	@$(MAKE) -j$$(nproc) tools guest-modules-$(lastword $(KERNELS))
	@scripts/demo $(lastword $(KERNELS))

test-debug: ## the guest tests on a KASAN, lockdep and kmemleak kernel, built once
	@scripts/deps guest debug-kernel
	@$(MAKE) --no-print-directory test-guest KERNELS=debug

test-arm64: ## the module's tests in an arm64 guest
	@scripts/deps guest arm64
	@$(MAKE) --no-print-directory guest-modules-arm64 $(call guest_programs,arm64,$(KSELFTESTS))
	@$(GUEST)/suite arm64 $(T)

test-unit: $(if $(T),$(BUILD)/unit/$(firstword $(T)),$(UNIT_TESTS)) ## the C unit tests (one alone: T='NAME [ARGS]')
	@for test in $^; do \
		echo "#> begin $${test##*/}"; $$test $(wordlist 2,99,$(T)) 2>&1; echo "#> end $$?"; \
	done | scripts/tap-merge unit

test-model: ## the ring's protocol, model-checked by spin (some alone: T=REGEX)
	@{ echo "#> begin ring"; selftests/model/check $(T) 2>&1; echo "#> end $$?"; } | \
		scripts/tap-merge model
EXTRA_TESTS += test-model

$(BUILD)/bench/ring-bench: $(wildcard selftests/bench/ring/*.[ch] uapi/linux/*.h)
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CC) $(GUEST_CFLAGS) -o $@ $(filter %.c,$^)

.PHONY: FORCE demo test-model guest-build test-guest test-debug test-arm64 test-unit
