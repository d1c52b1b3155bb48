# SPDX-License-Identifier: GPL-2.0
# The tools' tests, on the host. T passes arguments to pytest: make test-host T='-k branch'.

SUITE ?= host
.PHONY: test-host test-asan test-tsan

test-host: tools ## the tools' tests (T='-k NAME' runs some)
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
