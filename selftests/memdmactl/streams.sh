#!/bin/sh
# SPDX-License-Identifier: MIT
#
# send and recv, on the simulator's loopback and counter.
. selftests/memdmactl/common.sh

head -c 300001 /dev/urandom >data

is_waiting() {
	[ "$(counter sim-rx queued)" -gt 0 ]
}

is_drained() {
	tail -c 7 rest 2>/dev/null | grep -qa the-end
}

# drain: what the loopback holds goes to the file rest. A last packet shows its end.
drain() {
	rm -f rest
	memdmactl recv sim-rx --packet 1M rest 2>/dev/null &
	printf the-end | memdmactl send sim-tx --timeout 60 2>/dev/null && eventually is_drained
	kill $!
	wait $! 2>/dev/null
	is_drained && truncate -s -7 rest
}

loops_back() {
	packets=$(counter sim-tx transfers)
	memdmactl send sim-tx --packet 5000 --timeout 60 data &
	ends 0 memdmactl recv sim-rx --bytes 300001 --timeout 60 new && wait $! &&
		cmp data new && same $(($(counter sim-tx transfers) - packets)) 61
}

leaves_the_rest() {
	(printf one && sleep 0.2 && printf two-three) | memdmactl send sim-tx --packet 4 &&
		prints '^onetwo-t$' memdmactl recv sim-rx --bytes 8 --timeout 60 &&
		prints '^hree$' memdmactl recv sim-rx --bytes 4 --timeout 60
}

keeps_what_came() {
	memdmactl send sim-tx --bytes 100 data &&
		fails 1 'timed out after receiving 100 bytes' \
			memdmactl recv sim-rx --bytes 4K --timeout 3 new &&
		head -c 100 data | cmp - new
}

has_one_owner() {
	# A shell starts what it puts in the background with SIGINT ignored.
	env --default-signal=INT memdmactl recv sim-rx --packet 1M >new &
	eventually is_waiting && fails 1 'open already' memdmactl recv sim-rx
}

interrupted() {
	kill -INT $!
	wait $!
	same $? 130 && printf again | memdmactl send sim-tx &&
		prints '^again$' memdmactl recv sim-rx --packet 1M --timeout 3
}

# From any word, as the counter runs on after a reader that had nothing queued.
counts_up() {
	od -An -v -w4 -tu4 "$1" |
		awk 'NR > 1 && $1 != last + 1 { exit 1 } { last = $1 } END { if (!NR) exit 1 }'
}

counts() {
	ends 0 memdmactl recv sim-counter --packet 4K --bytes 4K new &&
		same "$(wc -c <new)" 4096 && counts_up new
}

# With no receiver, the loopback holds a few packets and then takes no more.
stalls() {
	fails 1 'timed out after sending [0-9]+ bytes' \
		memdmactl send sim-tx --packet 4K --timeout 5 data &&
		drain && [ -s rest ] && cmp -n "$(wc -c <rest)" data rest
}

is_left_alone() {
	before=$(cat /sys/class/memdma/sim-*/stats/ioctls) || return
	prints '^sim-tx +packets +0 +0 +skipped$' memdmactl test sim-tx sim-counter &&
		has out '^max_segments +[1-9]' && has err 'would go to the device' &&
		same "$(cat /sys/class/memdma/sim-*/stats/ioctls)" "$before"
}

# The counter's words are the samples: I counts, and Q is their upper half.
# No word is lost within a block, nor among the 16 that are queued first. The
# reset takes the counter back to 0.
splits_iq() {
	ends 0 memdmactl reset sim-counter &&
		prints 'engine: kernel' env MEMDMA_ENGINE=kernel iq sim-counter planes &&
		od -An -v -w2 -tu2 planes | awk '
			{ n = (NR - 1) % 8192; block = int((NR - 1) / 8192) }
			n < 4096 { low[n] = $1; next }
			{ word = low[n - 4096] + 65536 * $1 }
			block < 16 && word != block * 4096 + n - 4096 { exit 1 }
			n > 4096 && word != last + 1 { exit 1 }
			{ last = word }
			END { if (NR != 24 * 8192) exit 1 }'
}

has_received() {
	cmp -s -n "$1" data new
}

counts_at_the_end() {
	ends 0 memdmactl send sim-tx --packet 1K --bytes 2500 --strict data &&
		has err '^memdmactl: sent 2500 bytes in 3 blocks, with 0 gaps$' &&
		errors=$(counter sim-rx errors) && rm -f new || return
	memdmactl recv sim-rx --packet 1K new 2>err &
	eventually has_received 2500
	kill $!
	wait $!
	has err '^memdmactl: received 2500 bytes in 3 blocks, with 0 gaps$' &&
		same "$(counter sim-rx errors)" "$errors"
}

has_sent() {
	[ "$(counter sim-tx transfers)" -ge "$1" ]
}

# underruns STATUS OPTION...: the pipe stalls once a full queue has been sent.
underruns() {
	wanted=$1 packets=$(($(counter sim-tx transfers) + 64))
	shift
	memdmactl recv sim-rx --bytes 260 --timeout 60 new 2>/dev/null &
	{ head -c 256 data && eventually has_sent $packets && head -c 4 data; } |
		ends "$wanted" memdmactl send sim-tx --packet 4 --timeout 60 "$@" &&
		wait $! && has err 'with [1-9][0-9]* gaps?$'
}

# The reader stalls once data flows, so the pipe and then the queue fill up.
overruns() {
	{
		memdmactl recv sim-counter --packet 4K --bytes 1M "$@" 2>err
		echo $? >status
	} | { dd bs=4 count=1 status=none && sleep 1 && cat; } >new
	has err 'with [1-9][0-9]* gaps?$'
}

stops_at_the_gap() {
	overruns --strict && same "$(cat status)" 1 && has err "lost at byte $(wc -c <new)," &&
		counts_up new && cmp -n 4 new /dev/zero
}

tells_of_gaps() {
	overruns "$@" && same "$(cat status) $(wc -c <new)" "0 1048576"
}

# repeats OPTION...: what the sender leaves on the wire is thrown away.
repeats() {
	printf 'a waveform..' | memdmactl send sim-tx --repeat --packet 1000 "$@" 2>said &
	ends 0 memdmactl recv sim-rx --bytes 1200 --timeout 60 new
	status=$?
	kill $! 2>/dev/null
	wait $!
	drain && [ $status = 0 ] && same "$(fold -w 12 new | uniq -c | xargs)" "100 a waveform.."
}

# A device with no pace of its own would go round faster than anyone can follow.
sends_in_a_cycle() {
	pace=/sys/kernel/config/memdma-sim/loopback/latency_us
	echo 300000 >$pace
	memdmactl recv sim-rx --packet 32K --bytes 320K --timeout 60 new 2>/dev/null &
	ends 0 memdmactl send sim-tx --cyclic --packet 32K --timeout 60 data
	status=$?
	echo 0 >$pace
	wait $! && [ $status = 0 ] && has err 'sent 300001 bytes in 10 blocks, with 0 gaps' &&
		cmp -n 300001 data new && drain &&
		same "$(cat new rest | tail -c +300002 | tr -d '\0' | wc -c)" 0
}

refuses_the_last_length_first() {
	memdmactl unbind sim-tx >/dev/null &&
		memdmactl bind memdma-sim.1-0 name=sim-tx direction=send step=8 >/dev/null &&
		fails 1 'last packet would have 993 bytes' memdmactl send sim-tx --packet 1K --timeout 9 data &&
		same "$(counter sim-tx descriptors)" 0
	status=$?
	memdmactl unbind sim-tx >/dev/null &&
		memdmactl bind memdma-sim.1-0 name=sim-tx direction=send depth=64 stop=terminate >/dev/null &&
		return $status
}

expect "test shows a stream's limits, and leaves its device alone" is_left_alone
expect "a file goes round in packets" loops_back
expect "recv leaves what comes after --bytes" leaves_the_rest
expect "a timeout keeps what came" keeps_what_came
expect "a timeout with nothing" fails 1 'timed out after receiving 0' \
	memdmactl recv sim-rx --timeout 0.1
expect "a stream has one owner" has_one_owner
expect "Ctrl-C frees it for the next" interrupted
expect "the counter counts" counts
expect "a file shorter than --bytes" fails 1 'has 300001 bytes, fewer than' \
	memdmactl send sim-tx --bytes 1M data
expect "the wrong direction" fails 1 'sim-rx is a recv channel' memdmactl send sim-rx data
expect "a stream cannot copy" fails 1 'is a stream' memdmactl bench sim-tx
expect "both end with a count, and a clean stop is no error" counts_at_the_end
expect "send tells of an underrun" underruns 0
expect "--strict fails at one" underruns 1 --strict
expect "recv tells of an overrun" tells_of_gaps
expect "and of a missed lap" tells_of_gaps --cyclic
expect "--strict keeps what came before one" stops_at_the_gap
expect "a file repeats" repeats --bytes 1200
expect "and does so with no CPU" repeats --cyclic
expect "a cyclic send ends in silence" sends_in_a_cycle
expect "a bad last packet is refused before the first is sent" refuses_the_last_length_first
expect "the IQ example splits its samples" splits_iq
expect "a device that takes nothing" stalls
finish
