# SPDX-License-Identifier: GPL-2.0
# The tools' tests, on the host. T passes arguments to pytest: make test-host T='-k branch'.

SUITE ?= host
.PHONY: test-host test-asan test-tsan

# The released commits, each built in a folder of its own, for the tests of what they promised.
# A tree with no history has none.
RELEASES ?= $(abspath $(BUILD))/releases
RELEASE_TREES := $(addprefix $(RELEASES)/,eefea18 45f5924)
export RELEASES

$(RELEASE_TREES):
	@! git cat-file -e $(@F) 2>/dev/null || { \
		echo "  RELEASE $@" && rm -rf $@.tmp && mkdir -p $@.tmp && \
		git archive $(@F) | tar -xC $@.tmp && \
		env -u MAKEFLAGS -u BUILD make -sC $@.tmp -j$$(nproc) CFLAGS=-O1 tools lib >/dev/null && \
		mv $@.tmp $@; }

test-guest: $(RELEASE_TREES)

test-host: tools $(RELEASE_TREES) ## the tools' tests (T='-k NAME' runs some)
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
