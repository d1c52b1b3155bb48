# SPDX-License-Identifier: GPL-2.0
# libFuzzer under ASan and UBSan. The stages are built once more for it, in a folder of their own.

FUZZERS := $(or $(F),$(basename $(notdir $(wildcard selftests/fuzz/*.c))))
SECONDS ?= 600
.PHONY: fuzz fuzzers

fuzz: tools ## fuzz each parser (F=report for one) for SECONDS=600
	scripts/deps fuzz
	$(MAKE) -j$$(nproc) fuzzers BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	BUILD=$(BUILD) selftests/fuzz/run $(SECONDS) $(FUZZERS)

fuzzers: $(FUZZERS:%=$(BUILD)/bin/fuzz-%)

$(BUILD)/bin/fuzz-%: $(BUILD)/selftests/fuzz/%.o $(STAGES)
	@mkdir -p $(@D)
	$(CC) $(USER_LDFLAGS) -fsanitize=fuzzer $^ $(USER_LIBS) -o $@
