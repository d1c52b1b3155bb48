# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# guests: 6.12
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
