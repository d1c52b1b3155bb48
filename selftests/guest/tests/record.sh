# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The tools through the module. The host's cases then give the same files to perf.

BURST=/sys/module/profring_demo/parameters/burst
RECEIVE=/sys/module/mydrv/parameters/receive

record() {
	profring-record -N "$@" 2>said || fail "profring-record failed: $(cat said)"
	expect_line 'module back end' said
}

# dump JQ [FILE]: a query over the array of a recording's records.
dump() {
	profring-read -i "${2:-perf.data}" --format json | jq -rsc "$1"
}

# jq is slow to start under emulation, so the busiest checks do without it.
hottest() {
	profring-report --no-children -s comm,sym --format json "$@" 2>/dev/null | tr -d ' \n' |
		grep -o '"comm":"[^"]*","sym":"[^"]*"' | head -n 1 | cut -d'"' -f4,8 | tr '"' ' '
}

# accounted EVENT JSON-LINES: delivered + lost
accounted() {
	grep -F "\"event\":\"$1\"" "$2" | awk -F '"count":' '{ sum += NF > 1 ? $2 : 1 } END { print sum }'
}

test_a_programs_hot_function_is_named_with_its_callers() {
	record -g -e cpu-clock:u -F 1000 -- subject spin 200
	expect hottest "$(hottest)" = "subject hot_function"
	profring-report --format folded >stacks
	expect_line ';main;.*hot_function [0-9]+$' stacks
	cp perf.data /out/samples.data
	record --unwind -e cpu-clock:u -F 250 -- subject spin 100
	profring-report --format folded >stacks
	expect_line ';_start;.*;main;.*hot_function [0-9]+$' stacks
}

test_read_shows_samples_or_else_every_producer() {
	profring-read --format json -F 200 -- subject spin 50 >lines
	expect_line '"type":"SAMPLE","event":"cpu-clock"' lines
	load profring_demo
	profring-read --list >list
	expect_line demo:blob list
	expect_line sched:sched_switch list
	profring-read --duration 0.5 >text
	expect_line 'demo:tick.*cause=.?timer' text
	expect_line demo:blob text
}

# The timer's records are told from the burst's by their cause, which only a typed event has.
test_delivered_and_lost_add_up_for_each_event_to_the_very_end() {
	load profring_demo
	load mydrv
	flood="echo 3000 >$BURST; for i in \$(seq 300); do echo 1 >$RECEIVE; done"
	set -- -m 2 -e demo:tick --filter 'cause == burst' -e 'my*:*' -- subject stall exec sh -c \
		"$flood; kill -CONT \$PPID"
	record "$@"
	expect_line 'lost [0-9]+ records of demo:tick' said
	profring-read -i perf.data --format json >recorded
	profring-read --format json "$@" >live
	for lines in recorded live; do
		expect "$lines ticks" "$(accounted demo:tick $lines)" -eq 3000
		expect "$lines packets" "$(accounted mydrv:rx $lines)" -eq 300
	done
	expect gaps "$(grep LOST live | jq -s 'all(0 < .first_time and .first_time <= .last_time) and
		length > 1')" = true
	cp perf.data /out/lossy.data
}

test_producers_tracepoints_and_samples_share_a_timeline() {
	load profring_demo
	load mydrv
	record -g -F 200 -e 'mydrv:*,demo:*,cpu-clock' \
		-e syscalls:sys_enter_lseek --filter 'fd == 9999 && offset != 1' -- sh -c \
		"echo 64 >$RECEIVE; subject mark 3 spin 30; echo 2000 >$RECEIVE; echo 1 >$BURST"
	expect order "$(dump 'map(.fields | .len // .offset // empty)')" = '[64,0,2,2000]'
	profring-report --format folded >stacks
	expect_line '^sh;.*;vfs_write;.*receive.* 2$' stacks
	cp perf.data /out/mixed.data
}

test_a_filter_takes_names_text_and_numbers() {
	load mydrv
	record -e mydrv:rx --filter 'port ~ "eth*" && (verdict == drop || !(len > 10))' -- sh -c \
		"for len in 10 11 1500 1501; do echo \$len >$RECEIVE; done"
	expect kept "$(dump 'map(.fields.len // empty)')" = '[10,1501]'
}

has_packet() {
	profring-read -i perf.data --format json 2>/dev/null | grep -q "\"len\":$1,"
}

test_a_flight_recorder_snapshots_at_a_signal_a_trigger_and_the_end() {
	load mydrv
	profring-record -N --overwrite -m 1 -e mydrv:rx 2>said &
	wait_for test -e perf.data
	# Each 800 records are more than the ring holds, with 16K pages too.
	for len in $(seq 800); do echo "$len" >$RECEIVE; done
	! has_packet 800 || fail "records came before a snapshot"
	kill -USR2 $!
	wait_for has_packet 800
	for len in $(seq 801 1600) 9001; do echo "$len" >$RECEIVE; done
	wait_for has_packet 9001
	for len in $(seq 1601 2400); do echo "$len" >$RECEIVE; done
	kill $!
	wait $!
	has_packet 2400
	expect_line 'lost [0-9]+ records of mydrv:rx' said
	profring-read -i perf.data --format json >lines
	expect packets "$(accounted mydrv:rx lines)" -eq 2401
	cp perf.data /out/flight.data
}

test_attaching_misses_no_thread_and_counts_none_twice() {
	mkfifo pipe
	subject idle 20 breed 150 ready go >pipe &
	exec 3<pipe
	read -r _ <&3
	record -e syscalls:sys_enter_lseek -p $! -- sh -c "kill -USR1 $!; cat >threads" <&3
	expect "threads, and their counts" "$(profring-read -i perf.data --format json |
		sed -n '/SAMPLE/s/.*"tid":\([0-9]*\).*/\1/p' | sort | uniq -c | awk '{ print $1 }' |
		uniq -c | xargs)" = "$(cat threads) 10"
}

test_a_module_that_is_loaded_meanwhile_has_its_names() {
	record -e cpu-clock:k -F 1000 -- sh -c "insmod /modules/profring_demo.ko; echo 1000000 >$BURST"
	profring-report -s dso,sym >table
	expect_line '\[profring_demo\].* (produce|set_burst)' table
}

test_the_whole_system_includes_what_was_running() {
	subject spin 100000 &
	record -a -e cpu-clock:u -F 250 --duration 0.5
	kill $!
	expect hottest "$(hottest --pid $!)" = "subject hot_function"
}

test_off_cpu_gives_the_time_slept() {
	record --off-cpu -F 250 -- subject sleep 600 spin 50 >slept
	percent=$(dump "map(select(.event == \"offcpu-time\").period) | add * 100 / $(cat slept) | round")
	expect "blocked time, in percent" "$percent" -ge 90
	expect "blocked time, in percent" "$percent" -le 110
	cp perf.data /out/offcpu.data
}

test_what_the_module_cannot_do_goes_to_perf_or_is_refused() {
	load mydrv
	profring-record -N -e '{cpu-clock,faults}' -F 100 -- true 2>said
	expect_line 'perf back end' said
	refused 'groups.*--backend perf' profring-record --backend module -e '{cpu-clock,faults}' -- true
	refused 'need --backend module' profring-record --backend perf -e mydrv:rx -- true
	refused 'lower -m' profring-record --backend module -m 2G -- true
	[ "$(uname -m)" = aarch64 ] || refused 'no hardware counter' profring-record -e cycles -- true
	refused 'no permission to open' su nobody -c 'profring-read -e mydrv:rx -- true'
}

host_test_perf_counts_the_same_samples() {
	for name in samples lossy mixed flight offcpu; do
		file=$OUT/$name.data
		[ -e "$file" ] || fail "the guest left no $name.data"
		ours=$(profring-report -i "$file" --format json | jq '[.events[].samples] | add')
		expect "$name in perf script" "$(perf script -f -i "$file" -F tid -G | wc -l)" -eq "$ours"
		expect "$name in perf report" "$(perf report -f -i "$file" --no-children -g none -F sample,comm |
			awk '/^ *[0-9]/ { sum += $1 } END { print sum }')" -eq "$ours"
	done
}

host_test_perf_script_decodes_a_producers_fields() {
	[ -e "$OUT/mixed.data" ] || fail "the guest left no mixed.data"
	perf script -f -i "$OUT/mixed.data" >text
	expect_line 'mydrv:rx: len=2000 port=eth0 verdict=drop' text
}
