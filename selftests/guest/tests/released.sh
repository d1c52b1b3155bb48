# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# guests: 6.12
# time limit: 600
#
# The last release's example drivers and tools with today's module, and each release's recordings of it.

# shellcheck disable=SC2016 # for the guest to expand
OLD='insmod /modules/profring.ko && insmod /old/mydrv.ko
	R=/sys/module/mydrv/parameters/receive
	/old/profring-read -e "mydrv:*" -- sh -c "echo 60 >$R; echo 2000 >$R" >/out/text
	/old/profring-record -N -g -o /out/old.data -e mydrv:rx -- sh -c "echo 61 >$R"
	/old/profring-record -N --overwrite -o /out/flight.data -e mydrv:rx -- sh -c "echo 62 >$R"
	first-record -N -o /out/first.data -e mydrv:rx -- sh -c "echo 64 >$R"
	profring-read -e mydrv:rx -- sh -c "echo 63 >$R" >>/out/text'

host_test_the_released_tools_and_driver_work_with_this_module() {
	last=${RELEASES-}/45f5924
	[ -d "$last" ] || skip "this is no clone with the released commit in its history"
	here=$(dirname "$TEST_LIB")
	mkdir old
	cp "$last"/build/bin/* "$last"/examples/producer/* old
	cp "$RELEASES/eefea18/build/bin/profring-record" first-record
	MAKEFLAGS='' make -sC "$("$here/fetch" "$GUEST")/build" M="$PWD/old" CONFIG_DEBUG_INFO_BTF_MODULES= \
		PROFRING="$here/../.." KBUILD_EXTRA_SYMBOLS="$BUILD/guest/$GUEST/kbuild/Module.symvers" modules
	"$here/run" -k "$GUEST" -b -p "$PWD/first-record" -f old:/old -o out "$OLD"
	for name in old flight first; do
		profring-read -i "out/$name.data" >>out/text
	done
	expect lengths "$(sed -n 's/.* mydrv:rx: len=\([0-9]*\) port=eth0 .*/\1/p' out/text | xargs)" = \
		'60 2000 63 61 62 64'
}

host_test_a_crash_dump_that_the_released_module_left_reads_whole() {
	last=${RELEASES-}/45f5924
	[ -d "$last" ] || skip "this is no clone with the released commit in its history"
	here=$(dirname "$TEST_LIB")
	# The module takes long to build, so it is kept.
	old=$BUILD/guest/$GUEST/45f5924
	mkdir -p "$old"
	cp -Ru "$last/Kbuild" "$last/module" "$last/uapi" "$last/examples/producer/mydrv.c" "$old"
	grep -q mydrv "$old/Kbuild" || echo 'obj-m += mydrv.o' >>"$old/Kbuild"
	MAKEFLAGS='' make -sC "$("$here/fetch" "$GUEST")/build" M="$old" -j"$(nproc)" KCFLAGS=-g0 \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules
	# shellcheck disable=SC2016 # for the guest to expand
	"$here/run" -k "$GUEST" -d vmcore -f "$old/profring.ko:/profring.ko" -f "$old/mydrv.ko:/mydrv.ko" '
		insmod /profring.ko "blackbox=mydrv:*" blackbox_kb=32 && insmod /mydrv.ko
		cd /sys/module/mydrv/parameters
		taskset -p 1 $$
		for length in $(seq 1000) 9001; do echo $length >receive; done
		echo 1 >crash'
	for bin in "$last/build/bin" "$BUILD/bin"; do
		"$bin/profring-read" -i vmcore --show samples --format json |
			jq -c '[.event, .time, .cpu, .tid, .count, .fields]' >>both
	done
	expect "lines that only one version gives" "$(sort both | uniq -u)" = ''
	profring-read -i vmcore --show samples >text
	expect_line 'mydrv:printk: message="9001 bytes on eth0' text
	profring-report -q -i vmcore -e mydrv:rx -s sym --format json >report
	expect records "$(jq -r '.events[0] | "\(.samples + .lost) \(.lost > 0) \(.rows[0].sym)"' report)" = \
		'1001 true receive'
}
