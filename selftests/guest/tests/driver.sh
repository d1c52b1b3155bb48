# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# What Documentation/driver.md shows, and that perf reads every kind of field as we do.

RECEIVE=/sys/module/mydrv/parameters/receive
KINDS=/sys/module/profring_probe/parameters/kinds

test_the_example_gives_a_decoded_event() {
	load mydrv
	profring-read -e 'mydrv:*' -- sh -c "echo 60 >$RECEIVE; echo 2000 >$RECEIVE" >text
	expect_line ' mydrv:rx: len=60 port=eth0 verdict=pass$' text
	expect_line ' mydrv:rx: len=2000 port=eth0 verdict=drop$' text
}

test_every_kind_of_field_decodes_with_the_producer_gone() {
	load profring_probe
	profring-record -N -o /out/kinds.data -e probe:kinds -- sh -c "echo -3 >$KINDS"
	rmmod profring_probe
	expect fields "$(profring-read -i /out/kinds.data --format json | jq -c '.fields // empty')" = \
		'{"small":-3,"number":-3,"odd":true,"colour":"none","triple":[1,2,65533],"tag":"full","text":"two words","data":"010203"}'
}

host_test_perf_script_decodes_every_kind_of_field() {
	perf script -f -i "$OUT/kinds.data" >text
	expect_line 'probe:kinds: small=-3 number=-3 odd=1 colour=none triple=\{?(0x)?1[ ,](0x)?2[ ,](65533|0xfffd)\}? tag=full text=two words data=010203$' text
}

host_test_the_manual_shows_the_example_that_is_built() {
	top=$(dirname "$TEST_LIB")/../..
	awk '/^```/ && shown { exit } shown; /^```c$/ { shown = 1 }' "$top/Documentation/driver.md" |
		diff - "$top/examples/producer/mydrv.c"
}
