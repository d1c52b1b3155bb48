# SPDX-License-Identifier: GPL-2.0
# The assembler embeds the page's files, where the compiler's dependency lists can't see them.
$(BUILD)/user/output/page/html.o: $(wildcard user/output/page/*.js user/output/page/page.*)

.PHONY: test-fleet
test-fleet: ## load CSV reports into a real ClickHouse on loopback
	scripts/deps fleet
	$(MAKE) test-host T=selftests/host/test_output_fleet.py
