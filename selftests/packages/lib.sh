# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the scripts of this folder share.

count=0

# check FUNCTION [ARGUMENT]: runs one test, and prints its line of TAP.
check() {
	local log

	log=$(mktemp)
	(
		set -ex
		"$@"
	) >"$log" 2>&1
	# shellcheck disable=SC2181 # "set -e" has no effect below a command whose status is tested
	if [ $? -eq 0 ]; then
		echo "ok $((++count)) $*"
	else
		tail -n 40 "$log"
		echo "not ok $((++count)) $*"
	fi
	rm "$log"
}

apt_install() {
	sudo DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
}

# build_spinner COMPILER: builds ./spin, which spends its time in a function of that name.
build_spinner() {
	echo '__attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 2e8; i++); }
		int main(void) { spin(); }' | "$1" -O1 -g -static -xc - -o spin
}
