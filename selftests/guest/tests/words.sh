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

test_btf_names_an_enum_that_is_printed_as_a_number() {
	set -- -e pagemap:mm_lru_insertion --filter 'lru == LRU_INACTIVE_ANON || lru == LRU_ACTIVE_ANON'
	if [ -e /sys/kernel/btf/vmlinux ] &&
		grep -q 'enum lru_list' /sys/kernel/tracing/events/pagemap/mm_lru_insertion/format; then
		profring-record -qN "$@" -- dd if=/dev/zero of=/dev/null bs=1M count=1 2>/dev/null
		profring-read -i perf.data >text
		expect_line ' lru=LRU_(IN)?ACTIVE_ANON ' text
	else
		profring-record -qN "$1" "$2" -- dd if=/dev/zero of=/dev/null bs=1M count=1 2>/dev/null
	fi
	cp perf.data /out/enum.data
}

host_test_perf_prints_such_an_enum_as_before() {
	perf script -f -i "$OUT/enum.data" >text
	expect_line ' lru=[01] flags=' text
}
