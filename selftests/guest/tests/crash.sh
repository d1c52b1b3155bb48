# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# guests: 6.1 6.12 newest arm64 arm64-hybrid arm64-16k
#
# A guest of its own panics. Its console and a dump of its memory must tell the same story.

CRASH='insmod /modules/profring.ko "blackbox=*:printk,mydrv:*,traced:step" blackbox_dump=3
	taskset 2 insmod /modules/traced.ko steps=100000
	rmmod traced
	insmod /modules/mydrv.ko
	cd /sys/module/mydrv/parameters
	echo 60 >receive; echo 9001 >receive; echo 1 >crash'

host_test_the_console_and_a_dump_have_the_last_records() {
	"$(dirname "$TEST_LIB")/run" -k "$GUEST" -b -l log -d vmcore -d dump.kdump \
		-d dump.qemu "$CRASH"
	profring-read -i vmcore --show samples >text
	tail -n 3 text | sed 's/.* mydrv:/mydrv:/' | tr -d '"' >last
	diff - last <<-END
		mydrv:rx: len=60 port=eth0 verdict=pass
		mydrv:rx: len=9001 port=eth0 verdict=drop
		mydrv:printk: message=9001 bytes on eth0, status 0x8002
	END
	sed -n 's/.*profring: .* mydrv:/mydrv:/p' log | tr -d '"\r' | diff last -

	profring-report -i vmcore -s sym --format json >report
	expect steps "$(jq '.events[] | select(.name == "traced:step") | .samples + .lost' report)" -eq 100000
	expect "kept steps" "$(grep -c 'traced:step: n=' text)" -ge 30000
	expect_line 'traced:step: n=99999$' text
	expect function "$(jq -r '.events[] | select(.name == "mydrv:rx") | .rows[0].sym' report)" = receive

	expect_line ' insmod .*traced:step' text

	profring-read -i dump.kdump --show samples | cmp text -
	profring-read -i dump.qemu --show samples | cmp text -
	for dump in vmcore dump.kdump dump.qemu; do
		chmod u+w $dump
		truncate -s 1M $dump
		refused 'is cut short' profring-read -i $dump
	done
}
