# SPDX-License-Identifier: GPL-2.0
# The tools' tests, on the host. T passes arguments to pytest: make test-host T='-k branch'.

SUITE ?= host
.PHONY: test-host test-asan test-tsan

# The last released commit, built, for the tests of what it promised. A tree with no history has none.
RELEASE := eefea18
RELEASED ?= $(abspath $(BUILD))/released
export RELEASED

$(RELEASED):
	@! git cat-file -e $(RELEASE) 2>/dev/null || { \
		echo "  RELEASE $@" && rm -rf $@.tmp && mkdir -p $@.tmp && \
		git archive $(RELEASE) | tar -xC $@.tmp && \
		env -u MAKEFLAGS -u BUILD -u CFLAGS make -sC $@.tmp -j$$(nproc) tools lib >/dev/null && \
		mv $@.tmp $@; }

test-guest: $(RELEASED)

test-host: tools $(RELEASED) ## the tools' tests (T='-k NAME' runs some)
	@mkdir -p $(or $(RESULTS),$(BUILD)/results)
	BUILD=$(abspath $(BUILD)) TAP=$(abspath $(or $(RESULTS),$(BUILD)/results))/$(SUITE).tap \
		pytest-3 -q -ra -p no:cacheprovider $(if $(T),,-n auto) --rootdir selftests/host $(if $(filter %.py,$(T)),,selftests/host) $(T)

sanitized = $(MAKE) -j$$(nproc) test-host BUILD=$(BUILD)/$(1) SUITE=host-$(1) RESULTS=$(BUILD)/results \
	CFLAGS='-O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all -fsanitize=$(2)'

test-asan: ## the same under AddressSanitizer and UndefinedBehaviorSanitizer
	$(call sanitized,asan,address$(comma)undefined)

test-tsan: ## the parallel report under ThreadSanitizer
	$(call sanitized,tsan,thread) T='-m parallel'

comma := ,
