# SPDX-License-Identifier: GPL-2.0
# Every command that a person types; `make help` lists them. kbuild reads Kbuild instead.

VERSION := 0.1.0
BUILD ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all module help deps test lint bench clean

all: tools module ## the tools, and profring.ko for the running kernel (or KDIR=...)

module: ## profring.ko alone
	@test -d $(KDIR) || { echo "no kernel headers in $(KDIR): install linux-headers-$$(uname -r), name others with KDIR=, or run 'make tools' to profile with no module" >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

include user/build.mk
include selftests/host/host.mk
include selftests/fuzz/fuzz.mk
-include user/lib/lib.mk
-include selftests/guest/guest.mk
-include packaging.mk

deps: ## install the packages that are missing
	scripts/deps

test: deps ## every test: on the host, and in guests of both kernels
	rm -rf $(BUILD)/results
	$(MAKE) -j$$(nproc) tools
	$(MAKE) -k test-unit test-host $(EXTRA_TESTS) test-guest; status=$$?; \
		BUILD=$(BUILD) scripts/tally && exit $$status

lint: ## formatters, linters and type checkers
	scripts/deps tools guest lint
	scripts/lint

bench: deps ## every benchmark, beside its peers (B=report runs one)
	scripts/deps bench
	$(MAKE) -j$$(nproc) tools
	@set -e; for bench in selftests/bench/bench-$(or $(B),*); do \
		test -x $$bench || continue; echo "== $${bench##*/bench-}"; BUILD=$(abspath $(BUILD)) $$bench; \
	done

clean: ## remove what was built
	rm -rf $(BUILD)
	test ! -e Module.symvers || $(MAKE) -C $(KDIR) M=$(CURDIR) clean

help: ## this list
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 20
