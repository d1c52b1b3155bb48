# SPDX-License-Identifier: GPL-2.0
# Everything that needs a test kernel or the kselftest harness. See Documentation/testing.md.

KERNELS ?= 6.1 6.12
GUESTS_AT_ONCE ?= 1
MATRIX := 5.10 6.1 6.12 newest rt arm64 arm64-hybrid arm64-no-irq arm64-16k
GUEST := selftests/guest
GUEST_ARCH := x86_64
GUEST_BIN := $(BUILD)/guest/$(GUEST_ARCH)/bin
unexport GUEST

export BUILD

# The harness comes from a kernel tree: KSRC, or else Debian's source package.
HARNESS := $(BUILD)/harness
HARNESS_CFLAGS := -isystem $(HARNESS)

# The copy multiplies each case's time limit by $TIME_SCALE.
$(HARNESS)/kselftest_harness.h:
	@mkdir -p $(@D)
	@tree=$$($(GUEST)/fetch kselftest)/tools/testing/selftests && cp "$$tree"/kselftest.h $(@D) && \
		sed 's/\bt->timeout\b/& * atoi(getenv("TIME_SCALE") ?: "1")/' "$$tree"/$(@F) >$@

GUEST_CFLAGS := -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -pthread -fno-omit-frame-pointer \
		-Iuapi -Iselftests/kernel $(HARNESS_CFLAGS)
KSELFTESTS := $(wildcard selftests/kernel/*.c)
KSELFTEST_OBJ := $(BUILD)/guest/$(GUEST_ARCH)/obj
KSELFTEST_LIB := $(patsubst selftests/kernel/%.c,$(KSELFTEST_OBJ)/%.o,$(wildcard selftests/kernel/lib/*.c))
KSELFTEST_HEADERS := $(shell find uapi selftests/kernel -name '*.h' 2>/dev/null)

$(KSELFTEST_OBJ)/%.o: selftests/kernel/%.c $(KSELFTEST_HEADERS) $(HARNESS)/kselftest_harness.h
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CC) $(GUEST_CFLAGS) -c -o $@ $<

$(KSELFTESTS:selftests/kernel/%.c=$(GUEST_BIN)/%): $(GUEST_BIN)/%: $(KSELFTEST_OBJ)/%.o $(KSELFTEST_LIB)
	@mkdir -p $(@D)
	@$(CC) $(GUEST_CFLAGS) -static -o $@ $^

$(BUILD)/guest/x86_64/bin/narrow: GUEST_CFLAGS += -O0 -m32 -static -nostdlib -fno-pie -fno-stack-protector

$(GUEST_BIN)/%: $(GUEST)/programs/%.c
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CC) $(GUEST_CFLAGS) -o $@ $<

# $(call harness_rule,OUTPUT FOLDER,SOURCE FOLDER): harness programs that link the library.
define harness_rule
$(1)/%: $(2)/%.c $(STAGES) $(HARNESS)/kselftest_harness.h
	@mkdir -p $$(@D)
	@echo "  CC      $$@"
	@$$(CC) $$(USER_CFLAGS) $(HARNESS_CFLAGS) -o $$@ $$< $(STAGES) $$(LDFLAGS) $$(USER_LIBS)
endef
$(eval $(call harness_rule,$(GUEST_BIN),$(GUEST)/tests))
$(eval $(call harness_rule,$(BUILD)/unit,selftests/unit))

GUEST_PROGRAMS := $(addprefix $(GUEST_BIN)/,$(basename $(notdir $(KSELFTESTS) \
			$(wildcard $(GUEST)/programs/*.c $(GUEST)/tests/*.c))))
UNIT_TESTS := $(patsubst selftests/%.c,$(BUILD)/%,$(wildcard selftests/unit/*.c))

guest-modules-%: FORCE
	@echo "  MODULES $(BUILD)/guest/$*/modules"
	@$(GUEST)/build-modules $* $(BUILD)/guest/$*

# These two boot the arm64 kernel on other machines.
guest-modules-arm64-hybrid guest-modules-arm64-no-irq: guest-modules-arm64 ;

guest-programs: $(GUEST_PROGRAMS) tools

guest-programs-arm64:
	@root=$$($(GUEST)/fetch root-arm64) && \
	$(MAKE) guest-programs BUILD=$(BUILD)/arm64 GUEST_ARCH=arm64 CFLAGS=-O2 \
		CROSS_COMPILE=aarch64-linux-gnu- SYSROOT=$$root

# The tools for the host check what a guest has recorded.
guest-build: $(KERNELS:%=guest-modules-%) tools $(if $(filter arm64%,$(KERNELS)),guest-programs-arm64) $(if $(filter-out arm64%,$(KERNELS)),guest-programs) ## build modules and programs for the guests (KERNELS=6.12)

test-guest: guest-build ## the guest tests (one alone: KERNELS=6.12 T='NAME [ARGS]')
	@printf '%s\n' $(KERNELS) | xargs -P $(GUESTS_AT_ONCE) -I% $(GUEST)/suite % $(T)

demo: ## set up, build, and run the main job in a throwaway guest
	@scripts/deps tools guest
	@$(MAKE) -j$$(nproc) tools guest-modules-$(lastword $(KERNELS))
	@scripts/demo $(lastword $(KERNELS))

test-debug: ## the guest tests on a KASAN, lockdep and kmemleak kernel, built once
	@scripts/deps guest debug-kernel
	@$(MAKE) --no-print-directory test-guest KERNELS=debug

test-arm64: ## the guest tests on arm64, with a PMU
	@$(MAKE) test-kernels MATRIX=arm64

test-kernels: ## the guest tests from Linux 5.10 to the newest, on PREEMPT_RT and on arm64 (MATRIX=rt)
	@scripts/deps tools guest host-tests $(if $(filter arm64%,$(MATRIX)),arm64)
	@$(MAKE) -j$$(nproc) guest-build KERNELS="$(MATRIX)"
	@$(MAKE) test-guest KERNELS="$(MATRIX)"

# What differs most from the kernels of "make test": the newest, and a PMU on two kinds of core.
test-kernels-ci: ## the part of test-kernels that .ci/run adds to "make test"
	@scripts/deps tools guest host-tests arm64
	@$(MAKE) -j$$(nproc) guest-build KERNELS="newest arm64-hybrid"
	@echo newest counter_test,event_test,driver,record,sampling \
		arm64-hybrid counter_test,crash,driver,pmu | xargs -P $(GUESTS_AT_ONCE) -n 2 $(GUEST)/suite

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

.PHONY: FORCE demo test-model guest-build test-guest test-debug test-arm64 test-unit \
	test-kernels test-kernels-ci guest-programs guest-programs-arm64
