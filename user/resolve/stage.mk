# SPDX-License-Identifier: GPL-2.0

$(BUILD)/bench/kallsyms: $(BUILD)/selftests/bench/kallsyms.o $(STAGES)
	@mkdir -p $(@D)
	@$(CC) $(USER_LDFLAGS) $^ $(USER_LIBS) -o $@
