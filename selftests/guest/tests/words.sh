# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# A module's fields read as its print format shows them, and filters take those words.

FIRE='echo 1 >/sys/module/worded/parameters/run'

# ports FLAG...
ports() {
	profring-read "$@" | sed -n 's/.* port=\([0-9]*\) wide=\1$/\1/p' | xargs
}

test_constant_strings_and_numbers_in_network_order() {
	load worded
	profring-record -N -e worded:worded_step -- sh -c "$FIRE"
	profring-read -i perf.data >text
	expect_line ' step=0xffff[0-9a-f]+ port=256 wide=256$' text
	for backend in module perf; do
		expect "$backend" "$(ports --backend $backend -e worded:worded_step \
			--filter 'port > 443 || wide == 22' -- sh -c "$FIRE")" = '22 8080'
	done
	# The strings are read from there.
	[ -e /proc/kcore ] || return 0
	expect_line ' step="read all" port=443 ' text
	set -- --filter 'step == open || step == run'
	expect stored "$(ports -i perf.data "$@")" = '22 8080'
	for backend in module perf; do
		expect "$backend" "$(ports --backend $backend -e worded:worded_step "$@" -- \
			sh -c "$FIRE")" = '22 8080'
	done
}
