# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2016 # the dollars are jq's, or another shell's
#
# profring-read on the module's rings.

BURST=/sys/module/profring_demo/parameters/burst

# first_line COMMAND...: what it prints first, and long before it would end.
first_line() {
	timeout 100 "$@" 2>said | head -n 1 >line
}

test_no_arguments_show_samples_when_there_is_no_producer() {
	first_line profring-read
	expect_line ' cpu-clock: period=' line
}

test_no_arguments_show_a_producer_at_once() {
	load profring_demo
	first_line profring-read
	expect_line ' demo:(tick: seq=[0-9]+ cause=|blob: raw=[0-9a-f]+$)' line
}

test_typed_fields_and_a_call_chain_come_by_name() {
	load mydrv
	profring-read -e 'mydrv:*' -g --format json -- \
		sh -c 'echo 1500 >/sys/module/mydrv/parameters/receive' >lines
	jq -r 'select(.type == "SAMPLE") | [.event, .comm, .fields.len, (.fields.verdict | type),
		any(.callchain[]; .sym == "param_attr_store")] | join(" ")' lines >seen
	expect record "$(cat seen)" = "mydrv:rx sh 1500 string true"
}

test_two_flooded_cpus_come_in_time_order_with_their_loss_in_place() {
	load profring_demo
	profring-read -e demo:tick -m 8 --format json --show samples -- sh -c "
		taskset 1 sh -c 'echo 5000 >$BURST' &
		taskset 2 sh -c 'echo 5000 >$BURST'; wait" >lines 2>said
	expect order "$(jq -s 'map(.time) | . == sort' lines)" = true
	expect CPUs "$(jq -sc 'map(.cpu) | unique' lines)" = '[0,1]'
	# The timer adds ten a second.
	expect produced "$(jq -s 'map(.count // 1) | add' lines)" -ge 10000
	expect produced "$(jq -s 'map(.count // 1) | add' lines)" -le 11000
	expect "samples within a gap" "$(jq -s '. as $all | [.[] | select(.type == "LOST") as $gap |
		$all[] | select(.type == "SAMPLE" and .cpu == $gap.cpu and
		.time > $gap.first_time and .time < $gap.last_time)] | length' lines)" = 0
}

test_list_names_producers_first() {
	load mydrv
	profring-read --list >events
	expect first "$(head -n 1 events | tr -s ' ')" = 'mydrv:printk [producer]'
	expect_line '^sched:sched_switch +\[tracepoint\] direct$' events
}
