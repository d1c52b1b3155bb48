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

# counts: how many samples each event of perf.data has, in the order of the events.
counts() {
	profring-report --format json -s comm | jq '.events[].samples' | xargs
}

# scenes FLAG...: records one run of the module's functions.
scenes() {
	[ -e /sys/module/probed ] || load probed
	profring-record -qN "$@" -- sh -c 'echo 1 >/sys/module/probed/parameters/run' 2>said ||
		fail "$(cat said)"
}

test_btf_gives_parameters_and_members() {
	[ -e /sys/kernel/btf/vmlinux ] || skip "this kernel has no BTF"
	profring-record -qN -e kprobe:vfs_write --filter 'count == 5' \
		--field 'name=file->f_path.dentry->d_name.name:string' -- sh -c 'echo four >some-file'
	expect fields "$(samples '.fields | .count, .name')" = '5 some-file'
	profring-read -e kprobe:hrtimer_nanosleep --filter 'mode == HRTIMER_MODE_REL' -- usleep 10 >text
	expect_line ' mode=HRTIMER_MODE_REL' text
}

needs_bpf() {
	[ -e /proc/sys/kernel/unprivileged_bpf_disabled ] || skip "this kernel has no BPF"
}

test_what_lies_behind_a_bad_pointer_is_absent() {
	set -- '--field=id=+0(arg2):s32' '--field=text=+8(arg2):string'
	profring-record -qN -e kprobe:ksys_write --filter 'arg3 == 77' "$1" -- bad-pointers
	expect "one number" "$(samples .fields.id)" = '7 null null 0 -1'
	needs_bpf
	profring-record -qN -e kprobe:ksys_write --filter 'arg3 == 77' "$2" -- bad-pointers
	expect "one text" "$(samples '"[\(.fields.text)]"')" = '[Ada] [null] [null] [] [null]'
	profring-record -qN -e kprobe:ksys_write --filter 'arg3 == 77' "$@" -- bad-pointers
	expect kprobe "$(samples '.fields | "\(.id),\(.text)"')" = '7,Ada null,null null,null 0, -1,null'
	profring-record -qN --backend perf -e kprobe:ksys_write --filter 'arg3 == 77 && id != 7' "$@" \
		-- bad-pointers
	expect filtered "$(samples .fields.id)" = '0 -1'
}

# The runner fails a test in which the kernel warns, as it would of strings that outgrow its buffers.
test_long_strings_do_the_kernel_no_harm() {
	needs_bpf
	lengths='.fields | [.a, .b | values | "\(length)\(.[-1:])"] | join("+")'
	for backend in module perf; do
		profring-record -qN --backend $backend -e kprobe:ksys_write --filter 'arg3 == 77' \
			--field a=arg2:string --field b=arg2:string -- bad-pointers 3 4090 9000
		expect "kprobe, $backend" "$(samples "$lengths")" = '3a+3a 4090a+4090a 9000a+9000a'
		profring-record -qN --backend $backend -e uprobe:bad-pointers:send \
			--field a=arg1:string -- bad-pointers 3 4090 9000
		expect "uprobe, $backend" "$(samples "$lengths")" = '3a 4090a 9000a'
	done
	profring-record -qN -e kprobe:ksys_write --filter 'arg3 == 77' --field a=arg2:string -- \
		bad-pointers 3 4090 40000
	expect "one string" "$(samples '.fields.a[-1:]')" = 'a a .'
}

test_hits_that_bpf_keeps_from_a_probe_are_counted() {
	needs_bpf
	# Before Linux 5.11, a map counts against the locked memory that root has in all.
	# shellcheck disable=SC3045 # busybox has it
	ulimit -l unlimited
	profring-record -qN -e kprobe:htab_map_update_elem --field a=arg2:string --field b=arg3:string \
		-- map-user 2>said
	expect_line 'missed kprobe:htab_map_update_elem 50 times' said
}

test_a_buffer_ends_at_its_length() {
	profring-record -qN -e kprobe:ksys_write --filter 'arg3 == 77' --field 'a=arg2:string[arg3]' -- \
		bad-pointers 3 200 40000
	expect lengths "$(samples '.fields.a | length')" = '6 77 77'
	expect "a NUL before the end" "$(samples '.fields.a[:6]')" = 'aaa... aaaaaa aaaaaa'
}

test_a_filter_takes_the_threads_name_and_the_cpu() {
	profring-record -qN --backend module -e kprobe:ksys_write --filter 'comm ~ bad-* && cpu == 1' -- \
		sh -c 'taskset 1 bad-pointers; taskset 2 bad-pointers; taskset 2 sh -c echo'
	expect records "$(samples '.cpu')" = '1 1 1 1 1'
}

test_namesakes_copies_and_void_functions_are_all_probed() {
	needs_bpf
	for backend in module perf; do
		scenes --backend $backend -e kprobe:probed_twin,kretprobe:probed:probed_twin \
			-e kprobe:probed_cloned,kprobe:probed_split,kretprobe:probed_split
		# Without debug information, the calls that end in an inlined test are not seen.
		expect $backend "$(counts)" = '20 20 110 25 25'
		expect_line 'lead to probed_split.part' said
	done
	expect "arguments" "$(samples 'select(.event | test("cloned")) | .fields.arg2 | values')" = \
		"$(seq 10 | xargs)"
}

test_debug_information_gives_inlined_calls_and_a_copys_arguments() {
	cp /modules/probed.ko .
	scenes -e kprobe:probed_split,kprobe:probed_inlined,kprobe:probed_cloned
	expect counts "$(counts)" = '30 16 110'
	expect "values" "$(samples '.fields | select(has("steps")).value')" = \
		"$({ seq 0 99 && seq 0 9; } | xargs)"
	scenes -e kprobe:probed:probed_apart
	expect "in another section" "$(counts)" = 1
	scenes -e 'kprobe:probed:probed_[si][pn]*'
	expect "a glob" "$(counts)" = 46
	scenes -e kprobe:probed:probed_drained
	[ ! -e /proc/kcore ] || expect "calls that start with a loop" "$(counts)" = 3
	cp /modules/profring.ko probed.ko
	scenes -e kprobe:probed_inlined
	expect "with another build's file" "$(counts)" = 1
}

test_each_inlined_call_has_its_own_texts() {
	needs_bpf
	cp /modules/probed.ko .
	scenes -e kprobe:probed:probed_said --field a=first --field b=second
	expect texts "$(samples '.fields | .a, .b')" = 'one two three one'
}

test_probes_that_cannot_follow_a_module_say_so() {
	cp /modules/probed.ko .
	load probed
	profring-record -qN -e kprobe:probed:probed_inlined -- sh -c 'rmmod probed; insmod probed.ko' 2>said
	expect_line 'probed was unloaded during the recording' said
}

test_kcall_counts_a_call_through_a_part_once() {
	needs_bpf
	scenes -e 'kcall:probed:probed_s*'
	expect "entries and returns" "$(counts)" = '25 25'
	expect functions "$(profring-report --span calls --format json |
		jq -r '.events[0].rows[] | .function, .samples' | xargs)" = 'probed_split 25'
	expect_line 'lead to probed_split.part' said
}

test_a_filter_takes_the_name_of_a_returns_caller() {
	scenes -e kretprobe:probed:probed_twin --filter '__probe_ret_ip == probed_other_file'
	expect live "$(counts)" = 10
	for backend in module perf; do
		scenes --backend $backend -e kretprobe:probed:probed_twin --filter '__probe_ret_ip ~ *_file'
		expect "many functions, $backend" "$(counts)" = 10
	done
	scenes -e kretprobe:probed:probed_twin
	expect file "$(profring-read -i perf.data --filter '__probe_ret_ip == probed_other_file' |
		grep -c =probed_other_file)" = 10
}

# tree: the calls of perf.data as --format calls nests them, on one line.
tree() {
	profring-read -i perf.data --format calls | sed 1d | cut -d'|' -f3 | tr -d '\n'
}

test_kcall_times_and_nests_a_drivers_functions() {
	scenes -e 'kcall:probed:tree_*'
	expect calls "$(tree)" = "$(printf ' %s' 'tree_root() {' '  tree_branch() {' \
		'    tree_leaf();' '    tree_leaf();' '  } /* tree_branch */' '  tree_branch() {' \
		'    tree_leaf();' '  } /* tree_branch */' '} /* tree_root */')"
	profring-report --span calls --format json >spans
	expect root "$(jq '.events[0].rows[0].value.min > 20000000' spans)" = true
}

# tails FLAG...: records one run of a chain of tail calls.
tails() {
	[ -e /sys/module/probed_tails ] || load probed-tails
	profring-record -qN "$@" -- sh -c 'echo 1 >/sys/module/probed_tails/parameters/run' 2>said ||
		fail "$(cat said)"
}

test_a_module_may_be_named_with_the_dash_of_its_file() {
	tails -e kprobe:probed-tails:tail_last -e 'kprobe:probed-t*:tail_first'
	expect counts "$(counts)" = '1 1'
}

test_returns_keep_their_order_through_a_tail_call_to_a_part() {
	needs_bpf
	for backend in module perf; do
		tails --backend $backend -e 'kcall:probed_tails:tail_*'
		expect $backend "$(samples '.fields | .function, .retval | values')" = \
			'tail_first tail_split tail_last tail_last 1111 tail_split 1111 tail_first 1111'
	done
}

test_returns_that_share_a_frame_each_have_the_true_caller() {
	for backend in module perf; do
		tails --backend $backend -e kretprobe:tail_first,kretprobe:tail_last \
			-e kretprobe:probed_tails:tail_last --filter '__probe_ret_ip == run_tails'
		expect $backend "$(profring-read -i perf.data | grep -c __probe_ret_ip=run_tails)" = 3
	done
	cp perf.data /out/tails.data
}

test_tail_calls_that_come_back_to_a_function_end_in_order() {
	tails -e 'kcall:probed_tails:cycle_*'
	expect calls "$(tree)" = "$(printf ' %s' 'cycle_start() {' '  cycle_step() {' \
		'    cycle_start();' '  } /* cycle_step */' '} /* cycle_start */')"
}

RUN_TYPES='echo 1 >/sys/module/probed_types/parameters/run'

# types FLAG...: records one run of the module with typed parameters.
types() {
	cp /modules/probed-types.ko .
	[ -e /sys/module/probed_types ] || load probed-types
	profring-record -qN "$@" -- sh -c "$RUN_TYPES" 2>said || fail "$(cat said)"
}

test_fields_in_network_order_are_shown_and_filtered_as_numbers() {
	for backend in module perf; do
		types --backend $backend -e kprobe:types_connect --filter 'port == 8080 && to > 255' \
			--field 'to=peer->address' --field 'cookie=peer->cookie' --field raw=port:x16
		profring-read -i perf.data >text
		expect_line ' port=8080 function=3 to=2130706433 cookie=258 raw=0x901f' text
	done
	cp perf.data /out/network.data
}

test_an_argument_on_the_stack_is_found_by_its_list_of_locations() {
	types -e kprobe:types_many
	expect last "$(samples '.fields | .i, .j')" = '9 10'
}

test_a_glob_names_what_the_kernel_cannot_trace() {
	types -e 'kcall:probed_types:types_*'
	expect_line 'leaves out types_inline, which the kernel refuses' said
}

# moved_build: loads the module from the present folder, and makes another build of it, moved.ko.
moved_build() {
	cp /modules/probed-moved.ko moved.ko
	for at in $(strings -t d moved.ko | sed -n 's/ probed_moved$//p'); do
		printf probed_types | dd of=moved.ko bs=1 seek="$at" conv=notrunc 2>/dev/null
	done
	for at in $(strings -t d moved.ko | sed -n 's/ name=probed_moved$//p'); do
		printf name=probed_types | dd of=moved.ko bs=1 seek="$at" conv=notrunc 2>/dev/null
	done
	rmmod probed_types 2>/dev/null || :
	cp /modules/probed-types.ko .
	insmod probed-types.ko
}

# rebuilt FLAG...: records one run each of the module, of the same again, and of another build.
rebuilt() {
	moved_build
	again='rmmod probed_types; sleep 1; insmod probed-types.ko'
	profring-record -qN -e kprobe:types_connect --field 'cookie=peer->cookie' "$@" -- sh -c \
		"$RUN_TYPES; $again; $RUN_TYPES; sleep 1; cp moved.ko probed-types.ko; $again; $RUN_TYPES" 2>said
}

test_another_build_of_a_module_lacks_only_the_fields_that_it_has_moved() {
	rebuilt --field 'to=peer->address'
	expect cookies "$(samples .text.cookie)" = '258 258 null'
	expect others "$(samples '.fields.function, .text.to' | sed 's/3 2130706433/ok/g')" = 'ok ok ok'
	expect_line 'another build of the module probed_types was loaded.*: cookie$' said
}

test_a_filter_does_not_go_by_the_layout_of_an_earlier_build() {
	rebuilt --backend module --filter 'cookie == 0 || cookie == 258'
	expect matches "$(samples .text.cookie)" = '258 258'
	rebuilt --backend perf --filter '!(cookie == 0)'
	expect negated "$(samples .text.cookie)" = '258 258 null'
}

test_a_build_that_stays_briefly_keeps_its_fields() {
	moved_build
	profring-record -qN -e kprobe:types_connect -e 'kcall:probed_types:types_*' -- sh -c \
		"cp moved.ko probed-types.ko; rmmod probed_types; sleep 1; insmod probed-types.ko
		$RUN_TYPES; sleep 1; rmmod probed_types" 2>said
	expect fields "$(samples '.text.port, .fields.retval | values')" = '8080 2130714516 11'
}

test_the_last_records_of_a_build_are_not_named_by_the_next() {
	moved_build
	profring-record -qN -e kprobe:types_connect -- \
		sh -c "sleep 1; $RUN_TYPES; rmmod probed_types; insmod moved.ko; sleep 1" 2>said
	expect order "$(profring-read -i perf.data --format json |
		jq -r 'select(.type == "SAMPLE" or .path == "[probed_types]").type' | xargs)" = \
		'MMAP2 SAMPLE MMAP2'
}

test_a_load_that_the_recorder_does_not_see_has_no_typed_fields() {
	types -e kprobe:types_connect
	again='rmmod probed_types; insmod probed-types.ko'
	profring-record -qN -e kprobe:types_connect -- sh -c \
		"$RUN_TYPES; sleep 1; kill -STOP \$PPID; $again; $RUN_TYPES; $again; kill -CONT \$PPID" 2>said
	expect fields "$(samples '.fields | .arg3, .function')" = '3 3 3 null'
	expect_line 'probed_types was loaded too briefly' said
}

test_two_kcalls_of_one_function_give_each_call_once() {
	scenes -e 'kcall:probed:tree_*'
	alone=$(tree)
	scenes -e 'kcall:probed:tree_*' -e kcall:tree_branch --field n=arg1 -e 'kcall:tree_[bl][re]a[nf]*'
	expect tree "$(tree)" = "$alone"
	expect depths "$(profring-report --span calls -s function,depth --format json |
		jq -r '.events[0].rows[] | "\(.function),\(.depth),\(.samples)"' | sort | xargs)" = \
		'tree_branch,1,2 tree_leaf,2,3 tree_root,0,1'
}

test_a_kretprobe_cuts_no_stack() {
	[ "$GUEST" != 5.10 ] || skip "this kernel's unwinder does not see through a kretprobe"
	for backend in module perf; do
		scenes --backend $backend -g -e kprobe:tree_leaf,kretprobe:tree_branch
		profring-report --format folded -e kprobe:tree_leaf >stacks
		expect_line ';run;tree_root;tree_branch;tree_leaf 3$' stacks
		scenes --backend $backend -g -e kprobe:tree_leaf,kretprobe:tree_leaf
		profring-report --format folded -e kprobe:tree_leaf >stacks
		! grep trampoline stacks || fail "a replaced return address passed for a caller"
	done
}

test_a_programs_function_gives_its_arguments_and_result() {
	for backend in module perf; do
		profring-record -qN --backend $backend -e uprobe:$WEIGH -e uretprobe:probed:weigh -- probed
		each='0 6 -20 1 6 -120 2 6 -220'
		expect $backend "$(samples '.fields | .arg1, .arg6, .retval | values')" = "$each $each"
	done
}

test_a_uprobes_chain_has_the_immediate_caller_despite_a_uretprobe() {
	profring-record -qN -g --backend module -e uprobe:$WEIGH -e uprobe:probed:sum \
		-e uretprobe:$WEIGH -- probed
	# On arm64 a chain may end sooner in the child, whose pages are not yet marked as accessed.
	profring-report --format folded --max-stack 3 -e uprobe:$WEIGH >stacks
	expect_line ';main;outer;weigh 6$' stacks
}

test_a_return_that_ends_tail_calls_has_a_record_for_each_in_order() {
	needs_bpf
	for backend in module perf; do
		profring-record -qN --backend $backend -e 'uretprobe:tail-calls:*_call' -- tail-calls
		expect $backend "$(samples '.fields | .function, .retval')" = \
			'inner_call 2 inner_call 12 outer_call null'
	done
}

test_a_program_that_is_written_over_gets_none_of_the_old_probes() {
	for backend in module perf; do
		for all in '' -a; do
			cp /usr/bin/probed program
			profring-record -qN $all --backend $backend -e 'ucall:./program:weigh' -- \
				sh -c './program && cat /usr/bin/probed >program && ./program' 2>said
			expect "$backend $all" "$(counts)" = '6 6'
			expect_line 'program was opened for writing' said
		done
	done
}

test_a_forking_server_that_a_shell_starts_loses_no_call() {
	for backend in module perf; do
		profring-record -qN --backend $backend -e uprobe:forking-server:request -- \
			taskset 1 sh -c 'forking-server; :'
		expect $backend "$(counts)" -eq 500
	done
}

test_a_large_programs_calls_all_return() {
	profring-record -qN -o input.data -e kprobe:vfs_write -- \
		sh -c 'for _ in $(seq 100); do echo >file; done'
	profring-record -qN -m 16M -e 'ucall:profring-report:[rs]*' -- \
		profring-report -i input.data -s comm >/dev/null
	# shellcheck disable=SC2046 # one word for each event
	set -- $(counts)
	expect calls "$1" -gt 200
	# A tail call and its caller end at one exit, so returns are counted by the calls that they end.
	profring-read -i perf.data --format calls >tree
	expect "calls that returned" "$(grep -c ' us |' tree)" -eq "$1"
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
	refused 'refuses to probe vfs_read: .*(boundary|register)' \
		profring-record -e kprobe:vfs_read+1 -- true
	refused 'the limit is 2048' profring-record -e 'kcall:*' -- true
	expect "probes left" "$(cat $DEFINED)" = ''
}

host_test_perf_reads_a_probes_name_and_fields() {
	perf script -f -i "$OUT/kprobes.data" >text
	expect_line 'kprobe:vfs_write: .* arg3=0x5 ' text
	expect_line 'kretprobe:vfs_write: .* retval=7 ' text
}

host_test_perf_reads_fields_in_network_order() {
	perf script -f -i "$OUT/network.data" >text
	expect_line ' port=8080 function=3 to=2130706433 cookie=258 ' text
}

host_test_perf_reads_the_true_caller_of_a_return() {
	perf script -f -i "$OUT/tails.data" -F trace | sed 's/.* <- //; s/).*//' | sort | uniq -c >callers
	expect_line '^ *3 ' callers
}
