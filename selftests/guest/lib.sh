# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# What the shell tests in tests/ may call, and what runs them.

fail() {
	echo "$*"
	exit 1
}

skip() {
	echo "$*"
	exit 4 # KSFT_SKIP
}

# expect WHAT ACTUAL OPERATOR WANTED, with an operator of test(1).
expect() {
	test "$2" "$3" "$4" || fail "$1: got '$2', wanted $3 '$4'"
}

# expect_line REGEX FILE
expect_line() {
	grep -qE -- "$1" "$2" || fail "nothing matches '$1' in $2: $(head -n 20 "$2")"
}

# wait_for COMMAND...
wait_for() {
	for _ in $(seq 300); do
		! "$@" || return 0
		sleep 0.1
	done
	fail "gave up waiting for $*"
}

# refused REGEX COMMAND...: COMMAND fails, with one line that matches.
refused() {
	wanted=$1
	shift
	! "$@" 2>said || fail "$* succeeded"
	expect lines "$(wc -l <said)" -eq 1
	expect_line "$wanted" said
}

# load MODULE [PARAMETER]...
load() {
	module=$1
	shift
	insmod "/modules/$module.ko" "$@"
}

# with_module COMMAND...: runs COMMAND in an empty folder, between insmod and rmmod.
with_module() {
	load profring || return
	in_empty_folder "$@"
	outcome=$?
	# The newest module is listed first, so producers go before profring.
	# shellcheck disable=SC2013 # the list changes as it is read
	for module in $(cut -d' ' -f1 /proc/modules); do
		rmmod "$module" || outcome=1
	done
	return $outcome
}

in_empty_folder() {
	folder=$(mktemp -d)
	(cd "$folder" && "$@")
	outcome=$?
	rm -rf "$folder"
	return $outcome
}

# A shell of its own, since "set -e" has no effect below a command whose status is tested.
run_case() {
	# shellcheck disable=SC2016
	timeout 120 sh -ec '. "$1"; . "$2"; "$3"' sh "${TEST_LIB:-/tests/lib.sh}" "$1" "$2"
}

# run_cases PREFIX FILE [REGEX]: prints TAP for FILE's functions whose names start with PREFIX.
run_cases() {
	cases=$(sed -n "s/^\($1[A-Za-z0-9_]*\) *().*/\1/p" "$2" | grep -E -- "${3:-.}")
	around=with_module
	[ "$1" = test_ ] || around=in_empty_folder
	said=$(mktemp)
	count=0
	for case in $cases; do
		count=$((count + 1))
		$around run_case "$2" "$case" >"$said" 2>&1
		case $? in
		0) echo "ok $count $case" ;;
		4) echo "ok $count $case # SKIP $(tail -n 1 "$said")" ;;
		*)
			tail -n 40 "$said" | awk '{ print "# " $0 }'
			echo "not ok $count $case"
			;;
		esac
	done
	rm "$said"
	echo "1..$count"
}
