# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# guests: arm64-no-irq
#
# A PMU that counts but cannot interrupt, as some boards and hypervisors have.

test_sampling_cycles_is_refused_with_the_reason() {
	for backend in auto module perf; do
		refused 'no overflow interrupt' profring-record --backend $backend -e cycles -- true
	done
	refused 'no overflow interrupt' profring-record --backend module -a -e cycles -- true
}

test_the_default_event_is_the_clock() {
	profring-record -qN -F 200 -- subject spin 200
	profring-report -s sym >table
	expect_line cpu-clock table
	expect_line hot_function table
}
