# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the variables are for the script that sources this file
#
# The guests that the tests know: which kernel each boots, and on what machine.

GUESTS="5.10 6.1 6.12 newest rt arm64 arm64-hybrid arm64-no-irq arm64-16k debug host"

# describe_guest NAME: sets $kernel, $arch, $cpu, and $pmu, which is none, plain, hybrid or no-irq.
describe_guest() {
	[[ " $GUESTS " = *" $1 "* ]] || {
		echo "unknown guest '$1': choose from $GUESTS" >&2
		return 1
	}
	# The KASAN kernel does not boot with five levels of page tables under emulation.
	kernel=$1 arch=x86_64 cpu=max,la57=off pmu=none
	[[ $1 = arm64* ]] || return 0
	arch=arm64 cpu=cortex-a72 pmu=plain
	case $1 in
	arm64-hybrid | arm64-no-irq) kernel=arm64 pmu=${1#arm64-} ;;
	arm64-16k) cpu=cortex-a76 ;;
	esac
}
