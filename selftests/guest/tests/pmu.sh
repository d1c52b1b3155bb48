# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# guests: arm64 arm64-hybrid arm64-16k
#
# Hardware counters. In arm64-hybrid, each of the two CPUs has a PMU of its own.

SPIN_ON_BOTH='taskset 1 subject spin 300; taskset 2 subject spin 300'

expect_both_cpus() {
	profring-read -i perf.data --format json | grep '"SAMPLE"' >lines
	for cpu in 0 1; do
		expect "$1: samples on CPU $cpu" "$(grep -c "\"cpu\":$cpu" lines)" -ge 10
	done
}

test_a_commands_cycles_come_from_every_kind_of_core() {
	for backend in module perf; do
		profring-record -qN --backend $backend -e cycles -c 5000000 -- sh -c "$SPIN_ON_BOTH"
		expect_both_cpus $backend
	done
}

test_a_raw_code_samples_the_whole_system() {
	profring-record -qN --backend module -a -e r11 -c 5000000 -- sh -c "$SPIN_ON_BOTH"
	expect_both_cpus r11
}

test_the_default_event_is_cycles_with_callers() {
	profring-record -qN -g -F 200 -- subject spin 300
	profring-report >table
	expect_line "cycles" table
	profring-report --format folded >stacks
	expect_line ';main;.*hot_function [0-9]+$' stacks
}

test_the_highest_precision_is_whatever_the_pmu_has() {
	profring-record -qN -e cycles:P -F 200 -- subject spin 200
	profring-report -s sym >table
	expect_line hot_function table
}

test_an_event_of_one_kind_of_core_names_the_cpus_that_lack_it() {
	set -- /sys/bus/event_source/devices/armv8*
	profring-record -N -a -e "${1##*/}/event=0x11/" -c 5000000 -- sh -c "$SPIN_ON_BOTH" 2>said
	if [ "$GUEST" = arm64-hybrid ]; then
		expect_line "is not sampled on CPUs $(cat "$2/cpus"):" said
		expect CPUs "$(profring-read -i perf.data --format json |
			jq 'select(.type == "SAMPLE").cpu' | uniq)" = "$(cat "$1/cpus")"
	else
		expect_both_cpus "${1##*/}"
	fi
}
