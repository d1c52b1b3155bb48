# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2016 # the dollars are jq's
#
# What the kernel does to a counter, and what differs between kernels, on both back ends.

STATE=/sys/module/profring_pretend/parameters/state
MAX_RATE=/proc/sys/kernel/perf_event_max_sample_rate
CPU1=/sys/devices/system/cpu/cpu1/online

test_throttling_is_told_by_the_recorder_and_the_report() {
	before=$(cat $MAX_RATE)
	trap 'echo $before >$MAX_RATE' EXIT
	echo 100 >$MAX_RATE
	for backend in module perf; do
		profring-record -N --backend $backend -e cpu-clock -c 300000 -- subject spin 200 2>said
		expect_line throttled said
		profring-report >said 2>&1
		expect_line throttled said
	done
}

test_a_recorder_starts_while_a_cpu_comes_and_goes() {
	while [ ! -e stop ]; do
		echo 0 >$CPU1
		echo 1 >$CPU1
	done &
	trap 'touch stop; wait' EXIT
	for _ in $(seq 5); do
		for backend in module perf; do
			profring-record -qN -a --backend $backend -e cpu-clock -F 100 -- true
		done
	done
}

test_a_virtual_machines_samples_are_marked() {
	load profring_pretend
	profring-record -qN -g --backend module -e cpu-clock -F 100 -o /out/vcpu.data -- \
		sh -c "echo vcpu >$STATE"
}

host_test_perf_sees_a_virtual_machines_samples() {
	perf script -f -i "$OUT/vcpu.data" -D 2>&1 | grep -c 'PERF_RECORD_SAMPLE(IP, 0x4)' >count
	expect "guest samples" "$(cat count)" -ge 5
}

test_a_vhost_worker_has_no_user_stack() {
	load profring_pretend
	profring-record -qN -g --backend module -e cpu-clock -F 100 -- sh -c "echo worker >$STATE"
	profring-read -i perf.data --format json | jq -r 'select(.callchain[0].sym // "" |
		startswith("spin_with")) | all(.callchain[]; .dso | startswith("["))' | uniq >kernel_only
	expect "only kernel frames" "$(cat kernel_only)" = true
}

test_registers_that_are_half_saved_are_not_read() {
	load profring_pretend
	echo entry >$STATE
}

host_test_user_memory_is_read_without_the_check_that_takes_a_lock() {
	readelf -sW "$OUT/../../${GUEST%-hybrid}/modules/profring.ko" >symbols
	expect_line ' UND perf_event_create_kernel_counter$' symbols
	expect "uses" "$(grep -c copy_from_user_nofault symbols)" -eq 0
}

test_a_glob_goes_on_without_what_cannot_be_recorded() {
	refused 'ftrace:print would record nothing' profring-record -e ftrace:print -- true
	globs='ftrace:*,syscalls:sys_e*_lseek'
	# Only x86 has this tracepoint, which perf will not sample.
	[ ! -e /sys/kernel/tracing/events/irq_vectors ] || globs="$globs,irq_vectors:irq_work_*"
	for backend in module perf; do
		profring-record -N --backend $backend -e "$globs" -- subject mark 3 2>said
		expect_line 'ftrace:function is left out' said
		case $globs in
		*irq_work*) expect_line 'irq_work_exit is left out: the kernel refuses it' said ;;
		esac
		expect marks "$(profring-read -i perf.data | grep -c 'sys_enter_lseek.*\(9999\|270f\)')" -eq 3
	done
}

test_the_perf_back_end_counts_loss_to_the_end() {
	profring-record -N --backend perf -m 1 -e syscalls:sys_enter_lseek -- \
		taskset 1 subject stall mark 2000 resume
	profring-read -i perf.data --format json >lines
	expect "delivered + lost" "$(jq -s 'map(select(.type == "LOST" or .fields.fd == 9999) |
		.count // 1) | add' lines)" -eq 2000
}

test_a_function_with_no_frame_has_its_caller_on_both_back_ends() {
	for backend in module perf; do
		profring-record -qN --backend $backend --off-cpu -e cpu-clock -- called-back
		profring-report --format folded -e cpu-clock >stacks
		expect_line ';main;callback;leaf ' stacks
		! grep ';main;leaf' stacks || fail "$backend blames the caller's caller"
		[ "$(uname -m)" = x86_64 ] || continue
		profring-report --format folded -e offcpu-time >stacks
		expect_line ';main;callback;usleep;' stacks
	done
}
