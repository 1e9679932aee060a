#!/bin/sh
# SPDX-License-Identifier: MIT
#
# "memdmactl test" finds a wrong limit, and passes once that is corrected.
. selftests/memdmactl/controller.sh

# is_flawless CHECK...: nothing fails or breaks a rule, and these checks ran.
is_flawless() {
	read -r before <"$sim/violations"
	ends 0 memdmactl test mine && same "$(cat "$sim/violations")" "$before" || return
	for check in "$@" own-memory; do
		has out "^mine +$check .* ok$" || return
	done
}

# passes 'SETTINGS' 'OPTIONS' CHECK...
# shellcheck disable=SC2086 # Both are lists.
passes() {
	plug $1 && bind_mine $2 && shift 2 && is_flawless "$@"
}

# finds CHECK REMEDY 'SETTINGS' 'OPTIONS': the last of an option counts.
# shellcheck disable=SC2086
finds() {
	plug max_length=32768 $3 && bind_mine $4 &&
		echo "${timeout_ms:-5000}" >/sys/class/memdma/mine/timeout_ms &&
		fails 1 "^memdmactl: mine: $1: .*${2%=*} is probably wrong: bind it with $2$" \
			memdmactl test mine &&
		same "$(grep -c ' failed$' out)" 1 && has out 'own-memory .* skipped$' &&
		echo 0 >"$sim/latency_us" && bind_mine $4 "$2" && is_flawless
}

all='plain-copy alignment shortest max-length depth'
rows='gaps max-pitch max-rows'
# shellcheck disable=SC2086
{
	expect "a controller that is at the driver's bounds passes" passes \
		'max_length=16383 max_pitch=32767 max_rows=4095 pool=8' 'depth=64 interleave=1' $all $rows
	expect "so does one with no short runs" passes \
		'align=4 min_length=100 max_length=1000' 'min_length=100 interleave=1' $all refusals $rows
	expect "and one that moves only pages" passes \
		'align=4096 max_length=4096 interleave=0' '' $all refusals
}

expect "an alignment that is understated" finds alignment align=16 align=16 align=2
expect "a least length that is not published" finds shortest min_length=100 \
	'align=4 min_length=100' ''
expect "a length that is not published" finds max-length max_length=16380 \
	'align=4 max_length=16383 publish_length=0' ''
expect "a length that is overstated by a byte" finds max-length max_length=65535 \
	max_length=65535 max_length=65536
expect "a queue that drops descriptors" finds depth depth=1 \
	'direct_mode=1 latency_us=50000' depth=8
timeout_ms=2000
expect "a queue that does not advance" finds depth depth=1 \
	'starts_next=0 latency_us=50000' depth=8
timeout_ms=
expect "one pitch for both sides" finds gaps interleave=0 one_pitch=1 interleave=1
expect "a pitch that is rounded" finds gaps interleave=0 max_element=8 interleave=1
expect "a pitch that wraps" finds max-pitch interleave=0 max_pitch=16383 interleave=1
expect "a count of rows that wraps" finds max-rows interleave=0 max_rows=2048 interleave=1

reports_a_stray_byte() {
	plug max_pitch=16383 && bind_mine interleave=1 && ends 1 memdmactl test --json mine &&
		reports '[(r["test"], r["limit"], r["option"], r["first_wrong_byte"]["offset"])
			for r in j if r["result"] != "ok"] == [("max-pitch", "interleave", "interleave=0", 65536 + 64)]
			and j[0]["binding"]["limits"]["interleave"] == {"value": 1, "origin": "option"} \
			and "corrected first" in j[0]["skipped"][-1]["why"]'
}
expect "the report has the limit, the first wrong byte and what was skipped" reports_a_stray_byte

blames_nothing() {
	plug && bind_mine && echo 1 >"$sim/fault_skip" && echo 1 >"$sim/fail_results" &&
		fails 1 'mine: alignment: .*reported an error[^.]*$' memdmactl test mine
}
expect "an error that does not repeat is blamed on no limit" blames_nothing

# skips CHECK WHY 'SETTINGS' 'OPTIONS'
# shellcheck disable=SC2086
skips() {
	plug $3 && bind_mine $4 && prints "^mine +$1 .* skipped$" memdmactl test mine &&
		has err "$1 is skipped: .*$2"
}
expect "a length beyond the test's is no pass" skips max-length 'max_length is 4194304' '' ''
expect "nor are rows that went one by one" skips max-rows 'took 2 descriptors' \
	one_frame=1 interleave=1

tells_a_seam() {
	plug address_bits=24 max_length=1000000 && bind_mine &&
		ends 0 "$top/selftests/memdmactl/fragmented.py" /dev/memdma/mine memdmactl test mine &&
		has err 'max-length is skipped: .*memory is contiguous for no more' &&
		has err 'own-memory is skipped: .*reach'
}
seam="nor a run that is cut where memory is, though it is no failure"
if grep -q ' DMA ' /proc/buddyinfo; then
	expect "$seam" tells_a_seam
else
	skip "$seam" "this kernel has no memory for a 24-bit device"
fi

# What counts descriptors would take another's for a sign of a wrong limit.
notices_others() {
	echo 1 >claim
	plug max_length=4096 && bind_mine && masked stats/queued claim \
		prints '^mine +max-length .* skipped$' memdmactl test mine && has err 'others are using'
}
expect "nor a count that another process disturbs" notices_others

misses_a_refusal() {
	echo 64 >claim
	plug && bind_mine && masked limits/min_length claim \
		fails 1 'refusals: 63 bytes .*should have refused' memdmactl test mine
}
expect "a run that should have been refused" misses_a_refusal

# bounds 'SETTINGS' DESCRIPTORS
bounds() {
	plug "$1" && bind_mine && is_flawless max-length &&
		echo "# $(counter mine descriptors) descriptors" &&
		[ "$(counter mine descriptors)" -le "$2" ]
}
expect "short descriptors do not make it long" bounds max_length=2048 600

unplug
finish
