#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Checks the simulator itself, with the kernel's dmatest as its client.
set -eu

sim=/sys/kernel/config/memdma-sim/dmatest-$$
number=0
failed=0

# run_dmatest THREADS ALIGNMENT SETTING=VALUE...: of 16 copies, prints dmatest's
# count of failures, and the simulator's of violations and descriptors.
# ALIGNMENT is a log2; -1 is the channel's.
run_dmatest() {
	threads=$1
	alignment=$2
	shift 2
	mkdir "$sim"
	for setting; do
		echo "${setting#*=}" >"$sim/${setting%=*}"
	done
	echo 1 >"$sim/live"
	read -r device <"$sim/dev_name"

	failures=$(selftests/kernel/run-dmatest "$threads" device="$device" \
		iterations=$((16 / threads)) alignment="$alignment" \
		test_buf_size=12288 timeout=60000 |
		awk -v threads="$threads" '$1 == 16 / threads { whole++; sum += $3 }
			END { print whole == threads ? sum : "none" }')
	read -r violations <"$sim/violations"
	read -r descriptors <"$sim/descriptors"
	echo "$failures $violations $descriptors"

	echo 0 >"$sim/live"
	rmdir "$sim"
}

# check NAME 'FAILURES VIOLATIONS DESCRIPTORS' THREADS ALIGNMENT SETTING=VALUE...
check() {
	name=$1
	expected=$2
	shift 2
	number=$((number + 1))
	seen=$(run_dmatest "$@")
	if [ "$seen" = "$expected" ]; then
		echo "ok $number $name"
	else
		echo "not ok $number $name: expected $expected, seen $seen"
		failed=1
	fi
}

echo "TAP version 13"
echo "1..4"
check "copies are right" "0 0 16" 2 -1
check "and so with limits and quirks" "0 0 16" 2 -1 \
	align=16 order=random callback=irq prep=locks latency_us=100
# A thread that saw a failure ends by terminating the channel, and so would drop
# the descriptor of another.
check "a broken limit fails the descriptor" "16 16 0" 1 4 max_length=8
check "an error leaves the destination wrong" "1 0 16" 1 -1 fail_results=1
exit $failed
