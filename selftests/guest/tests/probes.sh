# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2016 # the dollars are jq's
#
# kprobes and uprobes, on both back ends.

DEFINED=/sys/kernel/tracing/dynamic_events
WEIGH=/usr/bin/probed:weigh

# samples JQ: one line for each sample of perf.data.
samples() {
	profring-read -i perf.data --format json | jq -rc "select(.type == \"SAMPLE\") | $1" | xargs
}

test_a_kernel_function_gives_its_arguments_and_result() {
	for backend in module perf; do
		profring-record -qN --backend $backend -e kprobe:vfs_write --filter 'arg3 == 5' \
			-e kretprobe:vfs_write -- sh -c 'echo four >file; (echo sixsix >file)'
		expect $backend "$(samples '.event, .fields.arg3 // .fields.retval')" = \
			'kprobe:vfs_write 5 kretprobe:vfs_write 5 kretprobe:vfs_write 7'
		expect "probes left" "$(cat $DEFINED)" = ''
	done
	cp perf.data /out/kprobes.data
}

test_a_programs_function_gives_its_arguments_and_result() {
	for backend in module perf; do
		profring-record -qN --backend $backend -e uprobe:$WEIGH -e uretprobe:probed:weigh -- probed
		each='0 6 -20 1 6 -120 2 6 -220'
		expect $backend "$(samples '.fields | .arg1, .arg6, .retval | values')" = "$each $each"
	done
}

# Linux 5.10 does not tell that a uprobe is being handled, and perf's own chains lose that caller too.
test_a_uprobes_chain_has_the_immediate_caller_despite_a_uretprobe() {
	profring-record -qN -g --backend module -e uprobe:$WEIGH -e uprobe:probed:sum \
		-e uretprobe:$WEIGH -- probed
	# On arm64 a chain may end sooner in the child, whose pages are not yet marked as accessed.
	profring-report --format folded --max-stack 3 -e uprobe:$WEIGH >stacks
	[ "$GUEST" = 5.10 ] || expect_line ';main;outer;weigh 6$' stacks
	expect_line ';main;.*weigh 6$' stacks
}

test_a_killed_recorder_leaves_no_probe() {
	for backend in module perf; do
		setsid profring-record -qN -a --backend $backend -o $backend.data -e kprobe:vfs_fsync \
			-e uprobe:$WEIGH &
		wait_for test -e $backend.data
		expect probes "$(wc -l <$DEFINED)" -eq 2
		kill -9 -$!
		wait_for sh -c "! grep -q . $DEFINED"
	done
}

test_what_cannot_be_probed_is_refused_and_leaves_nothing() {
	refused 'no such function' profring-record -e kprobe:vfs_read,kprobe:no_such_thing -- true
	refused 'takes kprobe:FUNCTION' profring-record -e 'kprobe:vfs_read x=%ax' -- true
	expect "probes left" "$(cat $DEFINED)" = ''
}

host_test_perf_reads_a_probes_name_and_fields() {
	perf script -f -i "$OUT/kprobes.data" >text
	expect_line 'kprobe:vfs_write: .* arg3=0x5 ' text
	expect_line 'kretprobe:vfs_write: .* retval=7 ' text
}
